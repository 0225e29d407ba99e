// Package mutate decides what policies do to a pod. It does no I/O.
//
// A decision has four steps. The first three are in the files of their names, and the last is a package:
//
//   - resolve selects policies, and lists their settings in the order in which they win.
//   - apply writes the winning settings to a copy of the pod.
//   - verify looks for every enforced setting in that copy, and refuses the pod if one is not there or a limit is passed.
//   - patch gives the difference between the pod and the copy.
//
// rules.go has the table that turns each field of a policy into settings.
package mutate

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/agentpod"
	"github.com/sparkwarden/sparkwarden/pkg/patch"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// Cluster answers what a decision needs to know. Its answers are only read.
type Cluster interface {
	// ServiceAccount and the two classes are nil for one that does not exist.
	ServiceAccount(namespace, name string) *corev1.ServiceAccount
	PriorityClass(name string) *schedulingv1.PriorityClass
	RuntimeClass(name string) *nodev1.RuntimeClass
	HasClaim(namespace, name string) bool
	LimitRanges(namespace string) []*corev1.LimitRange
	Quotas(namespace string) []*corev1.ResourceQuota
	// DriverCreated returns the zero time for an executor that has no driver pod.
	DriverCreated(namespace string, executor *corev1.Pod) time.Time
	// Executors returns how many others an executor's app has that are not ending, and when its first one was created.
	Executors(namespace string, executor *corev1.Pod) (running int, first time.Time)
}

// Mutator decides on pods.
type Mutator struct {
	Cluster Cluster
	Agent   agentpod.Source
}

// Result is the decision on one pod.
type Result struct {
	// Pod is the pod as it is admitted. It shares parts with the policies, so it is only read.
	Pod *corev1.Pod
	// Patch is nil if the pod stays as it is or is refused.
	Patch patch.Patch
	// Changed is whether the patch does more than record the decision.
	Changed bool
	// Applied are the policies that selected the pod, dry runs aside.
	Applied []*policy.Policy
	Notes   []Note
	// Refusals are the enforced settings that cannot be met, and the limits that are passed. With any, the pod must not be created.
	Refusals []Note
}

// Mutate decides on a pod that is being created in a namespace. It does not change the pod.
func (m *Mutator) Mutate(submitted *corev1.Pod, namespace *corev1.Namespace, policies *policy.Set) Result {
	all := policies.In(namespace)
	if spark.RoleOf(submitted.Labels) == "" || len(all) == 0 {
		return Result{Pod: submitted}
	}
	live := slices.DeleteFunc(slices.Clone(all), func(p *policy.Policy) bool { return isDryRun(p, namespace) })
	p := m.newPod(submitted.DeepCopy(), namespace)
	result := p.admit(submitted, live)
	if len(live) < len(all) {
		result.Notes = append(result.Notes, m.dryRun(submitted, namespace, all)...)
	}
	if len(result.Refusals) > 0 {
		return result
	}
	result.Changed = !patch.Equal(submitted, p.Pod)
	p.record(result)
	result.Pod, result.Patch = p.Pod, patch.Diff(submitted, p.Pod)
	return result
}

// admit takes a pod through resolve, apply and verify. The policies come in the order in which they win.
func (p *pod) admit(submitted *corev1.Pod, policies []*policy.Policy) (result Result) {
	p.candidates = policies
	passes, endless := p.selections(policies)
	for _, selected := range passes {
		stages := resolve(p, selected)
		apply(p, stages)
		deliverJavaOptions(p, selected)
		result.Refusals = verify(p, stages...)
		for _, one := range selected {
			if len(one.Problems) == 0 && !slices.Contains(result.Applied, one) {
				result.Applied = append(result.Applied, one)
			}
		}
		if len(result.Refusals) > 0 {
			break
		}
	}
	if len(result.Refusals) == 0 {
		result.Refusals = verify(p, endless)
	}
	if len(result.Refusals) == 0 && p.role == spark.Driver {
		result.Refusals = executorRefusals(p, policies)
	}
	result.Refusals = append(result.Refusals, verifyLimits(p, submitted, result.Applied)...)
	result.Notes = p.notes
	return result
}

func isDryRun(p *policy.Policy, namespace *corev1.Namespace) bool {
	return p.Spec.DryRun || namespace.Labels[v1alpha1.NamespaceModeLabel] == v1alpha1.NamespaceModeDryRun
}

// dryRun applies every policy to a copy, so that a dry run is judged among the policies that it would meet.
func (m *Mutator) dryRun(submitted *corev1.Pod, namespace *corev1.Namespace, policies []*policy.Policy) []Note {
	p := m.newPod(submitted.DeepCopy(), namespace)
	p.noteEverything = true
	result := p.admit(submitted, policies)
	notes := slices.DeleteFunc(append(result.Refusals, result.Notes...), func(n Note) bool { return !isDryRun(n.Policy, namespace) })
	for i := range notes {
		notes[i].DryRun = notes[i].Kind != Invalid
	}
	return notes
}
