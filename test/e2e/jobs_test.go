//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/internal/cli/apps"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// example returns a file of examples/jobs with the test image and job in place of the official ones.
func example(t *testing.T, name, argumentList string) string {
	t.Helper()
	text := strings.NewReplacer("org.apache.spark.examples.SparkPi", "Job",
		"examples/jars/spark-examples.jar", "job.jar", "250m", "100m").Replace(readFile(t, repository+"/examples/jobs/"+name))
	text = regexp.MustCompile(`apache/spark:[\d.]+`).ReplaceAllString(text, sparkImage(newestSpark))
	before, after, _ := strings.Cut(text, `- "100"`)
	indent := before[strings.LastIndex(before, "\n"):]
	return before + strings.ReplaceAll(argumentList, "\n", indent) + after
}

func convertAndApply(t *testing.T, namespace, applications string) {
	t.Helper()
	converted, err := try(applications, "kubectl", "sparkwarden", "convert", "--filename", "-")
	must(t, err)
	apply(t, namespace, converted)
}

// succeededJob waits for a Job's end, and returns the attempt that succeeded.
func succeededJob(t *testing.T, namespace, name string) *app {
	t.Helper()
	var job batchv1.Job
	eventually(t, func() error {
		must(t, kube.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, &job))
		if len(job.Status.Conditions) == 0 {
			return fmt.Errorf("Job %s has not ended: %+v", name, job.Status)
		}
		return nil
	})
	for _, pod := range listPods(t, namespace, map[string]string{batchv1.JobNameLabel: name}) {
		if pod.Status.Phase == corev1.PodSucceeded {
			return &app{t: t, namespace: namespace, name: name, driver: pod.Name}
		}
	}
	t.Fatalf("Job %s did not succeed: %+v", name, job.Status)
	return nil
}

func TestConvertedApplicationsRunAndTheCronJobFires(t *testing.T) {
	t.Parallel()
	const namespace = "spark"
	describeOnFailure(t, namespace)
	convertAndApply(t, namespace, strings.ReplaceAll(readFile(t, "testdata/application.yaml"), "NEWEST_SPARK", newestSpark))
	patchRollup := func(spec string) {
		kubectl(t, "patch", "--namespace", namespace, "cronjob/rollup", "--patch", "spec: {"+spec+"}")
	}
	if !long {
		patchRollup(`schedule: "@every 20s"`)
	} else {
		time.Sleep(4 * time.Minute) // most of its own schedule, which counts from its creation
	}
	var fired batchv1.CronJob
	eventually(t, func() error {
		must(t, kube.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "rollup"}, &fired))
		if len(fired.Status.Active) == 0 {
			return fmt.Errorf("the CronJob has not fired: %+v", fired.Status)
		}
		return nil
	})
	patchRollup("suspend: true")

	succeededJob(t, namespace, "nightly-report").wantScraped(1)
	if files := onNode(t, "ls /tmp/reports"); files != "driver\nexecutor\n" {
		t.Errorf("both roles should have written to the volume, which holds %q", files)
	}
	rollup := succeededJob(t, namespace, fired.Status.Active[0].Name).driverPod()
	if strings.Contains(rollup.Annotations[v1alpha1.PoliciesAnnotation], "monitoring") {
		t.Errorf("one application's monitoring reached the other's pod: %v", rollup.Annotations)
	}
	eventually(t, func() error {
		kept := listPods(t, namespace, map[string]string{spark.RoleLabel: "executor"})
		if len(kept) != 1 || kept[0].Labels["version"] != newestSpark || kept[0].Status.Phase != corev1.PodSucceeded {
			return fmt.Errorf("only nightly-report's executor should be kept:\n%s", describe(namespace))
		}
		return nil
	})
	wantCounts(t, namespace, 2, 0)
}

func TestJobThatFailsTwiceShowsThreeAttempts(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "retries", nil)
	onNode(t, "mkdir -m 777 /tmp/data/attempts")
	applyPolicy(t, namespace, "attempts", monitored+`
pods:
  volumes: [{name: attempts, hostPath: {path: /tmp/data/attempts}}]
  volumeMounts: [{name: attempts, mountPath: /attempts}]`)
	apply(t, namespace, example(t, "job.yaml", "- \"0\"\n- fail=2:/attempts"))

	succeededJob(t, namespace, "pi")
	wantCounts(t, namespace, 1, 2)
	var listed struct{ Items []apps.App }
	must(t, json.Unmarshal([]byte(kubectl(t, "sparkwarden", "apps", "--namespace", namespace, "-o", "json")), &listed))
	if len(listed.Items) != 1 {
		t.Fatalf("the attempts and their executors should be one app, got %+v", listed.Items)
	}
	got := listed.Items[0]
	if got.Name != "pi" || got.Attempts != 3 || got.Status != spark.Succeeded ||
		len(got.History) != 2 || got.History[0].Status != spark.Failed || got.History[1].Status != spark.Failed {
		t.Errorf("want 3 attempts, of which the last succeeded, got %+v", got)
	}
}

