//go:build e2e

// Package e2e tests sparkwarden on a real node, with real Spark and a real Prometheus. Run it with `make e2e`.
//
// TestMain installs the chart once, and starts Prometheus with the shipped configuration. A test then
//
//   - takes a namespace of its own from newNamespace, and applies policies with applyPolicy (cluster_test.go),
//   - runs Spark with submit; hack/node/spark/Job.java lists what the job can do (spark_test.go),
//   - asks Prometheus with wantValue and query (prometheus_test.go),
//   - runs programs with kubectl and try (commands_test.go).
//
// A test that stays inside its namespace calls t.Parallel. One that applies a cluster-wide policy, or restarts or
// reinstalls the product, does not: Go runs such tests one by one, before all parallel ones. It must put things
// back; restoreAfter does that for the chart.
package e2e

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
)

const (
	repository = "../.."
	chart      = repository + "/deploy/chart"
	// release names the Helm release and its namespace.
	release = "sparkwarden"
	// toolsNamespace holds Prometheus and the pods that run spark-submit.
	toolsNamespace = "sparkwarden-e2e"

	imageRepository = "local.test/sparkwarden"
	imageTag        = "e2e"
	// shellImage has bash and busybox, and sleeps unless it is given a command.
	shellImage = "local.test/pause:1"
)

// jobNamespaces is the chart's value of that name. Each is one test's alone.
var jobNamespaces = []string{"spark", "spark-bare"}

// An admin's access to the cluster. $KUBECONFIG gives the same to child processes.
var (
	restConfig *rest.Config
	kube       client.WithWatch
	clientset  *kubernetes.Clientset
)

// long adds the slow cases.
var long = os.Getenv("SPARKWARDEN_LONG") != ""

func TestMain(m *testing.M) {
	if err := setUp(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
}

func setUp() error {
	if err := connect(os.Getenv("SPARKWARDEN_E2E_KUBECONFIG")); err != nil {
		return err
	}
	// A named cluster may hold an earlier run's pods, counts and images.
	own := append([]string{release, toolsNamespace}, jobNamespaces...)
	if _, err := try("", "helm", "uninstall", release, "--namespace", release, "--ignore-not-found"); err != nil {
		return err
	}
	if _, err := try("", "kubectl", "delete", "namespaces", "--selector", suiteLabel); err != nil {
		return err
	}
	for _, name := range own {
		if err := createNamespace(name, nil); err != nil {
			return err
		}
	}
	if err := errors.Join(startPrometheus(), startTools(), installChart()); err != nil {
		return fmt.Errorf("%w\n%s", err, describe(release))
	}
	_, err := try("", "kubectl", "wait", "--namespace", toolsNamespace, "--for=condition=Ready", "--timeout=3m", "pods", "--all")
	return err
}

func connect(kubeconfig string) (err error) {
	if kubeconfig == "" {
		return errors.New("this suite changes a cluster, so it never uses the current kubeconfig; run `make e2e`")
	}
	log.SetLogger(logr.Discard())
	if err = errors.Join(os.Setenv("KUBECONFIG", kubeconfig), v1alpha1.AddToScheme(scheme.Scheme)); err != nil {
		return err
	}
	if restConfig, err = clientcmd.BuildConfigFromFlags("", kubeconfig); err != nil {
		return err
	}
	restConfig.QPS = -1
	restConfig.WarningHandler = rest.NoWarnings{}
	if clientset, err = kubernetes.NewForConfig(restConfig); err != nil {
		return err
	}
	kube, err = client.NewWithWatch(restConfig, client.Options{})
	return err
}

// installChart installs or upgrades the release with the suite's values and further helm flags, and waits for it.
func installChart(flags ...string) error {
	_, err := try("", "helm", append([]string{
		"upgrade", "--install", release, chart, "--namespace", release, "--create-namespace", "--reset-values", "--wait", "--timeout=3m",
		"--set", "image.repository=" + imageRepository, "--set", "image.tag=" + imageTag,
		"--set", "jobNamespaces={" + strings.Join(jobNamespaces, ",") + "}",
	}, flags...)...)
	return err
}

// restoreAfter puts the release back as TestMain installed it when the test ends.
func restoreAfter(t *testing.T) {
	t.Cleanup(func() { must(t, installChart()) })
}
