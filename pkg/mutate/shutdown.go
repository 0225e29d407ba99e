package mutate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

func (r *run) grace() int64 {
	if seconds := r.pod.Spec.TerminationGracePeriodSeconds; seconds != nil {
		return *seconds
	}
	return corev1.DefaultTerminationGracePeriodSeconds
}

func (r *run) gracePeriod(l layer) {
	want, spec := l.TerminationGracePeriodSeconds, &r.pod.Spec
	if want == nil {
		return
	}
	t := target{"terminationGracePeriodSeconds", "/spec/terminationGracePeriodSeconds", false}
	pod := stand(r.grace() == *want, r.grace() == corev1.DefaultTerminationGracePeriodSeconds)
	if r.decide(t.setting(l, "", strconv.FormatInt(*want, 10)), pod, func() (found *obstacle) {
		for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
			found = cmp.Or(found, oversleeps(c.Lifecycle, *want))
		}
		return found
	}) {
		put(&r.patch, t.path, &spec.TerminationGracePeriodSeconds, want)
	}
}

func (r *run) lifecycle(l layer) {
	if l.Lifecycle == nil {
		return
	}
	// With Kubernetes' defaults filled in, a later pass recognises the hook.
	want := l.Lifecycle.DeepCopy()
	for _, hook := range []*corev1.LifecycleHandler{want.PostStart, want.PreStop} {
		if hook != nil && hook.HTTPGet != nil {
			hook.HTTPGet.Path, hook.HTTPGet.Scheme = cmp.Or(hook.HTTPGet.Path, "/"), cmp.Or(hook.HTTPGet.Scheme, corev1.URISchemeHTTP)
		}
	}
	object[corev1.Lifecycle]{
		target: target{"lifecycle", "/lifecycle", true},
		check: func(_ string, after *corev1.Lifecycle) *obstacle {
			return cmp.Or(oversleeps(after, r.grace()), r.podSecurity(func(probe *corev1.PodSpec) { probe.Containers[0].Lifecycle = after }))
		},
	}.merge(r, l, &r.main.Lifecycle, want)
}

// oversleeps finds a sleep that is longer than the grace period, which Kubernetes refuses.
func oversleeps(hooks *corev1.Lifecycle, grace int64) *obstacle {
	if hooks == nil {
		return nil
	}
	for _, hook := range []*corev1.LifecycleHandler{hooks.PostStart, hooks.PreStop} {
		if hook != nil && hook.Sleep != nil && hook.Sleep.Seconds > grace {
			return &obstacle{
				fmt.Sprintf("a hook sleeps %d s, and the grace period would be %d s", hook.Sleep.Seconds, grace),
				"raise terminationGracePeriodSeconds",
			}
		}
	}
	return nil
}
