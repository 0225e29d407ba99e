package admission

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"

	"github.com/sparkwarden/sparkwarden/pkg/agentpod"
	"github.com/sparkwarden/sparkwarden/pkg/mutate"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// maxWarnings is about what fits in the 4 KiB that the API server passes on.
const maxWarnings = 25

var jsonPatch = new(admissionv1.PatchTypeJSONPatch)

// reviewedPod leaves out managedFields, which are two fifths of a review, and the status.
type reviewedPod struct {
	Metadata struct {
		Name            string                  `json:"name"`
		GenerateName    string                  `json:"generateName"`
		Labels          map[string]string       `json:"labels"`
		Annotations     map[string]string       `json:"annotations"`
		OwnerReferences []metav1.OwnerReference `json:"ownerReferences"`
	} `json:"metadata"`
	Spec corev1.PodSpec `json:"spec"`
}

// lookup is the cluster as one review sees it.
type lookup interface {
	mutate.Cluster
	Namespace(name string) (*corev1.Namespace, error)
	Pod(namespace, name string) (*corev1.Pod, error)
}

type podHandler struct {
	agent    *agentpod.Source
	policies func() *policy.Set
	lookup   func(r *http.Request, start time.Time) lookup
	events   events.EventRecorder
	metrics  *podMetrics
}

func (h *podHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start, role, outcome := time.Now(), spark.Role(""), failed
	defer func() { h.metrics.observe(role, outcome, time.Since(start)) }() // a panic counts too
	var response admissionv1.AdmissionResponse
	answered := serve(w, r, func(asked *request[reviewedPod]) (_ admissionv1.AdmissionResponse, err error) {
		if asked.Operation == admissionv1.Create && asked.Kind.Kind == "Pod" && asked.SubResource == "" {
			role = spark.RoleOf(asked.Object.Metadata.Labels)
		}
		response = admissionv1.AdmissionResponse{Allowed: true}
		if role != "" {
			response, err = h.admit(asked, h.lookup(r, start))
		}
		return response, err
	})
	if answered {
		outcome = outcomeOf(&response)
	}
}

// scope returns what a review in a namespace is judged by.
func (h *podHandler) scope(cluster lookup, name string) (*corev1.Namespace, *policy.Set, error) {
	policies := h.policies()
	if policies == nil {
		return nil, nil, failure{http.StatusServiceUnavailable, errNotLoaded}
	}
	if name == "" {
		return nil, nil, failure{http.StatusBadRequest, errors.New("the review has no request.namespace")}
	}
	namespace, err := cluster.Namespace(name)
	return namespace, policies, err
}

func (h *podHandler) admit(asked *request[reviewedPod], cluster lookup) (admissionv1.AdmissionResponse, error) {
	namespace, policies, err := h.scope(cluster, asked.Namespace)
	if err != nil {
		return admissionv1.AdmissionResponse{}, err
	}
	meta := &asked.Object.Metadata
	pod := &corev1.Pod{Spec: asked.Object.Spec, ObjectMeta: metav1.ObjectMeta{
		Name: cmp.Or(meta.Name, strings.TrimSuffix(meta.GenerateName, "-")), GenerateName: meta.GenerateName, Namespace: asked.Namespace,
		Labels: meta.Labels, Annotations: meta.Annotations, OwnerReferences: meta.OwnerReferences,
	}}
	if len(pod.Spec.Containers)+len(pod.Spec.InitContainers) > 1 && slices.ContainsFunc(policies.In(namespace), limitsImages) {
		if pod.ManagedFields, err = managedFields(asked.body); err != nil {
			return admissionv1.AdmissionResponse{}, failure{http.StatusBadRequest, err}
		}
	}
	mutator := mutate.Mutator{Cluster: cluster, Agent: *h.agent}
	return h.answer(pod, mutator.Mutate(pod, namespace, policies), asked.DryRun), nil
}

func limitsImages(p *policy.Policy) bool {
	return p.Spec.Limits != nil && len(p.Spec.Limits.Images) > 0
}

// managedFields tell the job's own containers from those of other webhooks.
func managedFields(body []byte) ([]metav1.ManagedFieldsEntry, error) {
	asked, err := decode[metav1.PartialObjectMetadata](body)
	if err != nil {
		return nil, err
	}
	return asked.Object.ManagedFields, nil
}

func (h *podHandler) answer(pod *corev1.Pod, result mutate.Result, dryRun bool) admissionv1.AdmissionResponse {
	if len(result.Refusals) > 0 {
		return h.refuse(pod, result.Refusals, dryRun)
	}
	h.metrics.count(result.Notes)
	warnings := mutate.Lines(result.Notes)
	response := admissionv1.AdmissionResponse{Allowed: true, Warnings: warnings[:min(len(warnings), maxWarnings)]}
	if result.Patch != nil {
		response.Patch, response.PatchType = result.Patch.JSON(), jsonPatch
	}
	return response
}

func (h *podHandler) refuse(pod *corev1.Pod, refusals []mutate.Note, dryRun bool) admissionv1.AdmissionResponse {
	message := strings.Join(mutate.Lines(refusals), ". ")
	h.metrics.count(refusals)
	slog.Warn("Refused a pod", "namespace", pod.Namespace, "pod", pod.Name, "dryRun", dryRun, "cause", message)
	if !dryRun {
		// A refused executor never exists, so its user looks at the driver.
		about := &corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}
		text := message
		if driver := spark.OwnerPod(pod); driver != nil {
			about.Name, about.UID = driver.Name, driver.UID
		} else if spark.RoleOf(pod.Labels) == spark.Executor {
			text = "App " + pod.Labels[spark.AppIDLabel] + ": " + message
		}
		const maxEventBytes = 1024
		h.events.Eventf(about, nil, corev1.EventTypeWarning, "PodRefused", "Admit", "%s", strings.ToValidUTF8(text[:min(len(text), maxEventBytes)], ""))
	}
	return admissionv1.AdmissionResponse{Result: &metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: message,
	}}
}
