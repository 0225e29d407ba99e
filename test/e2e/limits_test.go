//go:build e2e

package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
)

var limitVersions = []string{"3.5.5", newestSpark}

// onboarded makes a namespace that has only what `onboard` gives.
func onboarded(t *testing.T, name string) string {
	t.Helper()
	name = strings.ReplaceAll(name, ".", "-")
	must(t, createNamespace(name, nil))
	t.Cleanup(func() { kubectl(t, "delete", "namespace", name, "--wait=false") })
	describeOnFailure(t, name)
	kubectl(t, "sparkwarden", "onboard", name)
	kubectl(t, "wait", "--namespace", name, "--for=condition=Ready", "--timeout=2m", "sparkpolicies", "--all")
	return name
}

// applyClusterPolicy narrows a ClusterSparkPolicy in block style to one namespace, so that tests can run side by side.
func applyClusterPolicy(t *testing.T, namespace, policy string) {
	t.Helper()
	policy = regexp.MustCompile(`(?m)^metadata: .*`).ReplaceAllString(policy, "metadata: {name: "+namespace+"}")
	apply(t, namespace, strings.Replace(policy, "\nspec:\n", "\nspec:\n  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "+namespace+"}}\n", 1))
	t.Cleanup(func() { kubectl(t, "delete", "clustersparkpolicy", namespace) })
	kubectl(t, "wait", "--for=condition=Ready", "--timeout=2m", "clustersparkpolicy/"+namespace)
}

// wantRefused runs spark-submit, which must exit with 1, print the cause and leave no pod.
func wantRefused(t *testing.T, j job, cause string) (printed string) {
	t.Helper()
	submitter := startSubmitter(t, cmp.Or(j.version, newestSpark))
	_, err := try("", "kubectl", append([]string{"exec", "--namespace", toolsNamespace, submitter, "--"}, j.command()...)...)
	_, printed, _ = strings.Cut(fmt.Sprint(err), "\n") // the first line is the command
	if exit, _ := errors.AsType[*exec.ExitError](err); exit == nil || exit.ExitCode() != 1 || !strings.Contains(printed, cause) {
		t.Errorf("want exit status 1 and %q, got %v", cause, err)
	}
	eventually(t, func() error {
		if pods := listPods(t, j.namespace, map[string]string{appLabel: j.name}); len(pods) > 0 {
			return fmt.Errorf("%s is left", pods[0].Name)
		}
		return nil
	})
	return printed
}

func TestABaselineServesANewTeamAndATighterLimitEndsNoApp(t *testing.T) {
	t.Parallel()
	for _, version := range limitVersions {
		t.Run(version, func(t *testing.T) {
			namespace := onboarded(t, "baseline-"+version)
			applyClusterPolicy(t, namespace, readFile(t, repository+"/testdata/baseline.yaml"))
			kubectl(t, "sparkwarden", "doctor", "--namespace", namespace)
			// Spark would delete the shuffle's files whenever the driver's JVM collects garbage.
			keepShuffle := map[string]string{"spark.cleaner.referenceTracking": "false"}
			a := submit(t, job{namespace: namespace, name: "bare", version: version, args: []string{untilReleased}, conf: keepShuffle})
			a.waitHolding()
			first := a.executors()[0]
			for role, pod := range map[string]*corev1.Pod{"driver": a.driverPod(), "executor": &first} {
				a.wantFacts(role, "option", "-Dbaseline.greeting=two words")
				if !strings.Contains(a.log(pod), "\nbaseline INFO ") || pod.Spec.Containers[0].Resources.Limits.Memory().String() != "1120Mi" {
					t.Errorf("the %s lacks the pattern, or a limit of 125%%:\n%v\n%s", role, pod.Spec.Containers[0].Resources, a.log(pod))
				}
			}
			onNode(t, "ls /tmp/data/scratch/blockmgr-*/*/shuffle_*")

			applyPolicy(t, namespace, "tighter", "limits: {maxExecutors: 1, executor: {memory: 512Mi}, images: [none]}")
			kubectl(t, "delete", "pod", "--namespace", namespace, first.Name, "--grace-period=1")
			eventually(t, func() error {
				for _, pod := range a.executors() {
					if pod.Name != first.Name && pod.Status.Phase == corev1.PodRunning && strings.Contains(pod.Annotations[v1alpha1.NotesAnnotation], "the app is older") {
						return nil
					}
				}
				return errors.New("no executor has taken the place of the first")
			})
			a.finish()
		})
	}
}

