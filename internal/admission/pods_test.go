package admission

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/client-go/tools/events"

	"github.com/sparkwarden/sparkwarden/internal/manifest"
	"github.com/sparkwarden/sparkwarden/pkg/agentpod"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/test/recorded"
)

// plainCluster has every account and class, and no bounds. test/admission has the real thing.
type plainCluster struct{}

func (plainCluster) ServiceAccount(_, _ string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{}
}
func (plainCluster) PriorityClass(string) *schedulingv1.PriorityClass {
	return &schedulingv1.PriorityClass{}
}
func (plainCluster) RuntimeClass(string) *nodev1.RuntimeClass       { return &nodev1.RuntimeClass{} }
func (plainCluster) Executors(string, *corev1.Pod) (int, time.Time) { return 0, time.Time{} }
func (plainCluster) Pod(_, _ string) (*corev1.Pod, error)           { return recorded.Pod("4.1.2-driver"), nil }
func (plainCluster) HasClaim(_, _ string) bool                      { return true }
func (plainCluster) LimitRanges(string) []*corev1.LimitRange        { return nil }
func (plainCluster) Quotas(string) []*corev1.ResourceQuota          { return nil }
func (plainCluster) DriverCreated(string, *corev1.Pod) time.Time    { return time.Time{} }

const enforced = `{apiVersion: sparkwarden.dev/v1alpha1, kind: SparkPolicy, metadata: {name: local}, spec: {mode: Enforce, sparkConf: {spark.a: b},
  pods: {labels: {local: "yes"}, env: [{name: TZ, value: CET}], podSecurityContext: {runAsUser: 1}, resources: {requests: {cpu: 2}}}}}`

// newHandler has the policies of some files of the repository, and `enforced` in namespace "strict".
func newHandler(t testing.TB, files ...string) *podHandler {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	objects, err := manifest.Read(append(files, "-"), strings.NewReader(enforced))
	if err != nil {
		t.Fatal(err)
	}
	var policies []*policy.Policy
	for _, object := range objects {
		policies = append(policies, policy.Parse(object.Kind, object.JSON, "strict"))
	}
	set := policy.NewSet(policies)
	return &podHandler{
		agent:    &agentpod.Source{Image: "agent"},
		policies: func() *policy.Set { return set }, events: &events.FakeRecorder{}, metrics: newMetrics(prometheus.NewRegistry()),
		lookup: func(*http.Request, time.Time) lookup { return plainCluster{} },
	}
}

func (plainCluster) Namespace(name string) (*corev1.Namespace, error) {
	namespace := policy.BareNamespace(name)
	if name == "strict" {
		namespace.Labels["pod-security.kubernetes.io/enforce"] = "restricted"
	}
	return namespace, nil
}

func reviewOf(namespace string, pod []byte) []byte {
	return []byte(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"u","kind":{"kind":"Pod"},"operation":"CREATE","namespace":"` +
		namespace + `","object":` + string(pod) + `}}`)
}

func post(h http.Handler, body io.Reader) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/mutate", body))
	return recorder
}

func answer(t *testing.T, recorder *httptest.ResponseRecorder) *admissionv1.AdmissionResponse {
	t.Helper()
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(recorder.Body.Bytes(), &review); err != nil || review.Response == nil || review.Response.UID == "" {
		t.Fatalf("%d %s", recorder.Code, recorder.Body)
	}
	return review.Response
}

