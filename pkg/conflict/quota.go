package conflict

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"
)

const quotaRemedy = "change the resources in the policy, or the namespace's bounds"

// Bounds are a namespace's LimitRanges and quotas.
type Bounds struct {
	Ranges []*corev1.LimitRange
	Quotas []*corev1.ResourceQuota
	// Partial is for a pod whose Spark container lacks the figures that the job will give it.
	Partial bool
}

// Resource checks a container of the pod with other figures for one resource.
func (b Bounds) Resource(pod *corev1.PodSpec, container string, name corev1.ResourceName, after corev1.ResourceRequirements) *Conflict {
	const remedy = "change the job's resources, or set both the request and the limit in the policy"
	request, requested := after.Requests[name]
	limit, limited := after.Limits[name]
	isExtended := strings.Contains(string(name), "/") || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
	if !requested && (isExtended || !b.Partial) { // Kubernetes makes the limit the request
		request, after.Requests = limit, corev1.ResourceList{name: limit}
	}
	switch {
	case limited && request.Cmp(limit) > 0:
		return &Conflict{fmt.Sprintf("the request %s would be above the limit %s", &request, &limit), remedy}
	case isExtended && !request.Equal(limit) && (limited || !b.Partial):
		return &Conflict{"the request and the limit of this resource must be equal", remedy}
	case b.isOpen(pod):
		return nil
	}
	spec := *pod
	spec.Containers = slices.Clone(spec.Containers)
	spec.Containers[slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == container })].Resources = after
	return b.check(name, after, &spec)
}

func (b Bounds) isOpen(pod *corev1.PodSpec) bool {
	return len(b.Ranges)+len(b.Quotas) == 0 && pod.Resources == nil
}

// check tries one resource of a changed container, and of the pod with it, against the namespace's
// LimitRanges and quotas. It ignores how much of a quota is in use: that changes from pod to pod.
func (b Bounds) check(name corev1.ResourceName, container corev1.ResourceRequirements, spec *corev1.PodSpec) *Conflict {
	ranges, quotas, total := b.Ranges, b.quotas(), b.total(spec)
	for _, limitRange := range ranges {
		for _, item := range limitRange.Spec.Limits {
			if b.Partial && item.Type == corev1.LimitTypePod { // Spark's own figures are still to be added
				item.Min, item.MaxLimitRequestRatio = nil, nil
			}
			if item.Type == corev1.LimitTypeContainer && outside(name, container, item) || item.Type == corev1.LimitTypePod && outside(name, total, item) {
				return &Conflict{fmt.Sprintf("%s would be outside LimitRange %s", name, limitRange.Name), quotaRemedy}
			}
		}
	}
	for _, quota := range quotas {
		hard := quota.Spec.Hard
		if above(total.Requests, name, hard, name) || above(total.Requests, name, hard, "requests."+name) || above(total.Limits, name, hard, "limits."+name) {
			return &Conflict{fmt.Sprintf("%s would be above all of ResourceQuota %s", name, quota.Name), quotaRemedy}
		}
	}
	if own := spec.Resources; own != nil && (above(total.Requests, name, own.Requests, name) || above(container.Limits, name, own.Limits, name)) {
		return &Conflict{fmt.Sprintf("%s would be above the pod's own resources", name), "raise them"}
	}
	return nil
}

func above(amounts corev1.ResourceList, name corev1.ResourceName, bounds corev1.ResourceList, boundName corev1.ResourceName) bool {
	amount, present := amounts[name]
	bound, bounded := bounds[boundName]
	return present && bounded && amount.Cmp(bound) > 0
}

func outside(name corev1.ResourceName, amounts corev1.ResourceRequirements, item corev1.LimitRangeItem) bool {
	for _, side := range []corev1.ResourceList{amounts.Requests, amounts.Limits} {
		if above(side, name, item.Max, name) || above(item.Min, name, side, name) {
			return true
		}
	}
	ratio, bounded := item.MaxLimitRequestRatio[name]
	request, requested := amounts.Requests[name]
	limit := amounts.Limits[name]
	return bounded && requested && float64(limit.MilliValue())*1000 > float64(ratio.MilliValue())*float64(request.MilliValue())
}

// quotas returns those that bind every ordinary pod.
func (b Bounds) quotas() []*corev1.ResourceQuota {
	return slices.DeleteFunc(slices.Clone(b.Quotas), func(q *corev1.ResourceQuota) bool {
		return q.Spec.ScopeSelector != nil || slices.ContainsFunc(q.Spec.Scopes, func(scope corev1.ResourceQuotaScope) bool {
			return scope != corev1.ResourceQuotaScopeNotTerminating && scope != corev1.ResourceQuotaScopeNotBestEffort
		})
	})
}

