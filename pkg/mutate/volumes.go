package mutate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/conflict"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/storage"
)

// volumeMounts brings a volume in with its first mount, so that neither goes in without the other.
func volumeMounts(p *pod, s section) []*setting {
	if s.VolumeMounts == nil {
		return nil
	}
	return mergeList(s, "volumeMounts", &p.main.VolumeMounts, s.VolumeMounts, listRule[corev1.VolumeMount]{
		inMain: true, key: policy.MountKey,
		same: func(have, want *corev1.VolumeMount) bool {
			renamed, volume := *want, p.storage.Volume(have.Name)
			renamed.Name, renamed.MountPath = have.Name, have.MountPath
			return volume != nil && equal(have, &renamed) && storage.SameSource(&volume.VolumeSource, &s.volume(want.Name).VolumeSource)
		},
		check: func(want *corev1.VolumeMount) *conflict.Conflict { return mountConflict(p, want, s.volume(want.Name)) },
		prepare: func(want *corev1.VolumeMount) corev1.VolumeMount {
			mount := *want
			mount.Name = addVolume(p, s, s.volume(want.Name))
			return mount
		},
	})
}

func (s section) volume(name string) *corev1.Volume { return policy.Volume(s.siblings, name) }

// unmountedVolumes are those that the policy mounts nowhere. Each goes in, under another name if need be.
func unmountedVolumes(p *pod, s section) (settings []*setting) {
	for i := range s.Volumes {
		if volume := &s.Volumes[i]; s.volume(volume.Name) == volume && !isMounted(s.siblings, volume.Name) {
			settings = append(settings, &setting{
				key: key{field: "volumes", name: volume.Name, owner: s.policy}, from: s,
				compare: func() comparison {
					_, present := p.storage.NameFor(volume)
					return comparisonOf(present, true)
				},
				check: func() *conflict.Conflict { return sourceConflict(p, &volume.VolumeSource) },
				write: func() { addVolume(p, s, volume) },
			})
		}
	}
	return settings
}

func isMounted(sections []*v1alpha1.RoleFields, name string) bool {
	mounts := func(m corev1.VolumeMount) bool { return m.Name == name }
	uses := func(c corev1.Container) bool { return slices.ContainsFunc(c.VolumeMounts, mounts) }
	return slices.ContainsFunc(sections, func(f *v1alpha1.RoleFields) bool {
		return slices.ContainsFunc(f.VolumeMounts, mounts) || slices.ContainsFunc(f.InitContainers, uses) || slices.ContainsFunc(f.Sidecars, uses)
	})
}

func addVolume(p *pod, s section, want *corev1.Volume) string {
	name, present := p.storage.NameFor(want)
	if !present {
		p.Spec.Volumes = append(p.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: s.policy.VolumeSource(&want.VolumeSource)})
	}
	return name
}

func sourceConflict(p *pod, source *corev1.VolumeSource) *conflict.Conflict {
	claim, have := source.PersistentVolumeClaim, p.storage.ClaimVolume(source)
	switch {
	case have != nil && have.PersistentVolumeClaim.ReadOnly != claim.ReadOnly:
		return conflict.New("the pod has claim "+claim.ClaimName+" as volume "+have.Name+" with another readOnly", "drop that volume from the job")
	case have == nil && claim != nil && !p.Cluster.HasClaim(p.namespace.Name, claim.ClaimName):
		return missing("namespace " + p.namespace.Name + " has no PersistentVolumeClaim " + claim.ClaimName)
	}
	return conflict.PodSecurity(p.namespace, p.Pod, func(trial *corev1.PodSpec) { trial.Volumes = []corev1.Volume{{Name: "new", VolumeSource: *source}} })
}

func mountConflict(p *pod, want *corev1.VolumeMount, volume *corev1.Volume) *conflict.Conflict {
	if found := p.storage.Clash(want, volume); found != nil {
		return found
	}
	if found := conflict.Propagation(want, p.main); found != nil && !p.standIn { // an executor's template may make it privileged
		return found
	}
	return sourceConflict(p, &volume.VolumeSource)
}

// newMountConflict is for a mount of our own, which replaces none of the pod's.
func newMountConflict(p *pod, want *corev1.VolumeMount, volume *corev1.Volume) *conflict.Conflict {
	if p.storage.Mount(want.MountPath) != nil {
		return conflict.New("the pod has a mount at "+want.MountPath, "move that mount")
	}
	return mountConflict(p, want, volume)
}
