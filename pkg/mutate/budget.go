package mutate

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

const budgetRemedy = "change the resources in the policy, or the namespace's bounds"

func (r *run) unbounded() bool {
	return len(r.Cluster.LimitRanges(r.namespace.Name))+len(r.quotas()) == 0 && r.pod.Spec.Resources == nil
}

// budget checks one resource of a changed container, and of the pod with it, against the namespace's
// LimitRanges and quotas. It ignores how much of a quota is in use: that changes from pod to pod.
func (r *run) budget(name corev1.ResourceName, container corev1.ResourceRequirements, spec *corev1.PodSpec) *obstacle {
	ranges, quotas := r.Cluster.LimitRanges(r.namespace.Name), r.quotas()
	pod, options := &corev1.Pod{Spec: *spec}, podresource.PodResourcesOptions{SkipPodLevelResources: true}
	pod.Spec.InitContainers, pod.Spec.Containers = defaulted(spec.InitContainers, ranges), defaulted(spec.Containers, nil)
	total := corev1.ResourceRequirements{Requests: podresource.PodRequests(pod, options), Limits: podresource.PodLimits(pod, options)}
	for _, limitRange := range ranges {
		for _, item := range limitRange.Spec.Limits {
			if item.Type == corev1.LimitTypeContainer && outside(name, container, item) || item.Type == corev1.LimitTypePod && outside(name, total, item) {
				return &obstacle{fmt.Sprintf("%s would be outside LimitRange %s", name, limitRange.Name), budgetRemedy}
			}
		}
	}
	for _, quota := range quotas {
		hard := quota.Spec.Hard
		if above(total.Requests, name, hard, name) || above(total.Requests, name, hard, "requests."+name) || above(total.Limits, name, hard, "limits."+name) {
			return &obstacle{fmt.Sprintf("%s would be above all of ResourceQuota %s", name, quota.Name), budgetRemedy}
		}
	}
	if own := spec.Resources; own != nil && (above(total.Requests, name, own.Requests, name) || above(container.Limits, name, own.Limits, name)) {
		return &obstacle{fmt.Sprintf("%s would be above the pod's own resources", name), "raise them"}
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
	request, limit := amounts.Requests[name], amounts.Limits[name]
	return bounded && float64(limit.MilliValue())*1000 > float64(ratio.MilliValue())*float64(request.MilliValue())
}

// quotas returns those that bind every ordinary pod.
func (r *run) quotas() []*corev1.ResourceQuota {
	return slices.DeleteFunc(slices.Clone(r.Cluster.Quotas(r.namespace.Name)), func(q *corev1.ResourceQuota) bool {
		return q.Spec.ScopeSelector != nil || slices.ContainsFunc(q.Spec.Scopes, func(scope corev1.ResourceQuotaScope) bool {
			return scope != corev1.ResourceQuotaScopeNotTerminating && scope != corev1.ResourceQuotaScopeNotBestEffort
		})
	})
}

// newContainerBudget checks a policy's container, with the resources that Kubernetes will fill in.
func (r *run) newContainerBudget(want *corev1.Container) *obstacle {
	if r.unbounded() {
		return nil
	}
	c, ranges := *want, r.Cluster.LimitRanges(r.namespace.Name)
	c.Resources = withDefaults(want.Resources, ranges)
	spec := r.pod.Spec
	spec.InitContainers = append(slices.DeleteFunc(slices.Clone(spec.InitContainers), func(have corev1.Container) bool { return have.Name == c.Name }), c)
	found := r.unstated(c.Resources, ranges)
	for _, name := range slices.Sorted(maps.Keys(c.Resources.Requests)) {
		if above(c.Resources.Requests, name, c.Resources.Limits, name) {
			found = cmp.Or(found, &obstacle{fmt.Sprintf("its %s request is above the LimitRange's default limit", name), budgetRemedy})
		}
		found = cmp.Or(found, r.budget(name, c.Resources, &spec))
	}
	return found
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

// unstated finds a request or limit that the namespace wants of every container.
func (r *run) unstated(have corev1.ResourceRequirements, ranges []*corev1.LimitRange) *obstacle {
	missing := func(amounts corev1.ResourceList, name corev1.ResourceName) bool {
		return amounts[name] == resource.Quantity{}
	}
	for _, quota := range r.quotas() {
		for _, key := range []string{"cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory"} {
			amounts := have.Requests
			if strings.HasPrefix(key, "limits.") {
				amounts = have.Limits
			}
			if !missing(quota.Spec.Hard, corev1.ResourceName(key)) && missing(amounts, corev1.ResourceName(key[strings.Index(key, ".")+1:])) {
				return &obstacle{"ResourceQuota " + quota.Name + " wants " + key + " on every container", budgetRemedy}
			}
		}
	}
	for _, limitRange := range ranges {
		for _, item := range limitRange.Spec.Limits {
			for _, name := range slices.Sorted(maps.Keys(item.MaxLimitRequestRatio)) {
				if item.Type == corev1.LimitTypeContainer && missing(have.Limits, name) {
					return &obstacle{fmt.Sprintf("LimitRange %s wants a %s limit on every container", limitRange.Name, name), budgetRemedy}
				}
			}
		}
	}
	return nil
}
