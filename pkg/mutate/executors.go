package mutate

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// executorRefusals returns what policy and namespace already rule out for a driver's executors.
// A driver whose executors are refused would run on and retry for ever.
func (r *run) executorRefusals(policies []*policy.Policy) []Note {
	if !slices.ContainsFunc(policies, (*policy.Policy).Enforces) {
		return nil
	}
	// The stand-in has nothing of its own that a policy could clash with, and the driver's labels as a guess.
	standIn := &corev1.Pod{Spec: restrictedPod()}
	standIn.Labels = maps.Clone(r.pod.Labels)
	standIn.Labels[spark.RoleLabel] = string(spark.Executor)
	standIn.Spec.Containers[0].SecurityContext = nil
	executor := r.newRun(standIn, r.namespace)
	defer executor.release()
	executor.driverCreated = &time.Time{}
	if !r.isRestricted() {
		standIn.Spec.SecurityContext = nil
	}
	executor.settle(executor.layers(executor.selection(policies)))

	var refusals []Note
	for _, refusal := range executor.refusals {
		if !slices.ContainsFunc(refusal.Policy.PodSelectorKeys(), r.mayDifferOnExecutors) {
			refusal.Field += " on this driver's executors"
			refusals = append(refusals, refusal)
		}
	}
	return refusals
}

func (r *run) mayDifferOnExecutors(label string) bool {
	shared := label == spark.AppIDLabel || label == spark.AppNameLabel || label == spark.VersionLabel
	return label != spark.RoleLabel && (r.selfMade || !shared)
}

func (r *run) isRestricted() bool {
	return r.podSecurity(func(probe *corev1.PodSpec) { probe.Containers[0].SecurityContext = nil }) != nil
}
