package mutate

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/pkg/agentpod"
	"github.com/sparkwarden/sparkwarden/pkg/limits"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// verifyLimits judges the finished pod. An app that ran before a policy changed is only noted.
func verifyLimits(p *pod, submitted *corev1.Pod, applied []*policy.Policy) (refusals []Note) {
	for _, one := range applied {
		l := one.Spec.Limits
		if l == nil {
			continue
		}
		breaches := limits.Size(l, p.role, p.main.Resources.Requests)
		for c := range spark.Containers(&p.Spec) {
			if c.Name != agentpod.Name || c.Image != p.Agent.Image {
				breaches = append(breaches, limits.Image(one, c, c == p.main, submitted, applied)...)
			}
		}
		if p.role == spark.Driver {
			breaches = append(breaches, limits.Labels(l, p.Labels)...)
		} else if l.MaxExecutors != nil {
			running, _ := p.Cluster.Executors(p.namespace.Name, p.Pod)
			breaches = append(breaches, limits.Running(l, running)...)
		}
		notes := breachNotes(one, breaches)
		if len(notes) == 0 || p.role == spark.Driver || !ranBefore(p, submitted, one) {
			refusals = append(refusals, notes...)
			continue
		}
		for _, n := range notes {
			p.notes = append(p.notes, Note{Policy: one, Kind: LeftOut, Field: n.Field, Cause: "the app is older than the policy's last change"})
		}
	}
	if p.selfMade { // Spark's own drivers have their conf in a ConfigMap, for ReviewConf
		for _, one := range appLimits(p, applied) {
			refusals = append(refusals, breachNotes(one, limits.Conf(one.Spec.Limits, spark.CommandOf(p.main).Conf, false))...)
		}
	}
	return refusals
}

func breachNotes(one *policy.Policy, breaches []limits.Breach) (notes []Note) {
	for _, breach := range breaches {
		notes = append(notes, Note{Policy: one, Kind: OverLimit, Field: breach.Limit, Cause: breach.Cause})
	}
	return notes
}

// ranBefore reports whether an executor's app was running when the policy last changed.
func ranBefore(p *pod, submitted *corev1.Pod, one *policy.Policy) bool {
	if spark.SessionStarted(submitted, one.Changed).Truncate(time.Second).After(one.Changed) { // in an older pod, or with an id that was used before
		return false
	}
	_, first := p.Cluster.Executors(p.namespace.Name, p.Pod)
	return isBefore(first, one) || isBefore(p.driverTime(), one)
}

// appLimits returns the policies whose limits a driver's conf must keep: its own, and those that surely select its executors.
func appLimits(driver *pod, selected []*policy.Policy) (found []*policy.Policy) {
	for _, one := range driver.candidates {
		if one.Spec.Limits != nil && len(one.Problems) == 0 &&
			(slices.Contains(selected, one) || !mayDifferOnExecutors(driver, one) && one.SelectsPod(executorLabels(driver))) {
			found = append(found, one)
		}
	}
	return found
}

// ReviewConf judges the settings that spark-submit stores for an admitted driver, with what policies add to them.
func (m *Mutator) ReviewConf(own map[string]string, driver *corev1.Pod, namespace *corev1.Namespace, policies *policy.Set) (result Result) {
	p := m.newPod(driver, namespace)
	if p.role != spark.Driver {
		return result
	}
	p.candidates = policies.In(namespace)
	selected := slices.DeleteFunc(slices.Clone(p.candidates), func(one *policy.Policy) bool { return len(one.Problems) > 0 || !one.SelectsPod(driver.Labels) })
	conf := map[string]string{}
	for _, one := range slices.Backward(selected) {
		if !isDryRun(one, namespace) {
			maps.Copy(conf, one.Spec.SparkConf)
		}
	}
	delete(conf, spark.MaxExecutorsKey) // a default above a limit was left out
	maps.Copy(conf, own)
	maps.Copy(conf, spark.CommandOf(p.main).Conf)
	for _, one := range appLimits(p, selected) {
		for _, n := range breachNotes(one, limits.Conf(one.Spec.Limits, conf, true)) {
			if n.DryRun = isDryRun(one, namespace); n.DryRun {
				result.Notes = append(result.Notes, n)
			} else {
				result.Refusals = append(result.Refusals, n)
			}
		}
	}
	return result
}
