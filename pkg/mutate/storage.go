package mutate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
)

const (
	volumesPath    = "/spec/volumes"
	localDirPrefix = "spark-local-dir-"
)

var mounts = target{"volumeMounts", "/volumeMounts", true}

// storage brings a volume in with its first mount, so that neither goes in without the other.
func (r *run) storage(l layer) {
	if len(l.VolumeMounts) > 0 {
		list[corev1.VolumeMount]{
			target: mounts,
			key:    policy.MountKey,
			same:   func(have, want *corev1.VolumeMount) bool { return r.sameMount(l, have, want) },
			check: func(want *corev1.VolumeMount) *obstacle {
				return r.mountObstacle(want, policy.Volume(l.sections, want.Name))
			},
			prepare: func(want *corev1.VolumeMount) corev1.VolumeMount { return r.withVolume(l, *want) },
		}.merge(r, l, &r.main.VolumeMounts, l.VolumeMounts)
	}
	for i := range l.Volumes {
		volume := &l.Volumes[i]
		if policy.Volume(l.sections, volume.Name) != volume || isMounted(l.sections, volume.Name) {
			continue
		}
		name, present := r.volumeName(volume)
		s := setting{slot: slot{"volumes", name}, policy: l.policy}
		if r.decide(s, stand(present, true), func() *obstacle { return r.sourceObstacle(&volume.VolumeSource) }) {
			r.addVolume(volume)
		}
	}
	r.scratch(l)
}

func isMounted(sections []*v1alpha1.RoleFields, name string) bool {
	mounts := func(m corev1.VolumeMount) bool { return m.Name == name }
	uses := func(c corev1.Container) bool { return slices.ContainsFunc(c.VolumeMounts, mounts) }
	return slices.ContainsFunc(sections, func(f *v1alpha1.RoleFields) bool {
		return slices.ContainsFunc(f.VolumeMounts, mounts) || slices.ContainsFunc(f.InitContainers, uses) || slices.ContainsFunc(f.Sidecars, uses)
	})
}

func (r *run) volume(name string) *corev1.Volume {
	if i := lastIndex(r.pod.Spec.Volumes, policy.VolumeKey, name); i >= 0 {
		return &r.pod.Spec.Volumes[i]
	}
	return nil
}

// volumeName returns the name that a policy's volume has in this pod, and whether it is there yet.
func (r *run) volumeName(want *corev1.Volume) (name string, present bool) {
	// The kubelet never starts a pod that has one claim as two volumes.
	if claim := want.PersistentVolumeClaim; claim != nil {
		for _, v := range r.pod.Spec.Volumes {
			if v.PersistentVolumeClaim != nil && *v.PersistentVolumeClaim == *claim {
				return v.Name, true
			}
		}
	}
	for name = want.Name; ; {
		have := r.volume(name)
		if have == nil || sameSource(&have.VolumeSource, &want.VolumeSource) {
			return name, have != nil
		}
		source, _ := json.Marshal(want.VolumeSource) // an API type
		name = fmt.Sprintf("%.54s-%08x", want.Name, crc32.ChecksumIEEE(append(source, name...)))
	}
}

func (r *run) addVolume(want *corev1.Volume) string {
	name, present := r.volumeName(want)
	if !present {
		push(&r.patch, volumesPath, &r.pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: want.VolumeSource})
	}
	return name
}

// withVolume adds a mount's volume to the pod, and returns the mount with that volume's name there.
func (r *run) withVolume(l layer, mount corev1.VolumeMount) corev1.VolumeMount {
	mount.Name = r.addVolume(policy.Volume(l.sections, mount.Name))
	return mount
}

// sameSource is covers, but for the fields whose absence is a choice and not a gap for a default.
func sameSource(have, want *corev1.VolumeSource) bool {
	switch {
	case want.EmptyDir != nil:
		return equal(have.EmptyDir, want.EmptyDir)
	case want.PersistentVolumeClaim != nil:
		return equal(have.PersistentVolumeClaim, want.PersistentVolumeClaim)
	case want.NFS != nil:
		return equal(have.NFS, want.NFS)
	case want.ConfigMap != nil && have.ConfigMap != nil && len(want.ConfigMap.Items) != len(have.ConfigMap.Items),
		want.Secret != nil && have.Secret != nil && len(want.Secret.Items) != len(have.Secret.Items):
		return false
	}
	return covers(have, want)
}

func (r *run) sameMount(l layer, have, want *corev1.VolumeMount) bool {
	renamed, volume := *want, r.volume(have.Name)
	renamed.Name, renamed.MountPath = have.Name, have.MountPath
	return volume != nil && equal(have, &renamed) && sameSource(&volume.VolumeSource, &policy.Volume(l.sections, want.Name).VolumeSource)
}

