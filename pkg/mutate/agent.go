package mutate

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/agentpod"
	"github.com/sparkwarden/sparkwarden/pkg/conflict"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// agent adds all that the agent needs, or nothing.
func agent(p *pod, selected []*policy.Policy) []*setting {
	by := agentpod.AskedBy(p.role, selected)
	if by == nil {
		return nil
	}
	settings := agentpod.Settings(selected)
	return []*setting{{
		key: key{field: "monitoring"}, from: section{policy: by}, bestEffort: true, inMain: true,
		compare: func() comparison {
			// A driver loses its options if a later webhook moves its conf folder.
			return comparisonOf(agentpod.Given(p.Pod) && (p.role == spark.Executor || hasJavaOption(p, agentpod.JMXSink)), true)
		},
		check: func() *conflict.Conflict { return agentConflict(p, settings) },
		write: func() {
			if !agentpod.Given(p.Pod) {
				addAgent(p, by, settings)
			}
			p.javaOptions = append(p.javaOptions, agentpod.Options(p.Pod, p.main, settings)...)
			if agentpod.WantsLogAsMessage(p.main) {
				p.caution(by, "monitoring", "the container gets no exit report, which would displace the log that FallbackToLogsOnError shows")
			}
			if agentpod.NeedsNamespace(settings.Configuration, selected) {
				p.caution(by, "monitoring", "its rules match Spark's metrics only if spark.metrics.namespace is <namespace>.<app>, which no policy's sparkConf sets")
			}
		},
	}}
}

func agentPort(settings *v1alpha1.Prometheus) corev1.ContainerPort {
	return corev1.ContainerPort{Name: settings.PortName, ContainerPort: settings.Port, Protocol: corev1.ProtocolTCP}
}

func agentConflict(p *pod, settings *v1alpha1.Prometheus) *conflict.Conflict {
	if agentpod.Given(p.Pod) {
		return nil
	}
	if cause := p.Agent.Obstacle(p.Pod, p.main, p.namespace.Name, agentPort(settings)); cause != "" {
		return conflict.New(cause, "")
	}
	volumes, mounts := p.Agent.Volumes(settings)
	for i := range volumes {
		if found := newMountConflict(p, &mounts[i], &volumes[i]); found != nil {
			return found
		}
	}
	if settings.Configuration == "" {
		return nil
	}
	return conflict.Annotation(p.Pod, v1alpha1.RulesAnnotation, settings.Configuration, 0)
}

func addAgent(p *pod, by *policy.Policy, settings *v1alpha1.Prometheus) {
	volumes, mounts := p.Agent.Volumes(settings)
	p.Spec.Volumes = append(p.Spec.Volumes, volumes...)
	p.main.VolumeMounts, p.main.Ports = append(p.main.VolumeMounts, mounts...), append(p.main.Ports, agentPort(settings))
	if !p.Agent.ImageVolume {
		p.Spec.InitContainers = append(p.Spec.InitContainers, p.Agent.Installer(p.main, p.namespace, tokenPath))
	}
	for _, name := range p.Agent.PullSecrets {
		if policy.Find(p.Spec.ImagePullSecrets, policy.PullSecretKey, name) == nil {
			p.Spec.ImagePullSecrets = append(p.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
		}
	}
	if settings.Configuration != "" {
		setKey(&p.Annotations, v1alpha1.RulesAnnotation, settings.Configuration)
	}
	annotateForScraping(p, by, strconv.Itoa(int(settings.Port)))
}

// annotateForScraping adds three annotations together, since a mix of ours and the pod's would point nowhere.
func annotateForScraping(p *pod, by *policy.Policy, port string) {
	const prefix = "prometheus.io/"
	want := [][2]string{{prefix + "scrape", "true"}, {prefix + "port", port}, {prefix + "path", "/metrics"}}
	s := &setting{key: key{field: "annotations", name: prefix + "*"}, from: section{policy: by}}
	for _, pair := range want {
		if have, present := p.Annotations[pair[0]]; present && have != pair[1] {
			p.note(s, Kept, "the pod has its own")
			return
		}
	}
	if found := conflict.Annotation(p.Pod, prefix, "", 128); found != nil {
		p.note(s, LeftOut, found.Cause)
		return
	}
	for _, pair := range want {
		setKey(&p.Annotations, pair[0], pair[1])
	}
}
