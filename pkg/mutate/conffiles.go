package mutate

import (
	"cmp"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/pkg/conflict"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
	"github.com/sparkwarden/sparkwarden/pkg/storage"
)

// filesVolume holds the files of a pod that has no conf volume to put them in.
const filesVolume = "sparkwarden-conf"

func confFiles(p *pod, selected []*policy.Policy) (settings []*setting) {
	for _, one := range selected {
		for _, name := range sortedKeys(one.Spec.ConfFiles) {
			settings = append(settings, confFile(p, one, name))
		}
	}
	return settings
}

// confFile puts the content into an annotation, and that into Spark's conf volume or a mount of its own.
func confFile(p *pod, from *policy.Policy, name string) *setting {
	annotation, content := policy.ConfFileAnnotation+name, from.Spec.ConfFiles[name]
	dir, stated := p.storage.ConfDir()
	mount := corev1.VolumeMount{Name: filesVolume, MountPath: path.Join(dir, name), SubPath: name, ReadOnly: true}
	mounted := func() *corev1.VolumeMount { return p.storage.Mount(mount.MountPath) }
	volume := corev1.Volume{Name: filesVolume, VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{}}}
	s := &setting{key: key{field: "confFiles", name: name}, from: section{policy: from}, inMain: true}
	s.compare = func() comparison {
		conf, own := p.storage.ConfVolume(), mounted()
		have, present := p.Annotations[annotation]
		if own != nil && own.Name == filesVolume || own == nil && conf != nil && storage.ProjectsFile(conf, name) {
			return comparisonOf(present && have == content, false)
		}
		// Spark copies the driver's files to its executors, ours among them, so there the driver's note is enough.
		listed, isCopy := conf != nil && storage.ListsFile(conf, name), p.role == spark.Executor
		return comparisonOf(listed && isCopy && !from.Enforces(), own == nil && (!listed || isCopy))
	}
	s.check = func() *conflict.Conflict {
		found := conflict.Annotation(p.Pod, annotation, content, 3*maxRecordBytes)
		if found == nil && p.storage.ConfVolume() == nil && mounted() == nil {
			return mountConflict(p, &mount, &volume)
		}
		return found
	}
	s.write = func() {
		setKey(&p.Annotations, annotation, content)
		conf, own := p.storage.ConfVolume(), mounted()
		if own != nil && own.Name != filesVolume || conf == nil {
			if p.storage.Volume(filesVolume) == nil {
				p.Spec.Volumes = append(p.Spec.Volumes, volume)
			}
			conf = p.storage.Volume(filesVolume)
			conf.Projected = cmp.Or(conf.Projected, &corev1.ProjectedVolumeSource{})
			p.main.VolumeMounts = append(slices.DeleteFunc(p.main.VolumeMounts, func(m corev1.VolumeMount) bool { return policy.MountKey(&m) == mount.MountPath }), mount)
		}
		if storage.ProjectFile(conf, storage.AnnotationFile(name, annotation), from.Enforces()); !stated {
			p.note(s, Caution, "it is in "+dir+", where it hides any that the image has; if Spark's conf folder is elsewhere, set SPARK_CONF_DIR on the container")
		}
	}
	return s
}
