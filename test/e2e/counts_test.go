//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// wantListed waits until `apps` gives an app this status and reason.
func wantListed(t *testing.T, namespace, name, status, reason string) {
	t.Helper()
	eventually(t, func() error {
		row, err := try("", "kubectl", "sparkwarden", "apps", "--namespace", namespace, "--no-headers", name)
		if cells := strings.Fields(row); err == nil && (cells[1] != status || cells[2] != reason) {
			err = fmt.Errorf("apps shows %q, want %s %s", row, status, reason)
		}
		return err
	})
}

func wantFailed(t *testing.T, a *app, reason string) {
	t.Helper()
	wantListed(t, a.namespace, a.driver, "Failed", reason)
	wantValue(t, fmt.Sprintf(`spark_apps_failed_total{namespace=%q, reason=%q}`, a.namespace, reason), 1)
}

// asSparkSA needs no policy, so these tests count pods that the webhook has left alone.
func asSparkSA(conf map[string]string) map[string]string {
	conf["spark.kubernetes.authenticate.driver.serviceAccountName"] = "spark-sa"
	return conf
}

func TestCountsSayWhyAnAppFailedOrWaits(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "counts-reasons", nil)
	hungry := submit(t, job{namespace: namespace, name: "hungry", args: []string{"0", "oom"}})
	noImage := submit(t, job{namespace: namespace, name: "no-image", conf: map[string]string{
		// Never, so that no registry is asked.
		"spark.kubernetes.container.image": "local.test/missing:1", "spark.kubernetes.container.image.pullPolicy": "Never",
	}})

	wantFailed(t, hungry, "oom_killed")
	wantListed(t, namespace, noImage.driver, "Pending", "image_pull")
	wantValue(t, fmt.Sprintf(`spark_apps_pending{namespace=%q, reason="image_pull"}`, namespace), 1)
	kubectl(t, "delete", "pod", "--namespace", namespace, noImage.driver)
	wantCounts(t, namespace, 0, 2)
}

func TestCountsShowAKilledApp(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "counts-killed", nil)
	killed := submit(t, job{namespace: namespace, name: "killed", args: []string{untilReleased}, conf: asSparkSA(map[string]string{})})
	killed.waitHolding()
	wantListed(t, namespace, killed.driver, "Running", "<none>")
	wantValue(t, fmt.Sprintf(`spark_executors_running{namespace=%q}`, namespace), 1)

	// The finalizer keeps the pod for `apps` after the kubelet's last delete, which rewrites deletionTimestamp.
	setFinalizers := func(list string) error {
		_, err := try("", "kubectl", "patch", "pod", "--namespace", namespace, killed.driver, "--type=merge", "--patch", `{"metadata":{"finalizers":`+list+`}}`)
		return err
	}
	must(t, setFinalizers(`["e2e.sparkwarden.dev/keep"]`))
	t.Cleanup(func() { _ = setFinalizers("null") }) // the pod is gone unless the test failed
	kubectl(t, "exec", "--namespace", toolsNamespace, startSubmitter(t, newestSpark), "--", "/opt/spark/bin/spark-submit",
		"--master", "k8s://https://kubernetes.default.svc", "--kill", namespace+":"+killed.driver)
	killed.wantPhase(corev1.PodFailed)
	wantFailed(t, killed, "killed")
	must(t, setFinalizers("null"))

	wantCounts(t, namespace, 0, 1)
	wantValue(t, fmt.Sprintf(`spark_executors_succeeded_total{namespace=%q}`, namespace), 1)
	wantValue(t, fmt.Sprintf(`sum(spark_executors_failed_total{namespace=%q})`, namespace), 0)
	if text := kubectl(t, "sparkwarden", "explain", "--namespace", namespace, killed.driver); !strings.Contains(text, "Failed (killed)") {
		t.Errorf("explain does not know the pod that is gone:\n%s", text)
	}
}

func TestCountsSeePastALingeringSidecar(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "counts-sidecar", nil)
	lingers := submit(t, job{
		namespace: namespace, name: "lingers",
		files: map[string]string{"driver.yaml": "apiVersion: v1\nkind: Pod\nspec:\n  terminationGracePeriodSeconds: 1\n" +
			"  containers: [{name: proxy, image: '" + shellImage + "'}, {name: main}]\n"},
		conf: asSparkSA(map[string]string{
			"spark.kubernetes.driver.podTemplateFile":          "/tmp/" + namespace + "/lingers/driver.yaml",
			"spark.kubernetes.driver.podTemplateContainerName": "main",
		}),
	})
	wantListed(t, namespace, lingers.driver, "Succeeded", "<none>")
	wantCounts(t, namespace, 1, 0)
	if phase := lingers.driverPod().Status.Phase; phase != corev1.PodRunning {
		t.Errorf("the pod is %s, so no sidecar lingers", phase)
	}
}

// The kubelet reports Spark's exit first, and the deadline only with the phase.
func TestCountsShowADeadline(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "counts-deadline", nil)
	apply(t, namespace, `{apiVersion: v1, kind: Pod, metadata: {name: late, labels: {spark-role: driver}},
  spec: {restartPolicy: Never, activeDeadlineSeconds: 10, terminationGracePeriodSeconds: 1, containers: [{name: spark, image: "`+shellImage+`"}]}}`)
	wantFailed(t, &app{namespace: namespace, driver: "late"}, "deadline")
}
