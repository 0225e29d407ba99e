package policy

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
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
		if r.Operator() == selection.Equals || r.Operator() == selection.In {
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
	if namespace.Labels[v1alpha1.NamespaceModeLabel] == v1alpha1.NamespaceModeOff || namespace.Name == "kube-system" {
		return nil
	}
	found := slices.Concat(s.namespaced[namespace.Name], s.others)
	for key, value := range namespace.Labels {
		found = append(found, s.byLabel[label{key, value}]...)
	}
	found = slices.DeleteFunc(found, func(p *Policy) bool { return !p.namespaces.Matches(labels.Set(namespace.Labels)) })
	slices.SortFunc(found, Compare)
	return found
}