// Container checks a policy's container, with the resources that Kubernetes will fill in.
func (b Bounds) Container(pod *corev1.PodSpec, want *corev1.Container) *Conflict {
	if b.isOpen(pod) {
		return nil
	}
	c, ranges := *want, b.Ranges
	c.Resources = withDefaults(want.Resources, ranges)
	spec := *pod
	spec.InitContainers = append(slices.DeleteFunc(slices.Clone(spec.InitContainers), func(have corev1.Container) bool { return have.Name == c.Name }), c)
	found := cmp.Or(b.missingResource(c.Resources), b.lostResource(pod, &spec))
	for _, name := range slices.Sorted(maps.Keys(c.Resources.Requests)) {
		if above(c.Resources.Requests, name, c.Resources.Limits, name) {
			found = cmp.Or(found, &Conflict{fmt.Sprintf("its %s request is above the LimitRange's default limit", name), quotaRemedy})
		}
		found = cmp.Or(found, b.check(name, c.Resources, &spec))
	}
	return found
}

// lostResource finds a figure that a LimitRange wants of the whole pod, and that only a replaced container gave it.
func (b Bounds) lostResource(before, after *corev1.PodSpec) *Conflict {
	had, has := b.total(before), b.total(after)
	for _, limitRange := range b.Ranges {
		for _, item := range limitRange.Spec.Limits {
			for _, name := range slices.Sorted(maps.Keys(had.Requests)) {
				_, hadLimit := had.Limits[name]
				_, hasLimit := has.Limits[name]
				_, hasMax := item.Max[name]
				_, hasRatio := item.MaxLimitRequestRatio[name]
				least, request := item.Min[name], has.Requests[name]
				if item.Type == corev1.LimitTypePod && !b.Partial &&
					(hadLimit && !hasLimit && (hasMax || hasRatio) || !above(item.Min, name, had.Requests, name) && request.Cmp(least) < 0) {
					return &Conflict{fmt.Sprintf("without the container that it replaces, the pod lacks the %s that LimitRange %s wants", name, limitRange.Name), quotaRemedy}
				}
			}
		}
	}
	return nil
}

// total is what a pod's containers ask for together.
func (b Bounds) total(spec *corev1.PodSpec) corev1.ResourceRequirements {
	whole, options := &corev1.Pod{Spec: *spec}, podresource.PodResourcesOptions{SkipPodLevelResources: true}
	if whole.Spec.InitContainers = defaulted(spec.InitContainers, b.Ranges); !b.Partial {
		whole.Spec.Containers = defaulted(spec.Containers, nil)
	}
	return corev1.ResourceRequirements{Requests: podresource.PodRequests(whole, options), Limits: podresource.PodLimits(whole, options)}
}

// defaulted matters for what this pass has added, which Kubernetes has not seen yet.
func defaulted(containers []corev1.Container, ranges []*corev1.LimitRange) []corev1.Container {
	containers = slices.Clone(containers)
	for i := range containers {
		containers[i].Resources = withDefaults(containers[i].Resources, ranges)
	}
	return containers
}

func withDefaults(own corev1.ResourceRequirements, ranges []*corev1.LimitRange) corev1.ResourceRequirements {
	filled := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for _, limitRange := range ranges {
		for _, item := range limitRange.Spec.Limits {
			if item.Type == corev1.LimitTypeContainer {
				maps.Copy(filled.Limits, item.Default)
				maps.Copy(filled.Requests, item.DefaultRequest)
			}
		}
	}
	maps.Copy(filled.Limits, own.Limits)
	maps.Copy(filled.Requests, own.Limits)
	maps.Copy(filled.Requests, own.Requests)
	return filled
}

// missingResource finds a request or limit that the namespace wants of every container.
func (b Bounds) missingResource(have corev1.ResourceRequirements) *Conflict {
	lacks := func(amounts corev1.ResourceList, name corev1.ResourceName) bool {
		return amounts[name] == resource.Quantity{}
	}
	for _, quota := range b.quotas() {
		for _, key := range []string{"cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory"} {
			amounts := have.Requests
			if strings.HasPrefix(key, "limits.") {
				amounts = have.Limits
			}
			if !lacks(quota.Spec.Hard, corev1.ResourceName(key)) && lacks(amounts, corev1.ResourceName(key[strings.Index(key, ".")+1:])) {
				return &Conflict{"ResourceQuota " + quota.Name + " wants " + key + " on every container", quotaRemedy}
			}
		}
	}
	for _, limitRange := range b.Ranges {
		for _, item := range limitRange.Spec.Limits {
			for _, name := range slices.Sorted(maps.Keys(item.MaxLimitRequestRatio)) {
				if item.Type == corev1.LimitTypeContainer && lacks(have.Limits, name) {
					return &Conflict{fmt.Sprintf("LimitRange %s wants a %s limit on every container", limitRange.Name, name), quotaRemedy}
				}
			}
		}
	}
	return nil
}
