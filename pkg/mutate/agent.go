package mutate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// AgentName names the init container that delivers the agent, and its volume.
const AgentName = "sparkwarden-agent"

const (
	defaultPort     = 8090
	defaultPortName = "jmx-exporter"
	// jmxSink makes Spark publish its metrics as MBeans. It merges with the user's metrics.properties.
	jmxSink = "-Dspark.metrics.conf.*.sink.jmx.class=org.apache.spark.metrics.sink.JmxSink"
	// imageUser is the user of our image.
	imageUser = 65532
)

// Agent says where pods get the agent from.
type Agent struct {
	Image       string
	PullPolicy  corev1.PullPolicy
	PullSecrets []string
}

// agent adds all that the agent needs, or nothing, and returns its JVM options.
func (r *run) agent(policies []*policy.Policy) []string {
	by, settings := r.monitoring(policies)
	spec := &r.pod.Spec
	if by == nil || lastIndex(spec.InitContainers, policy.ContainerKey, AgentName) >= 0 {
		return nil
	}
	s := setting{slot: slot{field: "monitoring"}, policy: by}
	port := corev1.ContainerPort{Name: settings.PortName, ContainerPort: settings.Port, Protocol: corev1.ProtocolTCP}
	volume := corev1.Volume{Name: AgentName, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}
	mount := corev1.VolumeMount{Name: AgentName, MountPath: policy.AgentDir, ReadOnly: true}
	if cause := r.agentObstacle(port, &mount, &volume); cause != "" {
		r.note(s, LeftOut, cause)
		return nil
	}
	r.note(s, Set, "")
	push(&r.patch, volumesPath, &spec.Volumes, volume)
	push(&r.patch, initContainersPath, &spec.InitContainers, r.installer(settings.Configuration))
	push(&r.patch, r.pointer(mounts), &r.main.VolumeMounts, mount)
	push(&r.patch, r.mainPath+"/ports", &r.main.Ports, port)
	for _, name := range r.Agent.PullSecrets {
		if lastIndex(spec.ImagePullSecrets, policy.PullSecretKey, name) < 0 {
			push(&r.patch, pullSecrets.path, &spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
		}
	}
	argument := strconv.Itoa(int(settings.Port))
	r.scrapeAnnotations(by, argument)
	if settings.JMXExporterJar != "" {
		argument += ":" + settings.JMXExporterJar
	}
	return []string{"-javaagent:" + policy.AgentDir + "/guard.jar=" + argument, jmxSink}
}

// monitoring merges the policies' settings field by field, and returns the policy that asks for the agent, if one does.
func (r *run) monitoring(policies []*policy.Policy) (by *policy.Policy, settings v1alpha1.Prometheus) {
	decided := false
	for _, p := range policies {
		m := p.Spec.Monitoring
		if m == nil {
			continue
		}
		expose := m.ExposeExecutorMetrics
		if r.role == spark.Driver {
			expose = m.ExposeDriverMetrics
		}
		if !decided && is(expose, true) {
			by = p
		}
		decided = decided || expose != nil
		if own := m.Prometheus; own != nil {
			settings.Port, settings.PortName = cmp.Or(settings.Port, own.Port), cmp.Or(settings.PortName, own.PortName)
			settings.JMXExporterJar = cmp.Or(settings.JMXExporterJar, own.JMXExporterJar)
			settings.Configuration = cmp.Or(settings.Configuration, own.Configuration)
		}
	}
	settings.Port, settings.PortName = cmp.Or(settings.Port, defaultPort), cmp.Or(settings.PortName, defaultPortName)
	return by, settings
}

func (r *run) agentObstacle(port corev1.ContainerPort, mount *corev1.VolumeMount, volume *corev1.Volume) string {
	switch {
	case r.mainPath == "":
		return noMain.cause + "; " + noMain.remedy
	case r.Agent.Image == "":
		return "the webhook runs without --agent-image"
	case r.hasOwnAgent():
		return "the pod has its own JMX agent"
	case r.pod.Spec.HostNetwork:
		return "on the host's network, the pods of a node would share one port"
	case r.onWindows():
		return "the pod runs on Windows"
	case r.volume(AgentName) != nil || lastIndex(r.pod.Spec.Containers, policy.ContainerKey, AgentName) >= 0:
		return "the pod has a volume or container named " + AgentName
	}
	if owner := r.portOwner(port, ""); owner != "" {
		return "container " + owner + " has port " + strconv.Itoa(int(port.ContainerPort)) + " or the name " + port.Name
	}
	if found := cmp.Or(r.pathTaken(mount.MountPath), r.mountObstacle(mount, volume)); found != nil {
		return found.cause
	}
	return ""
}

// hasOwnAgent finds the agents that a pod shows. The guard finds the others when the JVM starts.
func (r *run) hasOwnAgent() bool {
	// The Kubeflow operator annotates a pod before any webhook runs, and its own may add the port after ours.
	if r.pod.Labels["sparkoperator.k8s.io/launched-by-spark-operator"] == "true" && r.pod.Annotations["prometheus.io/scrape"] == "true" {
		return true
	}
	return lastIndex(r.main.Ports, func(p *corev1.ContainerPort) string { return p.Name }, defaultPortName) >= 0 ||
		slices.ContainsFunc(r.main.Env, func(v corev1.EnvVar) bool {
			return strings.Contains(v.Value, "-javaagent:") && strings.Contains(v.Value, "jmx_prometheus")
		})
}

// scrapeAnnotations go in together, since a mix of ours and the pod's would point nowhere.
func (r *run) scrapeAnnotations(by *policy.Policy, port string) {
	const prefix = "prometheus.io/"
	want := [][2]string{{prefix + "scrape", "true"}, {prefix + "port", port}, {prefix + "path", "/metrics"}}
	s := setting{slot: slot{"annotations", prefix + "*"}, policy: by}
	for _, pair := range want {
		if have, present := r.pod.Annotations[pair[0]]; present && have != pair[1] {
			r.note(s, Kept, "the pod has its own")
			return
		}
	}
	if found := r.annotationRoom(prefix, "", 128); found != nil {
		r.note(s, LeftOut, found.cause)
		return
	}
	for _, pair := range want {
		r.annotate(pair[0], pair[1])
	}
}

func (r *run) installer(rules string) corev1.Container {
	c := corev1.Container{
		Name: AgentName, Image: r.Agent.Image, ImagePullPolicy: r.Agent.PullPolicy,
		Command: []string{"/webhook", "install-agent", policy.AgentDir},
		// Spark's own figures pass every quota and LimitRange that Spark passes, and add nothing to the pod's.
		Resources: corev1.ResourceRequirements{Requests: basic(r.main.Resources.Requests), Limits: basic(r.main.Resources.Limits)},
		// With its path taken, Kubernetes gives this container no API token.
		VolumeMounts:    []corev1.VolumeMount{{Name: AgentName, MountPath: policy.AgentDir}, {Name: AgentName, MountPath: tokenPath, ReadOnly: true}},
		SecurityContext: restrictedContext(),
	}
	c.SecurityContext.ReadOnlyRootFilesystem = new(true)
	if context := r.pod.Spec.SecurityContext; context != nil && is(context.RunAsUser, 0) {
		c.SecurityContext.RunAsUser = new(int64(imageUser))
	}
	if rules != "" {
		c.Env = []corev1.EnvVar{{Name: "SPARKWARDEN_JMX_RULES", Value: literal(rules)}}
	}
	return c
}

// basic leaves out devices such as GPUs.
func basic(all corev1.ResourceList) corev1.ResourceList {
	some := corev1.ResourceList{}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		if amount, present := all[name]; present {
			some[name] = amount
		}
	}
	return some
}
