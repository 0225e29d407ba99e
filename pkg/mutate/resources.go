package mutate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// side is the requests or the limits of a container.
type side struct {
	target
	of func(*corev1.ResourceRequirements) *corev1.ResourceList
}

var sides = [2]side{
	{target{"resources.limits", "/resources/limits", true}, func(r *corev1.ResourceRequirements) *corev1.ResourceList { return &r.Limits }},
	{target{"resources.requests", "/resources/requests", true}, func(r *corev1.ResourceRequirements) *corev1.ResourceList { return &r.Requests }},
}

func (r *run) resources(l layer) {
	if l.Resources == nil {
		return
	}
	want, have := corev1.ResourceRequirements{Requests: l.Resources.Requests, Limits: l.Resources.Limits}, &r.main.Resources
	for _, s := range sides {
		for _, name := range slices.Sorted(maps.Keys(*s.of(&want))) {
			amount := (*s.of(&want))[name]
			current, present := (*s.of(have))[name]
			find := func() *obstacle { return r.resourceObstacle(name, r.resourcesAfter(l, &want, name)) }
			if !r.decide(s.setting(l, string(name), amount.String()), stand(present && current.Equal(amount), !present), find) {
				continue
			}
			if len(have.Requests)+len(have.Limits)+len(have.Claims) == 0 {
				put(&r.patch, r.mainPath+"/resources", have, corev1.ResourceRequirements{})
			}
			putKey(&r.patch, r.pointer(s.target), s.of(have), name, amount)
		}
	}
}

// resourcesAfter gives Spark's resources once the layer has had its way with one of them. A
// request and its limit are judged together, since each may be invalid without the other.
func (r *run) resourcesAfter(l layer, want *corev1.ResourceRequirements, name corev1.ResourceName) corev1.ResourceRequirements {
	after := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for _, s := range sides {
		maps.Copy(*s.of(&after), *s.of(&r.main.Resources))
		_, present := (*s.of(&after))[name]
		at := slot{s.field, string(name)}
		podsOwn := present && !slices.Contains(r.written, at)
		if amount, wanted := (*s.of(want))[name]; wanted && r.claims[at] == nil && (l.policy.Enforces() || !podsOwn) {
			(*s.of(&after))[name] = amount
		}
	}
	if _, requested := after.Requests[name]; !requested {
		after.Requests[name] = after.Limits[name] // as Kubernetes will
	}
	return after
}

func (r *run) resourceObstacle(name corev1.ResourceName, after corev1.ResourceRequirements) *obstacle {
	const remedy = "change the job's resources, or set both the request and the limit in the policy"
	request := after.Requests[name]
	limit, limited := after.Limits[name]
	if limited && request.Cmp(limit) > 0 {
		return &obstacle{fmt.Sprintf("the request %s would be above the limit %s", &request, &limit), remedy}
	}
	if extended := strings.Contains(string(name), "/") || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix); extended && !request.Equal(limit) {
		return &obstacle{"the request and the limit of this resource must be equal", remedy}
	}
	if r.unbounded() {
		return nil
	}
	spec := r.pod.Spec
	spec.Containers = slices.Clone(spec.Containers)
	spec.Containers[slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == r.main.Name })].Resources = after
	return r.budget(name, after, &spec)
}
