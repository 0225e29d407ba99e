// Package storage finds and changes what Spark's container has mounted: volumes, local directories and the conf folder.
// It knows nothing of who wins, and does no I/O.
package storage

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"path"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/sparkwarden/sparkwarden/pkg/conflict"
	"github.com/sparkwarden/sparkwarden/pkg/patch"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
)

// Pod is a pod's spec, and Spark's container in it.
type Pod struct {
	Spec *corev1.PodSpec
	Main *corev1.Container
}

// Volume returns nil if the pod has none of this name.
func (p Pod) Volume(name string) *corev1.Volume {
	return policy.Find(p.Spec.Volumes, policy.VolumeKey, name)
}

// Mount returns the mount that Spark's container has at a clean path, or nil.
func (p Pod) Mount(at string) *corev1.VolumeMount {
	return policy.Find(p.Main.VolumeMounts, policy.MountKey, at)
}

// Clash finds what stands in a new mount's way. Nesting fails only on the node: no mount point can be made inside a read-only mount.
func (p Pod) Clash(want *corev1.VolumeMount, volume *corev1.Volume) *conflict.Conflict {
	const remedy = "move the job's mount, or the policy's"
	at := policy.MountKey(want)
	for i := range p.Main.VolumeMounts {
		have := &p.Main.VolumeMounts[i]
		other := policy.MountKey(have)
		if policy.Under(at, other) && readOnlyMount(have, p.Volume(have.Name)) || policy.Under(other, at) && readOnlyMount(want, volume) {
			return conflict.New("it and the pod's mount at "+other+" would nest inside a read-only volume", remedy)
		}
	}
	for _, device := range p.Main.VolumeDevices {
		if name, _ := p.NameFor(volume); path.Clean(device.DevicePath) == at || device.Name == name {
			return conflict.New("the pod uses this path or volume as a block device", remedy)
		}
	}
	return nil
}

// ClaimVolume returns the pod's volume for a source that is a claim, or nil.
// The kubelet never starts a pod that has one claim as two volumes.
func (p Pod) ClaimVolume(source *corev1.VolumeSource) *corev1.Volume {
	for i, v := range p.Spec.Volumes {
		if want := source.PersistentVolumeClaim; want != nil && v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == want.ClaimName {
			return &p.Spec.Volumes[i]
		}
	}
	return nil
}

// NameFor returns the name that a policy's volume has in this pod, and whether it is there yet.
func (p Pod) NameFor(want *corev1.Volume) (name string, present bool) {
	if have := p.ClaimVolume(&want.VolumeSource); have != nil && SameSource(&have.VolumeSource, &want.VolumeSource) {
		return have.Name, true
	}
	for name = want.Name; ; {
		have := p.Volume(name)
		if have == nil || SameSource(&have.VolumeSource, &want.VolumeSource) {
			return name, have != nil
		}
		source, _ := json.Marshal(want.VolumeSource) // an API type
		name = fmt.Sprintf("%.54s-%08x", want.Name, crc32.ChecksumIEEE(append(source, name...)))
	}
}

// SameSource is patch.Covers, but for the fields whose absence is a choice and not a gap for a default.
func SameSource(have, want *corev1.VolumeSource) bool {
	switch {
	case want.EmptyDir != nil:
		return equality.Semantic.DeepEqual(have.EmptyDir, want.EmptyDir)
	case want.PersistentVolumeClaim != nil:
		return equality.Semantic.DeepEqual(have.PersistentVolumeClaim, want.PersistentVolumeClaim)
	case want.NFS != nil:
		return equality.Semantic.DeepEqual(have.NFS, want.NFS)
	case want.ConfigMap != nil && have.ConfigMap != nil && len(want.ConfigMap.Items) != len(have.ConfigMap.Items),
		want.Secret != nil && have.Secret != nil && len(want.Secret.Items) != len(have.Secret.Items):
		return false
	}
	return patch.Covers(have, want)
}

func readOnlyMount(mount *corev1.VolumeMount, volume *corev1.Volume) bool {
	return mount.ReadOnly || volume != nil && policy.ReadOnly(&volume.VolumeSource)
}
