package admission

import (
	"context"
	"encoding/json"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/internal/cluster"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
)

type policyHandler struct{ stored *cluster.Policies }

func (h policyHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	serve(w, r, func(asked *request[json.RawMessage]) (admissionv1.AdmissionResponse, error) {
		if asked.Object == nil || asked.SubResource != "" {
			return admissionv1.AdmissionResponse{Allowed: true}, nil
		}
		p := policy.Parse(asked.Kind.Kind, *asked.Object, asked.Namespace)
		problems := h.problems(r.Context(), p, asked)
		if len(problems) == 0 {
			return admissionv1.AdmissionResponse{Allowed: true}, nil
		}
		invalid := apierrors.NewInvalid(v1alpha1.GroupVersion.WithKind(p.Kind).GroupKind(), p.Name, problems)
		return admissionv1.AdmissionResponse{Result: &invalid.ErrStatus}, nil
	})
}

func (h policyHandler) problems(ctx context.Context, p *policy.Policy, asked *request[json.RawMessage]) field.ErrorList {
	morePolicies, moreBytes := 1, p.Bytes
	if asked.OldObject != nil {
		old := policy.Parse(asked.Kind.Kind, *asked.OldObject, asked.Namespace)
		// A bad policy that is stored all the same must still be able to lose a finalizer.
		if old.Bytes == p.Bytes && equality.Semantic.DeepEqual(old.Spec, p.Spec) {
			return nil
		}
		morePolicies, moreBytes = 0, p.Bytes-old.Bytes
	}
	if p.Bytes > policy.MaxBytes {
		return p.Problems
	}
	problems := policy.Union(p.Problems, h.stored.Verify(ctx, p))
	if !h.stored.HasRoom(morePolicies, moreBytes) {
		problems = append(problems, field.Forbidden(field.NewPath("spec"), cluster.ErrTooMany.Error()))
	}
	return problems
}
