package admission

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"sync"

	fastjson "github.com/goccy/go-json"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// maxReviewBytes is well above the 1.5 MiB that etcd stores of an object.
	maxReviewBytes = 4 << 20
	// maxValues bounds what a review decodes to: each "{}" in a list may become a container of 400 bytes.
	maxValues = 50_000
	// Reviews above either of these take turns, which bounds memory and never holds up an ordinary pod.
	smallBytes, smallValues = 120 << 10, 4000
)

var (
	// A client that stalls holds up only a turn at reading.
	readingTurns, decidingTurns = make(turns, 8), make(turns, 1)

	buffers    = sync.Pool{New: func() any { return &bytes.Buffer{} }}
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
}

// failure is an HTTP error. Unlike a denial, it leaves the pod to the registration's failurePolicy.
type failure struct {
	status int
	error
}

var errTooLarge = failure{http.StatusRequestEntityTooLarge, fmt.Errorf("the review is above the limit of %d MiB or %d JSON values", maxReviewBytes>>20, maxValues)}

// serve reads a review, and writes the answer or the error. It reports whether there was an answer.
func serve[T any](w http.ResponseWriter, r *http.Request, answer func(*request[T]) (admissionv1.AdmissionResponse, error)) bool {
	buffer := buffers.Get().(*bytes.Buffer)
	defer recycle(buffer)
	err := withBody(r, buffer, func() error {
		asked, err := decode[T](buffer.Bytes())
		if err != nil {
			return failure{http.StatusBadRequest, err}
		}
		response, err := answer(asked)
		if err != nil {
			return err
		}
		response.UID = asked.UID
		buffer.Reset()
		return json.NewEncoder(buffer).Encode(&admissionv1.AdmissionReview{TypeMeta: reviewType, Response: &response})
	})
	if err != nil {
		failed := failure{http.StatusInternalServerError, err}
		errors.As(err, &failed)
		slog.Warn("Could not answer a review", "path", r.URL.Path, "cause", err)
		http.Error(w, err.Error(), failed.status)
		return false
	}
	w.Header()["Content-Type"] = jsonType
	w.Header()["Content-Length"] = []string{strconv.Itoa(buffer.Len())}
	_, _ = w.Write(buffer.Bytes()) // a caller that hung up has timed out, and says so itself
	return true
}

func recycle(buffer *bytes.Buffer) {
	if buffer.Cap() < 2*smallBytes {
		buffer.Reset()
		buffers.Put(buffer)
	}
}

// withBody reads the body into the buffer, and then calls use.
func withBody(r *http.Request, buffer *bytes.Buffer, use func() error) error {
	if r.Method != http.MethodPost {
		return failure{http.StatusMethodNotAllowed, errors.New("send an AdmissionReview with POST")}
	}
	if r.ContentLength > maxReviewBytes {
		return errTooLarge
	}
	read := func(limit int64) error {
		if _, err := buffer.ReadFrom(io.LimitReader(r.Body, limit)); err != nil {
			return failure{http.StatusBadRequest, fmt.Errorf("reading the review: %w", err)}
		}
		return nil
	}
	if err := read(smallBytes); err != nil {
		return err
	}
	if buffer.Len() < smallBytes && values(buffer) <= smallValues {
		return use()
	}
	return readingTurns.take(r.Context(), func() error {
		if err := read(maxReviewBytes + 1 - int64(buffer.Len())); err != nil {
			return err
		}
		if buffer.Len() > maxReviewBytes || values(buffer) > maxValues {
			return errTooLarge
		}
		return decidingTurns.take(r.Context(), use)
	})
}

// turns lets as many callers work at once as it has room for.
type turns chan struct{}

func (t turns) take(ctx context.Context, work func() error) error {
	select {
	case t <- struct{}{}:
		defer func() { <-t }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// values counts commas, which is close enough, and a hundred times quicker than decoding.
func values(body *bytes.Buffer) int { return bytes.Count(body.Bytes(), []byte(",")) }

func decode[T any](body []byte) (*request[T], error) {
	var review struct {
		APIVersion string      `json:"apiVersion"`
		Request    *request[T] `json:"request"`
	}
	switch err := fastjson.Unmarshal(body, &review); {
	case err != nil:
		return nil, fmt.Errorf("the body is not an AdmissionReview in JSON: %w", err)
	case review.APIVersion != reviewType.APIVersion:
		return nil, fmt.Errorf("the review's apiVersion is %.60q, and must be %s", review.APIVersion, reviewType.APIVersion)
	case review.Request == nil || review.Request.UID == "":
		return nil, errors.New("the review has no request.uid")
	case review.Request.Object == nil && review.Request.Operation == admissionv1.Create:
		return nil, errors.New("the review has no request.object")
	}
	return review.Request, nil
}
