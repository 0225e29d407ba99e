package admission

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/goccy/go-json/jsontext"
	"github.com/goccy/go-json/v2"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

var (
	reviewType = metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"}
	jsonType   = []string{"application/json"}
)

// request is what we read of a review. The object is decoded in the same pass as the rest.
type request[T any] struct {
	UID  types.UID `json:"uid"`
	Kind struct {
		Kind string `json:"kind"`
	} `json:"kind"`
	SubResource string                `json:"subResource"`
	Namespace   string                `json:"namespace"`
	Operation   admissionv1.Operation `json:"operation"`
	DryRun      bool                  `json:"dryRun"`
	Object      *T                    `json:"object"`
	OldObject   *T                    `json:"oldObject"`
	// body is the whole review.
	body []byte
}

// failure is an HTTP error. Unlike a denial, it leaves the pod to the registration's failurePolicy.
type failure struct {
	status int
	error
}

// serve reads a review, and writes the answer or the error. It reports whether there was an answer.
func serve[T any](w http.ResponseWriter, r *http.Request, answer func(*request[T]) (admissionv1.AdmissionResponse, error)) bool {
	var response admissionv1.AdmissionResponse
	err := withBody(r, func(body []byte) error {
		asked, err := decode[T](body)
		if err != nil {
			return failure{http.StatusBadRequest, err}
		}
		response, err = answer(asked)
		response.UID = asked.UID
		return err
	})
	if err != nil {
		failed := failure{http.StatusInternalServerError, err}
		errors.As(err, &failed)
		slog.Warn("Could not answer a review", "path", r.URL.Path, "cause", err)
		http.Error(w, err.Error(), failed.status)
		return false
	}
	w.Header()["Content-Type"] = jsonType
	// A caller that hung up has timed out, and says so itself.
	_ = json.MarshalWrite(w, &admissionv1.AdmissionReview{TypeMeta: reviewType, Response: &response})
	return true
}

// decode matches keys by case, as Kubernetes does. Looking for repeated keys and bad UTF-8 would double its time, and the API server sends neither.
func decode[T any](body []byte) (*request[T], error) {
	var review struct {
		APIVersion string      `json:"apiVersion"`
		Request    *request[T] `json:"request"`
	}
	switch err := json.Unmarshal(body, &review, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); {
	case err != nil:
		return nil, fmt.Errorf("the body is not an AdmissionReview in JSON: %w", err)
	case review.APIVersion != reviewType.APIVersion:
		return nil, fmt.Errorf("the review's apiVersion is %.60q, and must be %s", review.APIVersion, reviewType.APIVersion)
	case review.Request == nil || review.Request.UID == "":
		return nil, errors.New("the review has no request.uid")
	case review.Request.Object == nil && review.Request.Operation == admissionv1.Create:
		return nil, errors.New("the review has no request.object")
	}
	review.Request.body = body
	return review.Request, nil
}
