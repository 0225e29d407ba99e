package storage

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/pkg/policy"
)

// ConfDir returns the folder that Spark reads its files from. Where the pod does not state it, it is the official image's.
func (p Pod) ConfDir() (dir string, stated bool) {
	for _, source := range [][2]string{{"SPARK_CONF_DIR", ""}, {"SPARK_HOME", "conf"}} {
		if v := policy.Find(p.Main.Env, policy.EnvKey, source[0]); v != nil {
			if !path.IsAbs(v.Value) || strings.Contains(v.Value, "$(") {
				break
			}
			return path.Join(v.Value, source[1]), true
		}
	}
	return "/opt/spark/conf", false
}

// ConfVolume returns the volume that is Spark's conf folder, or nil if there is none that can take a further file.
func (p Pod) ConfVolume() *corev1.Volume {
	dir, stated := p.ConfDir()
	mount := p.Mount(dir)
	if !stated || mount == nil || mount.SubPath+mount.SubPathExpr != "" {
		return nil
	}
	if v := p.Volume(mount.Name); v != nil && (v.ConfigMap != nil || v.Projected != nil) {
		return v
	}
	return nil
}

// ListsFile reports whether a conf volume has a file of the job's own by name. Spark lists all of its files,
// but a ConfigMap that is mounted whole shows none.
func ListsFile(conf *corev1.Volume, name string) bool {
	has := func(items []corev1.KeyToPath) bool {
		return slices.ContainsFunc(items, func(item corev1.KeyToPath) bool { return item.Path == name })
	}
	if conf.ConfigMap != nil {
		return has(conf.ConfigMap.Items)
	}
	return slices.ContainsFunc(conf.Projected.Sources, func(s corev1.VolumeProjection) bool {
		return s.ConfigMap != nil && has(s.ConfigMap.Items) || s.Secret != nil && has(s.Secret.Items)
	})
}

// AnnotationFile is a file whose content is one of the pod's annotations, and so needs no object in the namespace.
func AnnotationFile(name, annotation string) corev1.DownwardAPIVolumeFile {
	return corev1.DownwardAPIVolumeFile{Path: name, FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + annotation + "']"}}
}

// ProjectsFile reports whether ProjectFile has given a conf volume this file.
func ProjectsFile(conf *corev1.Volume, name string) bool {
	return conf.Projected != nil && slices.ContainsFunc(conf.Projected.Sources, func(s corev1.VolumeProjection) bool {
		return s.DownwardAPI != nil && slices.ContainsFunc(s.DownwardAPI.Items, func(item corev1.DownwardAPIVolumeFile) bool { return item.Path == name })
	})
}

// ProjectFile adds a file to a conf volume, in place of a listed one of that name. Against one that is not listed,
// the kubelet lets the later source win.
func ProjectFile(conf *corev1.Volume, file corev1.DownwardAPIVolumeFile, wins bool) {
	if own := conf.ConfigMap; own != nil {
		conf.VolumeSource = corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{DefaultMode: own.DefaultMode, Sources: []corev1.VolumeProjection{
			{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: own.LocalObjectReference, Items: own.Items, Optional: own.Optional}},
		}}}
	}
	if ProjectsFile(conf, file.Path) {
		return
	}
	// A source that is left with no items would give all of its keys, so it goes too.
	emptied := func(items *[]corev1.KeyToPath) bool {
		listed := len(*items)
		*items = slices.DeleteFunc(*items, func(item corev1.KeyToPath) bool { return item.Path == file.Path })
		return listed > 0 && len(*items) == 0
	}
	sources := slices.DeleteFunc(conf.Projected.Sources, func(s corev1.VolumeProjection) bool {
		return s.ConfigMap != nil && emptied(&s.ConfigMap.Items) || s.Secret != nil && emptied(&s.Secret.Items)
	})
	at := 0
	if wins {
		at = len(sources)
	}
	conf.Projected.Sources = slices.Insert(sources, at, corev1.VolumeProjection{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{file}}})
}
