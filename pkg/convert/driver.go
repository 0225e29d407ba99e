package convert

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// take removes a setting that only shapes the driver pod, and returns it.
func (c *converter) take(key string) setting {
	taken := c.conf[key]
	delete(c.conf, key)
	return taken
}

// under returns the settings whose keys start with a prefix, by the rest of the key.
func (c *converter) under(prefix string) map[string]string {
	values := map[string]string{}
	for key, setting := range c.conf {
		if name, found := strings.CutPrefix(key, prefix); found {
			values[name] = setting.value
		}
	}
	return values
}

func (c *converter) takeUnder(prefix string) map[string]string {
	values := c.under(prefix)
	for name := range values {
		delete(c.conf, prefix+name)
	}
	return values
}

// driverPod needs no policy for its volumes and account, so it cannot start without them.
func (c *converter) driverPod() corev1.PodTemplateSpec {
	driver := &c.app.Driver
	fields := c.roleFields(&driver.podSpec, c.path.Child("driver"))
	c.addDriverVolumes(fields)
	pod := corev1.PodTemplateSpec{ObjectMeta: c.driverMetadata(), Spec: corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever,
		// The setting stays, since it is also the executors' default account.
		ServiceAccountName:            c.conf[k8s+"authenticate.driver.serviceAccountName"].value,
		ImagePullSecrets:              c.pullSecrets(),
		Volumes:                       fields.Volumes,
		InitContainers:                slices.Concat(fields.InitContainers, native(fields.Sidecars)),
		NodeSelector:                  merged(c.under(k8s+"node.selector."), c.takeUnder(k8s+"driver.node.selector."), fields.NodeSelector),
		SchedulerName:                 cmp.Or(fields.SchedulerName, c.take(k8s+"driver.scheduler.name").value, c.conf[k8s+"scheduler.name"].value),
		Tolerations:                   fields.Tolerations,
		Affinity:                      fields.Affinity,
		PriorityClassName:             fields.PriorityClassName,
		SecurityContext:               fields.PodSecurityContext,
		HostAliases:                   fields.HostAliases,
		DNSConfig:                     fields.DNSConfig,
		ShareProcessNamespace:         driver.ShareProcessNamespace,
		TerminationGracePeriodSeconds: fields.TerminationGracePeriodSeconds,
	}}
	if driver.HostNetwork {
		pod.Spec.HostNetwork, pod.Spec.DNSPolicy = true, corev1.DNSClusterFirstWithHostNet
	}
	pod.Spec.Containers = []corev1.Container{c.driverContainer(fields)}
	return pod
}

// driverContainer starts as a driver does in cluster mode, through the image's own entrypoint and no shell of ours.
func (c *converter) driverContainer(fields *v1alpha1.RoleFields) corev1.Container {
	pullPolicy := c.conf[k8s+"container.image.pullPolicy"]
	c.oneOf(pullPolicy.from, pullPolicy.value, "Always", "IfNotPresent", "Never")
	container := corev1.Container{
		Name:            "spark-kubernetes-driver",
		Image:           cmp.Or(c.take(k8s+"driver.container.image").value, c.conf[k8s+"container.image"].value),
		ImagePullPolicy: corev1.PullPolicy(cmp.Or(pullPolicy.value, "IfNotPresent")),
		Env:             append(c.driverEnv(), fields.Env...),
		EnvFrom:         fields.EnvFrom,
		Ports:           c.app.Driver.Ports,
		Resources:       c.driverResources(fields.Resources),
		VolumeMounts:    fields.VolumeMounts,
		SecurityContext: fields.SecurityContext,
		Lifecycle:       fields.Lifecycle,
		Args:            []string{"driver"},
	}
	c.checkRemainingConf()
	for _, arg := range c.submitArguments() {
		// Kubernetes expands $(NAME) in arguments, and turns $$ back into $.
		container.Args = append(container.Args, strings.ReplaceAll(arg, "$", "$$"))
	}
	return container
}

