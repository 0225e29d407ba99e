package mutate

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/pkg/conflict"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

func gracePeriod(p *pod, s section) []*setting {
	if s.TerminationGracePeriodSeconds == nil {
		return nil
	}
	want := s.TerminationGracePeriodSeconds
	return mergeValue(s, "terminationGracePeriodSeconds", &p.Spec.TerminationGracePeriodSeconds, want, valueRule[*int64]{
		isDefault: func(have *int64) bool { return *have == corev1.DefaultTerminationGracePeriodSeconds },
		check: func() (found *conflict.Conflict) {
			for c := range spark.Containers(&p.Spec) {
				found = cmp.Or(found, conflict.Sleep(c.Lifecycle, want))
			}
			return found
		},
	})
}

func lifecycle(p *pod, s section) []*setting {
	if s.Lifecycle == nil {
		return nil
	}
	// With Kubernetes' defaults filled in, a later pass recognises the hook.
	want := s.Lifecycle.DeepCopy()
	for _, hook := range []*corev1.LifecycleHandler{want.PostStart, want.PreStop} {
		if hook != nil && hook.HTTPGet != nil {
			hook.HTTPGet.Path, hook.HTTPGet.Scheme = cmp.Or(hook.HTTPGet.Path, "/"), cmp.Or(hook.HTTPGet.Scheme, corev1.URISchemeHTTP)
		}
	}
	return mergeFields(s, "lifecycle", &p.main.Lifecycle, want, fieldsRule[corev1.Lifecycle]{
		inMain: true,
		check: func(_ string, after *corev1.Lifecycle) *conflict.Conflict {
			return cmp.Or(conflict.Sleep(after, p.Spec.TerminationGracePeriodSeconds),
				conflict.PodSecurity(p.namespace, p.Pod, func(trial *corev1.PodSpec) { trial.Containers[0].Lifecycle = after }))
		},
	})
}