func TestASubmitOverALimitFailsAndLeavesNoPod(t *testing.T) {
	t.Parallel()
	const password = "correct-horse"
	namespace := onboarded(t, "capped")
	applyClusterPolicy(t, namespace, readFile(t, repository+"/testdata/baseline.yaml"))
	var shown string
	for _, version := range limitVersions {
		for i, over := range []struct{ key, value, cause string }{
			{"spark.executor.instances", "500", "limits.maxExecutors=3: it asks for 500 executors; lower spark.executor.instances"},
			{"spark.executor.memory", "200g", "limits.executor.memory=4Gi: its executor requests 220Gi of memory, overhead included; lower spark.executor.memory"},
			{"spark.kubernetes.executor.container.image", "foreign.test/spark:1", "limits.images=local.test/*: its executor has the image"},
		} {
			conf := map[string]string{over.key: over.value, "spark.hadoop.fs.s3a.secret.key": password}
			shown += wantRefused(t, job{namespace: namespace, name: fmt.Sprint("over-", version[:1], i), version: version, conf: conf}, over.cause)
		}
	}
	shown += kubectl(t, "get", "events", "--namespace", namespace, "--output=yaml") + kubectl(t, "logs", "--namespace", release, "--selector=!none", "--tail=-1")
	if strings.Contains(shown, password) {
		t.Errorf("the password shows:\n%s", shown)
	}
}

// mostExecutors polls until done, and returns the most executors that there were at once.
func mostExecutors(t *testing.T, namespace string, done func() bool) (most int) {
	t.Helper()
	eventually(t, func() error {
		finished := done()
		live := slices.DeleteFunc(listPods(t, namespace, map[string]string{"spark-role": "executor"}), func(pod corev1.Pod) bool { return ended(&pod) || pod.DeletionTimestamp != nil })
		if most = max(most, len(live)); !finished {
			return errors.New("the job is still at work")
		}
		return nil
	})
	return most
}

// backlog keeps many tasks waiting, so that dynamic allocation asks for all the executors that it may.
const backlog = `import time, pyspark
with pyspark.SparkContext() as spark:
    spark.parallelize(range(12), 12).foreach(lambda _: time.sleep(0.5))`

func TestDynamicAllocationStopsAtTheLimit(t *testing.T) {
	t.Parallel()
	for _, version := range limitVersions {
		t.Run(version, func(t *testing.T) {
			namespace := onboarded(t, "dynamic-"+version)
			applyPolicy(t, namespace, "cap", "limits: {maxExecutors: 2}")
			a := submit(t, job{namespace: namespace, name: "grow", version: version, file: "local:///opt/spark/conf/backlog.py", files: map[string]string{"backlog.py": backlog}, conf: map[string]string{
				"spark.dynamicAllocation.enabled": "true", "spark.dynamicAllocation.shuffleTracking.enabled": "true",
			}})
			most := mostExecutors(t, namespace, func() bool { return ended(a.driverPod()) })
			a.wantPhase(corev1.PodSucceeded)
			if refusals := kubectl(t, "get", "events", "--namespace", namespace, "--field-selector=reason=PodRefused"); most != 2 || refusals != "" {
				t.Errorf("it had up to %d executors, want 2 and no refusal:\n%s", most, refusals)
			}
		})
	}
}

// The job's pod has no label, and its settings are in its own arguments, so only its executors are seen.
func TestAClientModeJobIsHeldToTheLimit(t *testing.T) {
	t.Parallel()
	const batch = 1
	for _, version := range limitVersions {
		t.Run(version, func(t *testing.T) {
			namespace := onboarded(t, "client-"+version)
			applyPolicy(t, namespace, "cap", "limits: {maxExecutors: 1}")
			apply(t, namespace, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: greedy}, spec: {serviceAccountName: spark, restartPolicy: Never, containers: [{
				name: shell, image: %[1]q, env: [{name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}],
				args: [/opt/spark/bin/spark-submit, "--master=k8s://https://kubernetes.default.svc", --name=greedy, --class=Job, --num-executors=6, --executor-memory=512m,
					--conf=spark.driver.host=$(IP), --conf=spark.kubernetes.driver.pod.name=greedy, --conf=spark.kubernetes.namespace=%[2]s,
					"--conf=spark.kubernetes.container.image=%[1]s", --conf=spark.kubernetes.executor.request.cores=100m, --conf=spark.kubernetes.allocation.batch.size=%[3]d,
					--conf=spark.scheduler.minRegisteredResourcesRatio=0.1, --conf=spark.ui.enabled=false, "local:///opt/spark/job.jar", "15"]}]}}`, sparkImage(version), namespace, batch))
			a := &app{t: t, namespace: namespace, name: "greedy", driver: "greedy"}
			explained := ""
			most := mostExecutors(t, namespace, func() bool {
				if !strings.Contains(explained, "limits.maxExecutors=1") && strings.Contains(a.log(a.driverPod()), "refuses the job") {
					explained, _ = try("", "kubectl", "sparkwarden", "explain", "--namespace", namespace, "greedy")
				}
				return ended(a.driverPod())
			})
			exit := a.driverPod().Status.ContainerStatuses[0].State.Terminated.ExitCode
			t.Logf("up to %d executors, exit status %d; explain said:\n%s", most, exit, explained)
			// Spark 4.3 counts each refusal as a failed executor, and gives up with 11.
			if most < 1 || most > 1+batch || !strings.Contains(explained, "limits.maxExecutors=1") || exit != 0 && (exit != 11 || version == "3.5.5") {
				t.Error("want the job held to the limit, and explain to say so")
			}
		})
	}
}
