package limits

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// LowestMaximum returns the policy that allows the fewest executors, or nil.
func LowestMaximum(policies []*policy.Policy) (lowest *policy.Policy) {
	for _, one := range policies {
		if most := one.Spec.Limits.MaxExecutors; most != nil && (lowest == nil || *most < *lowest.Spec.Limits.MaxExecutors) {
			lowest = one
		}
	}
	return lowest
}

// Image checks one container of an admitted pod against a policy's limit. That holds for Spark's container,
// the job's others, and those that a team's policy adds under the cluster's limit.
func Image(by *policy.Policy, c *corev1.Container, isMain bool, submitted *corev1.Pod, applied []*policy.Policy) []Breach {
	l, role := by.Spec.Limits, spark.RoleOf(submitted.Labels)
	if AllowsImage(l, c.Image) {
		return nil
	}
	isIt := func(given corev1.Container) bool { return given.Name == c.Name && given.Image == c.Image }
	from := slices.IndexFunc(applied, func(other *policy.Policy) bool {
		return slices.ContainsFunc(other.Sections(role), func(f *v1alpha1.RoleFields) bool {
			return slices.ContainsFunc(f.InitContainers, isIt) || slices.ContainsFunc(f.Sidecars, isIt)
		})
	})
	switch {
	case isMain:
		return []Breach{foreignImage(l, c.Image, "its "+string(role), spark.ImageKey+" or "+spark.RoleImageKey.For(role))}
	case from >= 0 && applied[from].Namespace != "" && by.Namespace == "":
		return []Breach{foreignImage(l, c.Image, "container "+c.Name, applied[from].String())}
	case from < 0 && cameWithJob(submitted, c.Name):
		return []Breach{foreignImage(l, c.Image, "container "+c.Name, "the job's pod template")}
	}
	return nil
}