func (r *run) sourceObstacle(source *corev1.VolumeSource) *obstacle {
	if claim := source.PersistentVolumeClaim; claim != nil {
		for _, v := range r.pod.Spec.Volumes {
			if have := v.PersistentVolumeClaim; have != nil && have.ClaimName == claim.ClaimName && have.ReadOnly != claim.ReadOnly {
				return &obstacle{"the pod has claim " + claim.ClaimName + " as volume " + v.Name + " with another readOnly", "drop that volume from the job"}
			}
		}
	}
	return r.podSecurity(func(probe *corev1.PodSpec) { probe.Volumes = []corev1.Volume{{Name: "new", VolumeSource: *source}} })
}

// mountObstacle also finds nesting that only fails on the node: no mount point can be made inside a read-only mount.
func (r *run) mountObstacle(want *corev1.VolumeMount, volume *corev1.Volume) *obstacle {
	const remedy = "move the job's mount, or the policy's"
	at := policy.MountKey(want)
	for i := range r.main.VolumeMounts {
		have := &r.main.VolumeMounts[i]
		other := policy.MountKey(have)
		if policy.Under(at, other) && readOnlyMount(have, r.volume(have.Name)) || policy.Under(other, at) && readOnlyMount(want, volume) {
			return &obstacle{"it and the pod's mount at " + other + " would nest inside a read-only volume", remedy}
		}
	}
	for _, device := range r.main.VolumeDevices {
		if name, _ := r.volumeName(volume); path.Clean(device.DevicePath) == at || device.Name == name {
			return &obstacle{"the pod uses this path or volume as a block device", remedy}
		}
	}
	if is(want.MountPropagation, corev1.MountPropagationBidirectional) && (r.main.SecurityContext == nil || !is(r.main.SecurityContext.Privileged, true)) {
		return &obstacle{"Bidirectional propagation needs a privileged container", "use HostToContainer"}
	}
	return r.sourceObstacle(&volume.VolumeSource)
}

func readOnlyMount(mount *corev1.VolumeMount, volume *corev1.Volume) bool {
	return mount.ReadOnly || volume != nil && policy.ReadOnly(&volume.VolumeSource)
}

// scratch replaces the source of Spark's local directories, whose names and paths were fixed before admission.
func (r *run) scratch(l layer) {
	want := l.ScratchVolume
	if want == nil {
		return
	}
	found := false
	for i := range r.pod.Spec.Volumes {
		v := &r.pod.Spec.Volumes[i]
		if !strings.HasPrefix(v.Name, localDirPrefix) {
			continue
		}
		found = true
		pod := stand(sameSource(&v.VolumeSource, want), v.EmptyDir != nil && v.EmptyDir.Medium == "" && v.EmptyDir.SizeLimit == nil)
		if r.decide(setting{slot: slot{"scratchVolume", v.Name}, policy: l.policy}, pod, func() *obstacle { return r.sourceObstacle(want) }) {
			place(&r.patch, volumesPath, &r.pod.Spec.Volumes, i, corev1.Volume{Name: v.Name, VolumeSource: *want})
		}
	}
	if !found {
		r.addScratch(l)
	}
}

// addScratch gives a local directory to a pod that Spark did not give one.
func (r *run) addScratch(l layer) {
	const variable = "SPARK_LOCAL_DIRS"
	volume := corev1.Volume{Name: localDirPrefix + "1", VolumeSource: *l.ScratchVolume}
	mount := corev1.VolumeMount{Name: volume.Name, MountPath: "/var/data/sparkwarden-scratch"}
	i := r.variable(variable)
	s := setting{slot: slot{"scratchVolume", volume.Name}, policy: l.policy, onMain: true}
	if r.decide(s, stand(false, i < 0), func() *obstacle { return cmp.Or(r.pathTaken(mount.MountPath), r.mountObstacle(&mount, &volume)) }) {
		push(&r.patch, volumesPath, &r.pod.Spec.Volumes, volume)
		push(&r.patch, r.pointer(mounts), &r.main.VolumeMounts, mount)
		r.setVariable(i, corev1.EnvVar{Name: variable, Value: mount.MountPath})
	}
}

func (r *run) pathTaken(at string) *obstacle {
	if lastIndex(r.main.VolumeMounts, policy.MountKey, at) >= 0 {
		return &obstacle{"the pod has a mount at " + at, "move that mount"}
	}
	return nil
}
