package mutate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/sparkwarden/sparkwarden/pkg/conflict"
	"github.com/sparkwarden/sparkwarden/pkg/patch"
)

func probes(p *pod, s section) []*setting {
	return append(probe(p, s, "startupProbe", &p.main.StartupProbe, s.StartupProbe), probe(p, s, "livenessProbe", &p.main.LivenessProbe, s.LivenessProbe)...)
}

func probe(p *pod, s section, field string, have **corev1.Probe, want *corev1.Probe) []*setting {
	if want == nil {
		return nil
	}
	return mergeValue(s, field, have, want, valueRule[*corev1.Probe]{
		inMain: true, same: patch.Covers[corev1.Probe],
		check: func() *conflict.Conflict {
			// Kubernetes takes a name that no port has, and the probe then never passes.
			port := cmp.Or(ptr.Deref(want.HTTPGet, corev1.HTTPGetAction{}).Port, ptr.Deref(want.TCPSocket, corev1.TCPSocketAction{}).Port)
			named := func(have corev1.ContainerPort) bool { return have.Name == port.StrVal }
			if port.Type == intstr.String && !p.standIn && !slices.ContainsFunc(p.main.Ports, named) {
				return conflict.New("Spark's container has no port named "+port.StrVal, "give the port's number")
			}
			return conflict.PodSecurity(p.namespace, p.Pod, func(trial *corev1.PodSpec) { trial.Containers[0].LivenessProbe = want })
		},
	})
}
