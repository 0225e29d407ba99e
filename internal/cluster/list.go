package cluster

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
)

// ListPolicies reads the cluster policies and those of a namespace, or of all if it is "". With an
// error it still returns those that it could read.
func ListPolicies(ctx context.Context, api client.Reader, namespace string) (policies []*policy.Policy, err error) {
	for _, kind := range []string{v1alpha1.KindClusterSparkPolicy, v1alpha1.KindSparkPolicy} {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
		if listErr := api.List(ctx, list, client.InNamespace(namespace)); listErr != nil {
			err = listErr
		}
		for i := range list.Items {
			document, _ := list.Items[i].MarshalJSON() // it came from JSON
			policies = append(policies, policy.Parse(kind, document, ""))
		}
	}
	return policies, err
}