func TestJobExamplesRunAndArgumentsStayText(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "examples", nil)
	applyPolicy(t, namespace, "account", "driver: {serviceAccountName: spark-sa}")
	apply(t, namespace, example(t, "cronjob.yaml", `- "0"`))
	kubectl(t, "create", "job", "by-hand", "--namespace", namespace, "--from=cronjob/nightly-pi")

	list, want := `- "0"`, []string{"--conf", "", "a; echo b"}
	for _, text := range awkwardTexts {
		want = append(want, text)
	}
	for _, text := range want {
		list += fmt.Sprintf("\n- %q", spark.Literal(text)) // as under the operator, $$ stands for $
	}
	convertAndApply(t, namespace, example(t, "application.yaml", list)+"  deps: {files: [file:///opt/spark/job.py]}\n")

	succeededJob(t, namespace, "by-hand")
	converted := succeededJob(t, namespace, "converted-pi")
	converted.wantFacts("driver", "argument", want...)
	converted.wantFacts("driver", "file", "job.py")
	converted.wantFacts("executor", "file", "job.py")
}

func TestAPIServerAcceptsEveryConvertedField(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "data", nil)
	convertAndApply(t, namespace, readFile(t, repository+"/internal/cli/convert/testdata/everything.yaml"))
	kubectl(t, "create", "job", "by-hand", "--namespace", namespace, "--from=cronjob/etl.daily", "--dry-run=server")
}

func TestEditUserRunsConvertedApplicationsWithoutTheWebhook(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "no-webhook", map[string]string{v1alpha1.NamespaceModeLabel: v1alpha1.NamespaceModeOff})
	kubectl(t, "create", "rolebinding", "editor", "--namespace", namespace, "--clusterrole=edit", "--user=editor")
	onNode(t, "mkdir -m 777 /tmp/data/converted")
	converted, err := try(strings.ReplaceAll(readFile(t, "testdata/complete-applications.yaml"), "CUSTOM_IMAGE", customImage),
		"kubectl", "sparkwarden", "convert", "--strict", "--filename", "-")
	must(t, err)
	eventually(t, func() error {
		_, err := try(converted, "kubectl", "apply", "--as=editor", "--namespace", namespace, "--filename", "-")
		return err
	})

	rows := succeededJob(t, namespace, "rows")
	if written := onNode(t, "cat /tmp/data/converted/monday/part-* | wc -l"); strings.TrimSpace(written) != "1000" {
		t.Errorf("the executor should have written 1000 rows to the volume, under the variable's value; got %s", written)
	}
	rows.wantFacts("driver", "conf", "spark.driver.port=7078", "spark.as.text=$(DAY)")
	rows.wantScraped(1)
	executors := listPods(t, namespace, map[string]string{"sparkoperator.k8s.io/app-name": "rows", "from": "template"})
	if len(executors) != 1 {
		t.Fatalf("want one executor with the template's label:\n%s", describe(namespace))
	}
	executor := &executors[0]
	if !slices.Contains(executor.Spec.Containers[0].Env, corev1.EnvVar{Name: "SPARK_USER", Value: "analyst"}) {
		t.Errorf("the executor should act as the proxy user: %v", executor.Spec.Containers[0].Env)
	}
	if owner := spark.OwnerPod(executor); owner == nil || owner.Name != rows.driver {
		t.Errorf("the executor should end with %s, but its owner is %v", rows.driver, owner)
	}
	if marks := onNode(t, "cat /tmp/data/converted/scratch/prepared"); marks != "prepared\n" {
		t.Errorf("the init container should have written to the scratch volume, got %q", marks)
	}

	succeededJob(t, namespace, "python")
	if files := onNode(t, "ls /tmp/data/converted/python"); files != "executor-1\n" {
		t.Errorf("a variable of the executor should see Spark's own, got %q", files)
	}
}

func TestJobThatTheFirstReleaseConvertedStillRuns(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "converted-before", nil)
	onNode(t, "mkdir -m 777 /tmp/data/before")
	policy, job, _ := strings.Cut(strings.ReplaceAll(readFile(t, "testdata/converted-by-0.1.yaml"), "NEWEST_SPARK", newestSpark), "---\n")
	apply(t, namespace, policy)
	kubectl(t, "wait", "--namespace", namespace, "--for=condition=Ready", "--timeout=1m", "sparkpolicy/rows-job")
	apply(t, namespace, job)

	succeededJob(t, namespace, "rows")
	if written := onNode(t, "cat /tmp/data/before/rows/part-* | wc -l"); strings.TrimSpace(written) != "1000" {
		t.Errorf("want 1000 rows on the volume, got %s", written)
	}
}