func (c *converter) driverMetadata() metav1.ObjectMeta {
	for _, prefix := range []string{k8s + "driver.label.", k8s + "driver.annotation."} {
		for name, value := range c.under(prefix) {
			if strings.Contains(value, "{{APP_ID}}") {
				c.refuse(c.conf[prefix+name].from, "cannot be carried over: the pod exists before Spark chooses {{APP_ID}}")
			}
		}
	}
	own := map[string]string{spark.RoleLabel: string(spark.Driver), spark.AppNameLabel: strings.ReplaceAll(c.meta.Name, ".", "-")}
	if c.app.SparkVersion != "" {
		c.checkLabel(spark.VersionLabel, setting{c.app.SparkVersion, c.path.Child("sparkVersion")})
		own[spark.VersionLabel] = c.app.SparkVersion
	}
	return metav1.ObjectMeta{Labels: merged(own, c.takeUnder(k8s+"driver.label.")), Annotations: c.takeUnder(k8s + "driver.annotation.")}
}

func (c *converter) driverEnv() []corev1.EnvVar {
	env := []corev1.EnvVar{{Name: "SPARK_DRIVER_BIND_ADDRESS", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.podIP"}}}}
	values := c.takeUnder(k8s + "driverEnv.")
	if c.app.SparkConfigMap != "" {
		values["SPARK_CONF_DIR"] = sparkConfDir
	}
	if c.app.HadoopConfigMap != "" {
		values["HADOOP_CONF_DIR"] = hadoopConfDir
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, corev1.EnvVar{Name: name, Value: values[name]})
	}
	const prefix = k8s + "driver.secretKeyRef."
	for _, name := range slices.Sorted(maps.Keys(c.under(prefix))) {
		reference := c.take(prefix + name)
		secret, key, _ := strings.Cut(reference.value, ":")
		if secret == "" || key == "" {
			c.refuse(reference.from, "needs a Secret's name and a key")
		}
		env = append(env, corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{
			SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: secret}, Key: key},
		}})
	}
	return env
}

func (c *converter) addDriverVolumes(fields *v1alpha1.RoleFields) {
	for _, volume := range fields.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil && claim.ClaimName == "OnDemand" {
			c.refuse(c.path.Child("driver"), "volume %q cannot be carried over: only Spark creates OnDemand claims; use an ephemeral volume", volume.Name)
		}
	}
	secrets := c.takeUnder(k8s + "driver.secrets.")
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		mount(fields, "secret-", secrets[name], corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: name}})
	}
	c.addDriverScratch(fields)
}

// addDriverScratch follows Spark: volumes with the scratch prefix are the local directories; without any, emptyDirs are.
func (c *converter) addDriverScratch(fields *v1alpha1.RoleFields) {
	const key = k8s + "driverEnv.SPARK_LOCAL_DIRS"
	var dirs []string
	for _, mount := range fields.VolumeMounts {
		if strings.HasPrefix(mount.Name, scratchPrefix) {
			dirs = append(dirs, mount.MountPath)
		}
	}
	if len(dirs) == 0 {
		dirs = strings.Split(cmp.Or(c.conf[key].value, c.conf["spark.local.dir"].value, "/var/data/spark-local"), ",")
		emptyDir := &corev1.EmptyDirVolumeSource{}
		if c.conf[k8s+"local.dirs.tmpfs"].value == "true" {
			emptyDir.Medium = corev1.StorageMediumMemory
		}
		for _, dir := range dirs {
			if !slices.ContainsFunc(fields.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == dir }) {
				mount(fields, scratchPrefix, dir, corev1.VolumeSource{EmptyDir: emptyDir})
			}
		}
	}
	c.set(key, strings.Join(dirs, ","), c.path)
}

func (c *converter) pullSecrets() []corev1.LocalObjectReference {
	var secrets []corev1.LocalObjectReference
	for _, name := range strings.FieldsFunc(c.conf[k8s+"container.image.pullSecrets"].value, func(r rune) bool { return r == ',' || r == ' ' }) {
		secrets = append(secrets, corev1.LocalObjectReference{Name: name})
	}
	return secrets
}

// native makes sidecars end with Spark. An ordinary one would keep the Job running for ever.
func native(sidecars []corev1.Container) []corev1.Container {
	for i := range sidecars {
		sidecars[i].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	}
	return sidecars
}

// merged lets later maps win.
func merged(first map[string]string, others ...map[string]string) map[string]string {
	for _, other := range others {
		maps.Copy(first, other)
	}
	return first
}