func applied(t *testing.T, h http.Handler, namespace string, pod []byte) string {
	t.Helper()
	patch, err := jsonpatch.DecodePatch(answer(t, post(h, bytes.NewReader(reviewOf(namespace, pod)))).Patch)
	if err == nil {
		pod, err = patch.Apply(pod)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(pod)
}

func TestTheRequestsNamespaceSelectsThePolicy(t *testing.T) {
	pod := bytes.Replace(recorded.File("pods/4.1.2-driver.json"), []byte(`"namespace"`), []byte(`"elsewhere"`), 1)
	if got := applied(t, newHandler(t), "strict", pod); !strings.Contains(got, `"local":"yes"`) {
		t.Error(got)
	}
}

func TestKeysMatchByCase(t *testing.T) {
	pod := []byte(`{"metadata":{"labels":{"app":"web"},"Labels":{"spark-role":"driver"}},"spec":{"containers":[{"name":"a"}]}}`)
	if response := answer(t, post(newHandler(t), bytes.NewReader(reviewOf("strict", pod)))); !response.Allowed || response.Patch != nil {
		t.Errorf("a stray key was read as the labels: %v", response)
	}
}

func TestFieldsThatOurTypesLackSurvive(t *testing.T) {
	pod := recorded.File("pods/4.1.2-driver.json")
	places := []string{`"labels"`, `"restartPolicy"`, `"image"`, `"containerPort"`, `"mountPath"`, `"limits"`, `"configMap"`, `"valueFrom"`}
	for _, before := range places {
		pod = bytes.Replace(pod, []byte(before), []byte(`"fromTheFuture":{"a":1},`+before), 1)
	}
	if got := applied(t, newHandler(t, "../../testdata/every-field.yaml"), "run", pod); strings.Count(got, `"fromTheFuture":{"a":1}`) != len(places) {
		t.Error(got)
	}
}

func TestBadReviewsGetAClearError(t *testing.T) {
	h := newHandler(t, "../../examples/policies/account-and-volume.yaml")
	good := string(recorded.File("reviews/driver.json"))
	for _, bad := range []struct {
		body   io.Reader
		status int
		cause  string
	}{
		{strings.NewReader(""), 400, "not an AdmissionReview in JSON"},
		{strings.NewReader(good[:2000]), 400, "unexpected"},
		{strings.NewReader(`{"apiVersion":"admission.k8s.io/v1"}`), 400, "no request.uid"},
		{strings.NewReader(strings.Replace(good, "admission.k8s.io/v1", "v2", 1)), 400, "apiVersion"},
		{bytes.NewReader(reviewOf("run", []byte("null"))), 400, "no request.object"},
		{bytes.NewReader(reviewOf("run", []byte(`{"spec":{"containers":7}}`))), 400, "containers"},
		{bytes.NewReader(reviewOf("", recorded.File("pods/4.1.2-driver.json"))), 400, "no request.namespace"},
		{strings.NewReader(good + strings.Repeat(" ", maxReviewBytes)), 413, "16 MiB"},
		{io.MultiReader(strings.NewReader(good + strings.Repeat(" ", maxReviewBytes))), 413, "16 MiB"}, // no Content-Length
		{bytes.NewReader(reviewOf("run", []byte(`{"spec":{"containers":[`+strings.Repeat("null,", maxSpecItems)+`{}]}}`))), 413, "list items"},
	} {
		if got := post(h, bad.body); got.Code != bad.status || !strings.Contains(got.Body.String(), bad.cause) {
			t.Errorf("want %d %q, got %d %s", bad.status, bad.cause, got.Code, got.Body)
		}
	}
	if response := answer(t, post(h, strings.NewReader(good+strings.Repeat(" ", 2*smallBytes)))); response.Patch == nil {
		t.Error("a large review got no patch")
	}
	if response := answer(t, post(h, bytes.NewReader(reviewOf("run", []byte(`{"metadata":{"labels":{"app":"web"}}}`))))); !response.Allowed || response.Patch != nil {
		t.Errorf("a pod that is not Spark's: %v", response)
	}
	for labels, want := range map[[2]string]float64{{"none", failed}: 9, {"driver", failed}: 1, {"driver", patched}: 1, {"none", unchanged}: 1} {
		if got := testutil.ToFloat64(h.metrics.admissions.WithLabelValues(labels[:]...)); got != want {
			t.Errorf("%v: counted %v, want %v", labels, got, want)
		}
	}
}

func FuzzReview(f *testing.F) {
	h := newHandler(f, "../../testdata/every-field.yaml", "../../examples/policies")
	f.Add(recorded.File("reviews/driver.json"))
	for _, namespace := range []string{"run", "strict"} {
		f.Add(reviewOf(namespace, []byte(`{"metadata":{"labels":{"spark-role":"driver"}},"spec":{"containers":[{"name":"a","command":["spark-submit","--conf"]}]}}`)))
		for _, name := range []string{"2.4.5-executor", "4.1.2-template-sidecar-driver"} {
			compact, _ := json.Marshal(recorded.Pod(name))
			f.Add(reviewOf(namespace, compact))
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		recorder := post(h, bytes.NewReader(body))
		if recorder.Code >= http.StatusInternalServerError {
			t.Fatalf("%d %s", recorder.Code, recorder.Body)
		}
		if recorder.Code != http.StatusOK {
			return
		}
		if patch := answer(t, recorder).Patch; patch != nil {
			if _, err := jsonpatch.DecodePatch(patch); err != nil {
				t.Fatalf("%v: %s", err, patch)
			}
		}
	})
}

// BenchmarkReview is for profiles. The published figures come from `make bench`.
func BenchmarkReview(b *testing.B) {
	for _, file := range []string{"examples/policies/account-and-volume.yaml", "testdata/every-field.yaml"} {
		h := newHandler(b, "../../"+file)
		for _, role := range []string{"executor", "driver"} {
			body := recorded.File("reviews/" + role + ".json")
			b.Run(role+"/"+file[strings.LastIndex(file, "/")+1:], func(b *testing.B) {
				b.ReportAllocs()
				request, reader := httptest.NewRequest(http.MethodPost, "/mutate", nil), bytes.NewReader(nil)
				request.Body, request.ContentLength = io.NopCloser(reader), int64(len(body))
				for b.Loop() {
					reader.Reset(body)
					h.ServeHTTP(&httptest.ResponseRecorder{}, request)
				}
			})
		}
	}
}
