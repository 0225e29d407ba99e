package mutate

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/pkg/conflict"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
	"github.com/sparkwarden/sparkwarden/pkg/storage"
)

// scratchVolume replaces the source of Spark's local directories, whose paths were fixed before admission.
func scratchVolume(p *pod, s section) (settings []*setting) {
	want := s.ScratchVolume
	if want == nil {
		return nil
	}
	dirs := p.storage.LocalDirs()
	if len(dirs) == 0 {
		return []*setting{newLocalDir(p, s)}
	}
	for _, name := range dirs {
		settings = append(settings, &setting{
			key: key{field: "scratchVolume", name: name}, from: s,
			compare: func() comparison { return compareLocalDir(p, name, want) },
			check:   func() *conflict.Conflict { return sourceConflict(p, want) },
			write:   func() { p.storage.SetLocalDir(name, want) },
		})
	}
	return settings
}

// compareLocalDir takes Spark's plain emptyDir for unset.
func compareLocalDir(p *pod, name string, want *corev1.VolumeSource) comparison {
	v, _ := p.storage.LocalDir(name)
	if v == nil {
		return unset
	}
	return comparisonOf(storage.SameSource(&v.VolumeSource, want), v.EmptyDir != nil && v.EmptyDir.Medium == "" && v.EmptyDir.SizeLimit == nil)
}

// newLocalDir gives a local directory to a pod that Spark did not give one.
func newLocalDir(p *pod, s section) *setting {
	volume := corev1.Volume{Name: spark.FirstLocalDir, VolumeSource: *s.ScratchVolume}
	mount := corev1.VolumeMount{Name: volume.Name, MountPath: "/var/data/sparkwarden-scratch"}
	return &setting{
		key: key{field: "scratchVolume", name: volume.Name}, from: s, inMain: true,
		compare: func() comparison {
			if len(p.storage.LocalDirs()) > 0 {
				return compareLocalDir(p, volume.Name, s.ScratchVolume)
			}
			return comparisonOf(false, p.variable(spark.LocalDirsVariable) == nil)
		},
		check: func() *conflict.Conflict {
			if len(p.storage.LocalDirs()) > 0 {
				return sourceConflict(p, s.ScratchVolume)
			}
			return newMountConflict(p, &mount, &volume)
		},
		write: func() {
			if len(p.storage.LocalDirs()) == 0 {
				p.main.VolumeMounts = append(p.main.VolumeMounts, mount)
				p.setVariable(corev1.EnvVar{Name: spark.LocalDirsVariable, Value: mount.MountPath})
			}
			p.storage.SetLocalDir(volume.Name, s.ScratchVolume)
		},
	}
}
