package storage

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// LocalDirs names the local directories. Each is a volume of that name, or a folder of that name in a shared claim.
func (p Pod) LocalDirs() (names []string) {
	for _, v := range p.Spec.Volumes {
		if strings.HasPrefix(v.Name, spark.LocalDirPrefix) {
			names = append(names, v.Name)
		}
	}
	for _, mount := range p.Main.VolumeMounts {
		if folder := topFolder(&mount); strings.HasPrefix(folder, spark.LocalDirPrefix) && !slices.Contains(names, folder) {
			names = append(names, folder)
		}
	}
	return names
}

func topFolder(mount *corev1.VolumeMount) string {
	folder, _, _ := strings.Cut(mount.SubPath, "/")
	return folder
}

// LocalDir returns the volume and the folder in it that a local directory is, or nil.
func (p Pod) LocalDir(name string) (volume *corev1.Volume, subPath string) {
	if mount := policy.Find(p.Main.VolumeMounts, topFolder, name); mount != nil {
		return p.Volume(mount.Name), name
	}
	return p.Volume(name), ""
}

// InScratch points a mount of spark-local-dir-1 at the first local directory, whatever its volume is called.
func (p Pod) InScratch(mount corev1.VolumeMount) corev1.VolumeMount {
	dirs := p.LocalDirs()
	if mount.Name != spark.FirstLocalDir || len(dirs) == 0 {
		return mount
	}
	if volume, subPath := p.LocalDir(dirs[max(0, slices.Index(dirs, spark.FirstLocalDir))]); volume != nil {
		mount.Name, mount.SubPath = volume.Name, path.Join(subPath, mount.SubPath)
	}
	return mount
}

// SetLocalDir gives a local directory a volume of its own, or a folder in the volume that has the claim already.
func (p Pod) SetLocalDir(name string, source *corev1.VolumeSource) {
	volume, subPath := name, ""
	if shared := p.ClaimVolume(source); shared != nil && shared.Name != name {
		volume, subPath = shared.Name, name
		p.Spec.Volumes = slices.DeleteFunc(p.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == name })
	} else if own := p.Volume(name); own != nil {
		own.VolumeSource = *source
	} else {
		p.Spec.Volumes = append(p.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: *source})
	}
	for c := range spark.Containers(p.Spec) {
		for i, mount := range c.VolumeMounts {
			if inside, shared := strings.CutPrefix(mount.SubPath+"/", name+"/"); shared || mount.Name == name && subPath != "" {
				c.VolumeMounts[i].Name, c.VolumeMounts[i].SubPath, c.VolumeMounts[i].SubPathExpr = volume, strings.Trim(subPath+"/"+inside, "/"), ""
			}
		}
	}
}
