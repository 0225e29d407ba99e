// Package mutate turns a pod, policies and cluster facts into a JSON patch and notes. It does no I/O.
package mutate

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// Cluster answers what a decision needs to know. Its answers are only read.
type Cluster interface {
	// ServiceAccount and PriorityClass return nil for one that does not exist.
	ServiceAccount(namespace, name string) *corev1.ServiceAccount
	PriorityClass(name string) *schedulingv1.PriorityClass
	LimitRanges(namespace string) []*corev1.LimitRange
	Quotas(namespace string) []*corev1.ResourceQuota
	// DriverCreated returns the zero time for an executor that has no driver pod.
	DriverCreated(namespace string, executor *corev1.Pod) time.Time
}

// Mutator decides on pods.
type Mutator struct {
	Cluster Cluster
	Agent   Agent
}

// Result is the decision on one pod.
type Result struct {
	// Patch is a JSON patch, or nil if the pod stays as it is or is refused.
	Patch []byte
	// Changed is whether the patch does more than record the decision.
	Changed bool
	// Applied are the policies that selected the pod, dry runs aside.
	Applied []*policy.Policy
	Notes   []Note
	// Refusals are the enforced settings that cannot be met. With any, the pod must not be created.
	Refusals []Note
}

// Mutate decides on a pod that is being created in a namespace. It uses the pod as scratch space.
func (m *Mutator) Mutate(pod *corev1.Pod, namespace *corev1.Namespace, policies *policy.Set) Result {
	if spark.RoleOf(pod.Labels) == "" {
		return Result{}
	}
	var live, valid []*policy.Policy
	var notes []Note
	for _, p := range policies.In(namespace) {
		if len(p.Problems) > 0 {
			if p.SelectsPod(pod.Labels) {
				notes = append(notes, Note{Policy: p, Kind: Invalid, Cause: "see the policy's status"})
			}
			continue
		}
		if valid = append(valid, p); !isDryRun(p, namespace) {
			live = append(live, p)
		}
	}
	if len(valid) > len(live) {
		notes = append(notes, m.dryRun(pod.DeepCopy(), namespace, valid)...)
	}
	run := m.newRun(pod, namespace)
	defer run.release()
	run.admit(live)
	result := Result{Applied: run.applied, Notes: append(run.notes, notes...), Refusals: run.refusals}
	if len(result.Refusals) == 0 {
		result.Changed = run.patch.size() > 0
		run.record(result.Notes)
		result.Patch = run.patch.finish()
	}
	return result
}

func isDryRun(p *policy.Policy, namespace *corev1.Namespace) bool {
	return p.Spec.DryRun || namespace.Labels[v1alpha1.NamespaceModeLabel] == v1alpha1.NamespaceModeDryRun
}

// dryRun applies every policy to a copy, so that a dry run is judged among the policies that it would meet.
func (m *Mutator) dryRun(pod *corev1.Pod, namespace *corev1.Namespace, policies []*policy.Policy) []Note {
	run := m.newRun(pod, namespace)
	defer run.release()
	run.noteEverything = true
	run.admit(policies)
	notes := slices.DeleteFunc(append(run.refusals, run.notes...), func(n Note) bool { return !isDryRun(n.Policy, namespace) })
	for i := range notes {
		notes[i].DryRun = true
	}
	return notes
}

// BareNamespace is a namespace of which only the name is known.
func BareNamespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}}
}
