package cluster

import (
	"context"
	"encoding/json"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
)

// Stored is a policy as the cluster has it.
type Stored struct {
	Policy *policy.Policy `json:"-"`
	Status v1alpha1.PolicyStatus
}

// ListPolicies reads the cluster policies and those of a namespace, or of all if it is "". With an error it
// still returns those that it could read. It lists untyped, since one policy that our types cannot hold would fail the whole list.
func ListPolicies(ctx context.Context, api client.Reader, namespace string) (policies []Stored, err error) {
	for _, kind := range []string{v1alpha1.KindClusterSparkPolicy, v1alpha1.KindSparkPolicy} {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
		err = errors.Join(err, api.List(ctx, list, client.InNamespace(namespace)))
		for i := range list.Items {
			document, _ := list.Items[i].MarshalJSON() // it came from JSON
			stored := Stored{Policy: policy.Parse(kind, document, "")}
			err = errors.Join(err, json.Unmarshal(document, &stored))
			policies = append(policies, stored)
		}
	}
	return policies, err
}
