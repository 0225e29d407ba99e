// Package install tests the real webhook as the shipped manifests install it, on a real API server.
// A cluster has one registration, so the tests run one after another.
package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/sparkwarden/sparkwarden/test/harness"
	"github.com/sparkwarden/sparkwarden/test/recorded"
)

const (
	home     = "sparkwarden"
	jobs     = "jobs"
	patience = time.Minute
)

var (
	cluster *harness.Cluster
	ctx     = context.Background()
	long    = os.Getenv("SPARKWARDEN_LONG") == "1"
)

func TestMain(m *testing.M) {
	var err error
	if cluster, err = harness.Start(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}

	m.Run()
	if err := cluster.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	must(t, harness.Eventually(patience, check))
}

// objects parses YAML documents.
func objects(t *testing.T, text string) []*unstructured.Unstructured {
	t.Helper()
	var parsed []*unstructured.Unstructured
	for document := range strings.SplitSeq(text, "\n---\n") {
		object := &unstructured.Unstructured{}
		must(t, yaml.UnmarshalStrict([]byte(document), &object.Object))
		if len(object.Object) > 0 {
			parsed = append(parsed, object)
		}
	}
	return parsed
}

func shipped(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(harness.Path("deploy", file))
	must(t, err)
	return string(text)
}

// apply stores YAML documents until the test ends.
func apply(t *testing.T, text string) {
	t.Helper()
	for _, object := range objects(t, text) {
		must(t, cluster.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object),
			client.FieldOwner("test"), client.ForceOwnership))
		t.Cleanup(func() { remove(t, object) })
	}
}

func remove(t *testing.T, object client.Object) {
	t.Helper()
	must(t, client.IgnoreNotFound(cluster.Client.Delete(ctx, object, client.GracePeriodSeconds(0))))
}

func patch(t *testing.T, object client.Object, body string) {
	t.Helper()
	kind := types.MergePatchType
	if strings.HasPrefix(body, "[") {
		kind = types.JSONPatchType
	}
	must(t, cluster.Client.Patch(ctx, object, client.RawPatch(kind, []byte(body))))
}

func setStatus(t *testing.T, object client.Object, status string) {
	t.Helper()
	must(t, cluster.Client.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"status": `+status+`}`))))
}

func create(t *testing.T, object client.Object) {
	t.Helper()
	must(t, cluster.Client.Create(ctx, object))
	t.Cleanup(func() { remove(t, object) })
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// kubeconfigOf lets a program run with no rights but those that the manifests give its account.
func kubeconfigOf(t *testing.T, namespace, account string) string {
	t.Helper()
	token, err := cluster.Clientset.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	must(t, err)
	config, err := clientcmd.LoadFromFile(cluster.Kubeconfig)
	must(t, err)
	for user := range config.AuthInfos {
		config.AuthInfos[user] = &clientcmdapi.AuthInfo{Token: token.Status.Token}
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, clientcmd.WriteToFile(*config, path))
	return path
}

// sparkPod is a recorded pod that can be created again and again.
func sparkPod(name, namespace string) *corev1.Pod {
	pod := recorded.Pod(name)
	pod.ObjectMeta = metav1.ObjectMeta{GenerateName: "job-", Namespace: namespace, Labels: pod.Labels}
	return pod
}

// admit sends an executor through the API server's whole chain, and wants it back with the policy's label.
func admit() error {
	pod := sparkPod("4.1.2-executor", jobs)
	if err := cluster.Client.Create(ctx, pod, client.DryRunAll); err != nil {
		return fmt.Errorf("refused: %w", err)
	}
	if pod.Labels["team"] != "data" {
		return fmt.Errorf("unmutated: the labels are %v", pod.Labels)
	}
	return nil
}
