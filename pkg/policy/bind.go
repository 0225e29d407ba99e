package policy

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/sparkwarden/sparkwarden/pkg/patch"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// BindContext gives a policy's container the security context that cluster policies above it enforce.
// It returns one of those that changed it, or "".
func BindContext(c *corev1.Container, role spark.Role, above []*Policy) (by string) {
	for _, higher := range slices.Backward(above) {
		if !higher.Enforces() || higher.Namespace != "" {
			continue
		}
		before := c.SecurityContext
		after := ptr.Deref(before, corev1.SecurityContext{})
		for _, fields := range slices.Backward(higher.Sections(role)) {
			for name, want := range patch.Fields(fields.PodSecurityContext) {
				if own := patch.Field(&after, name); !patch.IsBlank(own) {
					own.Set(want)
				}
			}
			for name, want := range patch.Fields(fields.SecurityContext) {
				patch.Field(&after, name).Set(want)
			}
		}
		if !patch.Equal(&after, cmp.Or(before, &corev1.SecurityContext{})) {
			c.SecurityContext, by = &after, higher.ID
		}
	}
	return by
}
