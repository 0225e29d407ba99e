package patch

import (
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
)

// Covers reports whether have holds all that want states. After a patch, Kubernetes fills in
// defaults and other webhooks add their parts, so a later pass never finds an equal object.
func Covers[T any](have, want *T) bool {
	haveFields, haveErr := runtime.DefaultUnstructuredConverter.ToUnstructured(have)
	wantFields, wantErr := runtime.DefaultUnstructuredConverter.ToUnstructured(want)
	return haveErr == nil && wantErr == nil && equality.Semantic.DeepDerivative(wantFields, haveFields)
}
