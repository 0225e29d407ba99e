package mutate

import (
	"cmp"
	"reflect"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/pkg/conflict"
	"github.com/sparkwarden/sparkwarden/pkg/patch"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

func securityContext(p *pod, s section) []*setting {
	if s.SecurityContext == nil {
		return nil
	}
	return mergeFields(s, "securityContext", &p.main.SecurityContext, s.SecurityContext, fieldsRule[corev1.SecurityContext]{
		inMain:    true,
		inherited: func(name string) reflect.Value { return patch.Field(p.Spec.SecurityContext, name) },
		check: func(name string, after *corev1.SecurityContext) *conflict.Conflict {
			return cmp.Or(conflict.Context(p.Pod, p.main.Name, after, p.Spec.SecurityContext), conflict.PodSecurity(p.namespace, p.Pod, func(trial *corev1.PodSpec) {
				patch.Field(trial.Containers[0].SecurityContext, name).Set(patch.Field(after, name))
			}))
		},
	})
}

func podSecurityContext(p *pod, s section) (settings []*setting) {
	if s.PodSecurityContext == nil {
		return nil
	}
	// A field of Spark's container would hide the pod's, so Enforce removes it.
	for name, want := range patch.Fields(s.PodSecurityContext) {
		if s.policy.Enforces() {
			own := func() reflect.Value { return patch.Field(p.main.SecurityContext, name) }
			settings = append(settings, &setting{
				key: key{field: "securityContext", name: name}, from: s, inMain: true, quiet: true,
				compare: func() comparison {
					return comparisonOf(patch.IsBlank(own()) || equal(own().Interface(), want.Interface()), false)
				},
				write: func() { own().SetZero() },
			})
		}
	}
	return append(settings, mergeFields(s, "podSecurityContext", &p.Spec.SecurityContext, s.PodSecurityContext, fieldsRule[corev1.PodSecurityContext]{
		check: func(name string, after *corev1.PodSecurityContext) *conflict.Conflict {
			found := conflict.PodSecurity(p.namespace, p.Pod, func(trial *corev1.PodSpec) { patch.Field(trial.SecurityContext, name).Set(patch.Field(after, name)) })
			if name == "sysctls" && (p.Spec.HostNetwork || p.Spec.HostIPC) {
				found = conflict.New("the pod shares the host's network or IPC, where Kubernetes refuses sysctls", "run it without")
			}
			for c := range spark.Containers(&p.Spec) {
				found = cmp.Or(found, conflict.Context(p.Pod, c.Name, c.SecurityContext, after))
			}
			return found
		},
	})...)
}
