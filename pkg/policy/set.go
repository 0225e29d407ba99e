package policy

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

type label struct{ key, value string }

// Set is policies indexed by namespace, so that those of other namespaces cost a pod nothing.
type Set struct {
	namespaced map[string][]*Policy
	// byLabel holds the cluster policies that require a namespace label to have certain values.
	byLabel map[label][]*Policy
	others  []*Policy
}

// NewSet indexes policies. Their order does not matter.
func NewSet(policies []*Policy) *Set {
	s := &Set{namespaced: map[string][]*Policy{}, byLabel: map[label][]*Policy{}}
	for _, p := range policies {
		if p.Namespace != "" {
			s.namespaced[p.Namespace] = append(s.namespaced[p.Namespace], p)
			continue
		}
		required := requiredLabels(p.namespaces)
		for _, l := range required {
			s.byLabel[l] = append(s.byLabel[l], p)
		}
		if required == nil {
			s.others = append(s.others, p)
		}
	}
	return s
}

// requiredLabels returns labels of which whatever the selector matches has exactly one.
func requiredLabels(selector labels.Selector) (oneOf []label) {
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if r.Operator() == selection.In {
			for value := range r.Values() {
				oneOf = append(oneOf, label{r.Key(), value})
			}
			break
		}
	}
	return oneOf
}

// In returns the policies that cover a namespace, the winner first.
func (s *Set) In(namespace *corev1.Namespace) []*Policy {
	return slices.SortedFunc(s.covering(namespace), Compare)
}

// Covers reports whether any policy covers a namespace.
func (s *Set) Covers(namespace *corev1.Namespace) bool {
	for range s.covering(namespace) {
		return true
	}
	return false
}

func (s *Set) covering(namespace *corev1.Namespace) iter.Seq[*Policy] {
	return func(yield func(*Policy) bool) {
		stopsIn := func(candidates []*Policy) bool {
			return slices.ContainsFunc(candidates, func(p *Policy) bool { return p.Covers(namespace) && !yield(p) })
		}
		if stopsIn(s.namespaced[namespace.Name]) || stopsIn(s.others) {
			return
		}
		for key, value := range namespace.Labels {
			if stopsIn(s.byLabel[label{key, value}]) {
				return
			}
		}
	}
}

// BareNamespace is a namespace of which only the name is known.
func BareNamespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}}
}
