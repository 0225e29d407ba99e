package admission

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http/httptest"
	"slices"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/sparkwarden/sparkwarden/test/recorded"
)

// meshLike puts a proxy first, adds a variable to every container, and sets one that our policy enforces.
func meshLike(_ context.Context, request admission.Request) admission.Response {
	var pod corev1.Pod
	if err := json.Unmarshal(request.Object.Raw, &pod); err != nil {
		return admission.Errored(400, err)
	}
	pod.Spec.Containers = slices.Insert(pod.Spec.Containers, 0, corev1.Container{Name: "proxy", Image: "proxy"})
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			containers[i].Env = append(containers[i].Env, corev1.EnvVar{Name: "MESH", Value: "on"}, corev1.EnvVar{Name: "TZ", Value: "theirs"})
		}
	}
	changed, _ := json.Marshal(pod)
	return admission.PatchResponseFromRaw(request.Object.Raw, changed)
}

func TestWithAnotherWebhookBeforeOrAfter(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(meshLike)})
	t.Cleanup(server.Close)
	for _, name := range []string{"a-before", "z-after"} { // webhooks run in the order of their names
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			namespace := newNamespace(t, "mesh", name)
			register(t, name, server)
			applyFile(t, namespace, platform)
			apply(t, namespace, "zone", "mode: Enforce, pods: {env: [{name: TZ, value: UTC}], sidecars: [{name: logs, image: logs}]}")
			notebook := &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Name: "job", Namespace: namespace, Labels: map[string]string{"spark-role": "driver"}},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "job", Image: "spark", Command: []string{"/opt/spark/bin/spark-submit"}}}},
			}
			for _, submitted := range []*corev1.Pod{recorded.Submitted("4.1.2-driver", namespace), recorded.Submitted("2.4.5-executor", namespace), notebook} {
				var pod *corev1.Pod
				eventually(t, func() error {
					if pod = mustAdmit(t, submitted); len(pod.Spec.Containers) != 2 {
						return errors.New("the other webhook is not in effect yet")
					}
					return nil
				})
				wantRightBesideMesh(t, pod)
			}
		})
	}
}

func wantRightBesideMesh(t *testing.T, pod *corev1.Pod) {
	t.Helper()
	proxy, own := pod.Spec.Containers[0], pod.Spec.Containers[1]
	inForce := map[string]string{}
	for _, v := range own.Env {
		inForce[v.Name] = v.Value
	}
	if inForce["TZ"] != "UTC" || inForce["MESH"] != "on" || len(pod.Spec.InitContainers) != 2 || len(proxy.Ports) != 0 || len(proxy.VolumeMounts) != 1 {
		t.Errorf("wrong pod:\n%s", text(pod.Spec))
	}
	wantContains(t, text(own), "mountPath: /tmp/data", "name: jmx-exporter")
	wantContains(t, notes(pod), "overrode the pod with env[TZ]")
}

func register(t *testing.T, name string, server *httptest.Server) {
	must(t, cluster.Client.Create(ctx, &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name: "mesh.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"mesh": name}},
			ClientConfig: admissionv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
		}},
	}))
}
