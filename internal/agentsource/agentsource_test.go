package agentsource_test

import (
	"testing"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/sparkwarden/sparkwarden/internal/agentsource"
	"github.com/sparkwarden/sparkwarden/pkg/agentpod"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
	"github.com/sparkwarden/sparkwarden/test/harness"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came true that", what)
		}
	}
}

// leastRights returns a client with no more rights than the chart gives for the agent.
func leastRights(t *testing.T, cluster *harness.Cluster) client.WithWatch {
	name := metav1.ObjectMeta{Name: "webhook"}
	must(t, cluster.Client.Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{"registry"}, Verbs: []string{"list", "watch"}},
		{APIGroups: []string{networkingv1.GroupName}, Resources: []string{"networkpolicies"}, Verbs: []string{"list", "watch"}},
		{APIGroups: []string{""}, Resources: []string{"podtemplates"}, Verbs: []string{"create"}},
	}}))
	must(t, cluster.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{ObjectMeta: name,
		RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: name.Name}}}))
	config := rest.CopyConfig(cluster.Config)
	config.Impersonate.UserName = name.Name
	api, err := client.NewWithWatch(config, client.Options{})
	must(t, err)
	return api
}

func synced(t *testing.T, api client.WithWatch, args ...string) agentpod.Source {
	var options agentsource.Options
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.AddFlags(flags)
	must(t, flags.Parse(args))
	must(t, options.Validate())
	source := agentsource.New(api, "default", options)
	if !source.Sync(t.Context()) {
		t.Fatal("no sync")
	}
	return source.Agent
}

func TestSourceFollowsTheCluster(t *testing.T) {
	cluster, err := harness.Start(func(env *envtest.Environment) {
		// Later releases cannot switch the feature off.
		env.ControlPlane.GetAPIServer().Configure().Set("emulated-version", "1.34").Set("feature-gates", "ImageVolume=false")
	})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })
	must(t, cluster.CreateNamespace(t.Context(), "etl", nil))
	agent := synced(t, leastRights(t, cluster), "--agent-image-pull-secrets=registry,forbidden", "--label-isolated-executors", "--agent-delivery=imageVolume")

	if agent.ImageVolume {
		t.Error("pods would get a volume that the API server drops")
	}
	if agent.LacksSecret("etl", "forbidden") {
		t.Error("a Secret that may not be watched counts as missing")
	}
	eventually(t, "the Secret is missing", func() bool { return agent.LacksSecret("etl", "registry") })
	must(t, cluster.Client.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "etl", Name: "registry"}}))
	eventually(t, "the Secret is there", func() bool { return !agent.LacksSecret("etl", "registry") })

	labels := map[string]string{spark.AppIDLabel: "spark-1"}
	policy := &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: "etl", Name: "load-policy", Labels: labels},
		Spec:       networkingv1.NetworkPolicySpec{PodSelector: metav1.LabelSelector{MatchLabels: labels}},
	}
	must(t, cluster.Client.Create(t.Context(), policy))
	eventually(t, "the app is isolated", func() bool { return agent.Isolated("etl", "spark-1") })
	if agent.Isolated("etl", "spark-2") || agent.Isolated("default", "spark-1") {
		t.Error("an app without a NetworkPolicy counts as isolated")
	}
	must(t, cluster.Client.Delete(t.Context(), policy))
	eventually(t, "the app is open again", func() bool { return !agent.Isolated("etl", "spark-1") })
}
