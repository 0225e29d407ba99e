package convert

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
)

const (
	// scratchPrefix starts the names of the volumes that Spark takes as its local directories.
	scratchPrefix = "spark-local-dir-"
	sparkConfDir  = "/etc/spark/conf"
	hadoopConfDir = "/etc/hadoop/conf"
)

// roleFields gathers what the operator's webhook would add to a pod.
func (c *converter) roleFields(pod *podSpec, path *field.Path) *v1alpha1.RoleFields {
	fields := &v1alpha1.RoleFields{
		Volumes: c.volumesOf(pod, path), VolumeMounts: pod.VolumeMounts,
		Env: pod.Env, EnvFrom: pod.EnvFrom,
		NodeSelector: pod.NodeSelector, Tolerations: pod.Tolerations, Affinity: pod.Affinity,
		PriorityClassName: pod.PriorityClassName, SchedulerName: pod.SchedulerName,
		PodSecurityContext: pod.PodSecurityContext, SecurityContext: pod.SecurityContext,
		HostAliases: pod.HostAliases, DNSConfig: pod.DNSConfig,
		InitContainers: pod.InitContainers, Sidecars: pod.Sidecars,
		TerminationGracePeriodSeconds: pod.TerminationGracePeriodSeconds, Lifecycle: pod.Lifecycle,
	}
	for _, configMap := range pod.ConfigMaps {
		mountConfigMap(fields, configMap.Name, configMap.Path)
	}
	if c.app.SparkConfigMap != "" {
		mountConfigMap(fields, c.app.SparkConfigMap, sparkConfDir)
	}
	if c.app.HadoopConfigMap != "" {
		mountConfigMap(fields, c.app.HadoopConfigMap, hadoopConfDir)
	}
	if gpu := pod.GPU; gpu != nil {
		if gpu.Name == "" || gpu.Quantity <= 0 {
			c.refuse(path.Child("gpu"), "needs a name and a quantity above 0")
		}
		fields.Resources = &v1alpha1.Resources{Limits: corev1.ResourceList{gpu.Name: *resource.NewQuantity(gpu.Quantity, resource.DecimalSI)}}
	}
	return fields
}

func mountConfigMap(fields *v1alpha1.RoleFields, name, path string) {
	mount(fields, "configmap-", path, corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}})
}

// mount numbers the volume, since an object's name may not be a valid volume name.
func mount(fields *v1alpha1.RoleFields, prefix, path string, source corev1.VolumeSource) {
	name := prefix + "1"
	for n := 2; volumeNamed(fields.Volumes, name) != nil; n++ {
		name = fmt.Sprint(prefix, n)
	}
	fields.Volumes = append(fields.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	fields.VolumeMounts = append(fields.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: path})
}

func volumeNamed(volumes []corev1.Volume, name string) *corev1.Volume {
	if i := slices.IndexFunc(volumes, func(v corev1.Volume) bool { return v.Name == name }); i >= 0 {
		return &volumes[i]
	}
	return nil
}

// mountedNames lists the volumes that any of a pod's containers mounts.
func mountedNames(pod *podSpec) []string {
	var names []string
	for _, container := range slices.Concat([]corev1.Container{{VolumeMounts: pod.VolumeMounts}}, pod.InitContainers, pod.Sidecars) {
		for _, mount := range container.VolumeMounts {
			names = append(names, mount.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (c *converter) volumesOf(pod *podSpec, path *field.Path) []corev1.Volume {
	var volumes []corev1.Volume
	for _, name := range mountedNames(pod) {
		if volume := volumeNamed(c.app.Volumes, name); volume != nil {
			volumes = append(volumes, *volume)
		} else {
			c.refuse(path, "mounts %q, which is not in %s", name, c.path.Child("volumes"))
		}
	}
	return volumes
}

func (c *converter) executorFields() *v1alpha1.RoleFields {
	pod, path := &c.app.Executor.podSpec, c.path.Child("executor")
	for name, set := range map[string]bool{"hostNetwork": pod.HostNetwork, "shareProcessNamespace": ptr.Deref(pod.ShareProcessNamespace, false)} {
		if set {
			c.refuse(path.Child(name), "cannot be carried over: "+notInPolicy)
		}
	}
	fields := c.roleFields(pod, path)
	if c.app.HadoopConfigMap != "" {
		c.set("spark.executorEnv.HADOOP_CONF_DIR", hadoopConfDir, c.path.Child("hadoopConfigMap"))
	}
	c.moveScratchToConf(fields, path)
	if reflect.DeepEqual(fields, &v1alpha1.RoleFields{}) {
		return nil
	}
	return fields
}

// moveScratchToConf lets Spark mount its local directories itself, because it fixes their paths before a policy applies.
func (c *converter) moveScratchToConf(fields *v1alpha1.RoleFields, path *field.Path) {
	var others []corev1.VolumeMount
	for i, mount := range fields.VolumeMounts {
		if volume := volumeNamed(fields.Volumes, mount.Name); volume != nil && strings.HasPrefix(mount.Name, scratchPrefix) {
			c.setScratchVolume(volume, mount, path.Child("volumeMounts").Index(i))
		} else {
			others = append(others, mount)
		}
	}
	fields.VolumeMounts = others
	stillMounted := mountedNames(&podSpec{VolumeMounts: others, InitContainers: fields.InitContainers, Sidecars: fields.Sidecars})
	var volumes []corev1.Volume
	for _, volume := range fields.Volumes {
		if slices.Contains(stillMounted, volume.Name) {
			volumes = append(volumes, volume)
		}
	}
	fields.Volumes = volumes
}

func (c *converter) setScratchVolume(volume *corev1.Volume, mount corev1.VolumeMount, from *field.Path) {
	set := func(kind string, options map[string]string) {
		prefix := k8s + "executor.volumes." + kind + "." + volume.Name
		c.set(prefix+".mount.path", mount.MountPath, from)
		c.set(prefix+".mount.subPath", mount.SubPath, from)
		c.set(prefix+".mount.subPathExpr", mount.SubPathExpr, from)
		for name, value := range options {
			c.set(prefix+".options."+name, value, from)
		}
	}
	switch {
	case mount.ReadOnly:
		c.refuse(from, "Spark's local directories must be writable")
	case volume.EmptyDir != nil:
		options := map[string]string{"medium": string(volume.EmptyDir.Medium)}
		if limit := volume.EmptyDir.SizeLimit; limit != nil {
			options["sizeLimit"] = limit.String()
		}
		set("emptyDir", options)
	case volume.HostPath != nil:
		set("hostPath", map[string]string{"path": volume.HostPath.Path, "type": string(ptr.Deref(volume.HostPath.Type, ""))})
	case volume.NFS != nil:
		set("nfs", map[string]string{"path": volume.NFS.Path, "server": volume.NFS.Server})
	case volume.PersistentVolumeClaim != nil:
		set("persistentVolumeClaim", map[string]string{"claimName": volume.PersistentVolumeClaim.ClaimName})
	default:
		c.refuse(from, "cannot be carried over: Spark takes only emptyDir, hostPath, nfs and persistentVolumeClaim; set the policy's scratchVolume")
	}
}
