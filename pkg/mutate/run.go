package mutate

import (
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// maxRounds ends the search for a pod that a further pass leaves alone.
const maxRounds = 8

// run is the work on one pod. Every change goes to both the pod and the patch, so each step sees those before it.
type run struct {
	*Mutator
	pod       *corev1.Pod
	namespace *corev1.Namespace
	role      spark.Role
	selfMade  bool
	// main is Spark's container. If the pod does not tell which that is, mainPath is empty and main is a blank.
	main     *corev1.Container
	mainPath string

	*workspace
	applied  []*policy.Policy
	notes    []Note
	refusals []Note
	// blocked is whether this round met an obstacle, which a later step of it may have removed.
	blocked        bool
	noteEverything bool
	driverCreated  *time.Time
}

// workspace is the part of a run that grows. Reusing it saves a third of what a large policy allocates.
type workspace struct {
	patch  patch
	claims map[slot]*policy.Policy
	// written are the slots that the selected policies have filled, whose values are not the pod's own.
	written []slot
}

var workspaces = sync.Pool{New: func() any { return &workspace{claims: map[slot]*policy.Policy{}} }}

func (w *workspace) release() {
	const largestKept = 64 << 10
	if w.patch.size() <= largestKept {
		w.patch.text.Reset()
		clear(w.claims)
		w.written = w.written[:0]
		workspaces.Put(w)
	}
}

// layer is one section of one policy.
type layer struct {
	*v1alpha1.RoleFields
	policy *policy.Policy
	// sections are all that the policy has for this role.
	sections []*v1alpha1.RoleFields
}

// newRun begins a run, which the caller releases.
func (m *Mutator) newRun(pod *corev1.Pod, namespace *corev1.Namespace) *run {
	r := &run{Mutator: m, pod: pod, namespace: namespace, role: spark.RoleOf(pod.Labels), selfMade: spark.SelfMadeDriver(pod)}
	r.workspace = workspaces.Get().(*workspace)
	if i := spark.Container(pod); i >= 0 {
		r.main, r.mainPath = &pod.Spec.Containers[i], "/spec/containers/"+strconv.Itoa(i)
	} else {
		r.main = &corev1.Container{}
	}
	return r
}

// admit applies the policies of a namespace, given in the order in which they win.
func (r *run) admit(policies []*policy.Policy) {
	r.apply(policies)
	if r.role == spark.Driver && len(r.refusals) == 0 {
		r.refusals = r.executorRefusals(policies)
	}
}

// apply repeats while our labels take the pod out of a policy's selection, since a second admission
// would meet other policies then, and must find nothing to do.
func (r *run) apply(policies []*policy.Policy) {
	for range maxRounds {
		selected := r.selection(policies)
		if len(selected) == 0 {
			return
		}
		for _, p := range selected {
			r.applied = appendNew(r.applied, p)
		}
		before := r.patch.size()
		r.settle(r.layers(selected))
		r.jvm(selected)
		deselected := slices.ContainsFunc(selected, func(p *policy.Policy) bool { return !p.SelectsPod(r.pod.Labels) })
		if !deselected || r.patch.size() == before || len(r.refusals) > 0 {
			return
		}
	}
	if i := slices.IndexFunc(r.applied, (*policy.Policy).Enforces); i >= 0 {
		r.block(setting{policy: r.applied[i], slot: slot{field: "labels"}},
			&obstacle{"policies keep rewriting the labels that select one another", "select on labels that no policy enforces"})
	}
}

// settle repeats while a step may have cleared another's way. Only the last round's obstacles count.
func (r *run) settle(layers []layer) {
	earlier := len(r.notes)
	r.written = r.written[:0] // what other policies wrote before is the pod's own by now, as it would be in a second admission
	for range maxRounds {
		clear(r.claims)
		r.refusals, r.blocked = nil, false
		r.notes = append(r.notes[:earlier], slices.DeleteFunc(r.notes[earlier:], func(n Note) bool { return !n.Kind.isChange() })...)
		before := r.patch.size()
		for _, l := range layers { // first, since the account brings pull secrets that others add to
			r.account(l)
		}
		for _, l := range layers {
			r.merge(l)
		}
		if !r.blocked || r.patch.size() == before {
			return
		}
	}
}

func (r *run) layers(policies []*policy.Policy) []layer {
	layers := make([]layer, 0, 2*len(policies))
	for _, p := range policies {
		sections := p.Sections(r.role)
		for _, section := range sections {
			layers = append(layers, layer{section, p, sections})
		}
	}
	return layers
}

// selection returns the policies that select the pod, as it is or with the labels that those give it.
func (r *run) selection(policies []*policy.Policy) []*policy.Policy {
	chosen := make([]bool, len(policies))
	var selected []*policy.Policy
	for labels := r.pod.Labels; ; labels = r.labelsUnder(selected) {
		before := len(selected)
		selected = selected[:0]
		for i, p := range policies {
			if chosen[i] = chosen[i] || p.SelectsPod(labels); chosen[i] {
				selected = append(selected, p)
			}
		}
		if len(selected) == before || len(selected) == len(policies) {
			return selected
		}
	}
}

func (r *run) labelsUnder(policies []*policy.Policy) map[string]string {
	pod := &corev1.Pod{ObjectMeta: r.pod.ObjectMeta}
	pod.Labels = maps.Clone(pod.Labels)
	trial := r.newRun(pod, r.namespace)
	defer trial.release()
	trial.selfMade, trial.driverCreated = r.selfMade, r.driverCreated
	for _, l := range r.layers(policies) {
		trial.labels(l)
	}
	return pod.Labels
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
