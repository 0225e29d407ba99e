//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// suiteLabel marks the namespaces that the suite made, and so may delete.
const suiteLabel = "e2e.sparkwarden.dev/owned"

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func createNamespace(name string, labels map[string]string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{suiteLabel: "true"}}}
	maps.Copy(namespace.Labels, labels)
	return kube.Create(context.Background(), namespace)
}

// newNamespace makes a namespace outside jobNamespaces, whose account spark-sa has a driver's rights.
// It is deleted when the test ends.
func newNamespace(t *testing.T, name string, labels map[string]string) string {
	t.Helper()
	must(t, createNamespace(name, labels))
	t.Cleanup(func() { kubectl(t, "delete", "namespace", name, "--wait=false") })
	describeOnFailure(t, name)
	apply(t, name, readFile(t, "testdata/driver-account.yaml"))
	eventually(t, func() error {
		return kube.Get(t.Context(), client.ObjectKey{Namespace: name, Name: "default"}, &corev1.ServiceAccount{})
	})
	return name
}

// applyPolicy applies a SparkPolicy with a spec in YAML, and waits until it is in use.
func applyPolicy(t *testing.T, namespace, name, spec string) {
	t.Helper()
	apply(t, namespace, "apiVersion: sparkwarden.dev/v1alpha1\nkind: SparkPolicy\nmetadata: {name: "+name+"}\nspec:\n  "+
		strings.ReplaceAll(spec, "\n", "\n  "))
	kubectl(t, "wait", "--namespace", namespace, "--for=condition=Ready", "--timeout=1m", "sparkpolicy/"+name)
}

// listPods returns the pods of a namespace that have all the labels.
func listPods(t *testing.T, namespace string, labels map[string]string) []corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	must(t, kube.List(t.Context(), &pods, client.InNamespace(namespace), client.MatchingLabels(labels)))
	return pods.Items
}

// onNode runs a shell script as root, with the node's /tmp/data and /tmp/reports at those paths.
func onNode(t *testing.T, script string) string {
	t.Helper()
	return kubectl(t, "exec", "--namespace", toolsNamespace, "node-files", "--", "sh", "-ec", script)
}

func startTools() error {
	_, err := try("", "kubectl", "apply", "--namespace", toolsNamespace, "--filename", "testdata/tools.yaml")
	return err
}

func describeOnFailure(t *testing.T, namespace string) {
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(describe(namespace))
		}
	})
}

// describe returns a namespace's pods, warnings and the ends of its logs, as far as they can be had.
func describe(namespace string) string {
	var report strings.Builder
	show := func(args ...string) {
		output, err := try("", "kubectl", append(args, "--namespace", namespace)...)
		if err != nil {
			output = err.Error()
		}
		fmt.Fprintf(&report, "--- kubectl %s\n%s", strings.Join(args, " "), output)
	}
	show("get", "pods")
	show("get", "events", "--field-selector=type=Warning")
	show("logs", "--selector=!none", "--all-containers", "--prefix", "--ignore-errors", "--tail=30")
	return report.String()
}
