//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/internal/cli/apps"
)

const withAgent = "driver: {serviceAccountName: spark-sa}\nmonitoring: {exposeDriverMetrics: true, exposeExecutorMetrics: true"

// waitRuns waits until an app has so many runs on record, and returns the latest.
func waitRuns(t *testing.T, namespace, app string, runs int) v1alpha1.Run {
	t.Helper()
	var history v1alpha1.SparkAppHistory
	eventually(t, func() error {
		err := kube.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: app}, &history)
		if err == nil && len(history.Status.Runs) < runs {
			err = fmt.Errorf("%s has %d runs, want %d", app, len(history.Status.Runs), runs)
		}
		return err
	})
	return history.Status.Runs[0]
}

// byApp runs one query of a panel of the cost dashboard.
func byApp(t *testing.T, namespace, panel string, target int) map[string]float64 {
	t.Helper()
	values := map[string]float64{}
	for _, p := range readDashboard(t, "cost").Panels {
		if p.Title == panel {
			samples, err := query(t.Context(), expand(p.Targets[target].Expr, "$namespace", namespace))
			must(t, err)
			for _, sample := range samples {
				values[string(sample.Metric["spark_app"])] = float64(sample.Value)
			}
		}
	}
	return values
}

func TestHistoryOutlivesThePods(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "history", nil)
	applyPolicy(t, namespace, "agent", withAgent+"}")
	// Spark's name for the app is not the CronJob's, which its executors must get too.
	apply(t, namespace, strings.NewReplacer("--name=nightly-pi", "--name=other", "nightly-pi", "nightly", "30 2 * * *", "@every 20s").
		Replace(example(t, "cronjob.yaml", `- "8"`)))
	for day, want := range []corev1.PodPhase{corev1.PodSucceeded, corev1.PodSucceeded, corev1.PodFailed} {
		j := job{namespace: namespace, name: fmt.Sprintf("load-2027-01-0%d", day+1), conf: map[string]string{"spark.kubernetes.executor.request.cores": "600m"}}
		if want == corev1.PodFailed {
			j.args = []string{"0", "throw"}
		}
		submit(t, j).wantPhase(want)
	}
	waitRuns(t, namespace, "nightly", 2)
	kubectl(t, "patch", "--namespace", namespace, "cronjob/nightly", "--patch", "spec: {suspend: true}")
	// The exporter's gauges would not yet show a run that has just begun, which the deletion would then kill.
	eventually(t, func() error {
		var jobs batchv1.JobList
		must(t, kube.List(t.Context(), &jobs, client.InNamespace(namespace)))
		if slices.ContainsFunc(jobs.Items, func(j batchv1.Job) bool { return j.Status.CompletionTime == nil }) {
			return errors.New("a run of nightly has not succeeded")
		}
		return nil
	})
	kubectl(t, "delete", "--namespace", namespace, "cronjobs,jobs,pods", "--all")
	waitRuns(t, namespace, "load", 3)

	wantPrinted(t, namespace, "apps --history --sort-by cost", `(?s)(load +Succeeded.*){2}`, `load +Failed +error`, `(?s)(nightly +Succeeded.*){2}`)
	wantPrinted(t, namespace, "explain nightly", `Status: +Succeeded; the pod is gone`, `Cost: +0\.0*[1-9]`, `Executors: +1 started`)
	wantPrinted(t, namespace, "explain load", `Status: +Failed \(error\); the pod is gone`, `Cost:`, `(?s)Last runs:.*Failed.*Succeeded.*Succeeded`)
	wantPrinted(t, namespace, "advise", `load +3`)
	t.Log(kubectl(t, "get", "--namespace", namespace, "sparkapphistories"))

	wantData(t, slices.DeleteFunc(readDashboard(t, "cost").queries(), func(promQL string) bool { return strings.Contains(promQL, "spark_app_waiting") }), "$namespace", namespace)
	var documented []string
	for _, row := range regexp.MustCompile("(?m)^\\| .*\\? \\| `(.*)` \\|$").FindAllStringSubmatch(readFile(t, repository+"/docs/monitoring.md"), -1) {
		documented = append(documented, row[1])
	}
	if wantData(t, documented); len(documented) < 3 {
		t.Errorf("the docs have only the queries %q", documented)
	}
	eventually(t, func() error {
		var list struct{ Items []apps.App }
		must(t, json.Unmarshal([]byte(kubectl(t, "sparkwarden", "apps", "--namespace", namespace, "--history", "-o", "json")), &list))
		recorded := map[string]float64{}
		for _, a := range list.Items {
			if a.Run == nil {
				return fmt.Errorf("%s is not on record", a.Name)
			}
			recorded[a.App] += a.Run.CoreHours()
		}
		cost, idle := byApp(t, namespace, "Cost by app", 0), byApp(t, namespace, "Waste by app", 0)
		if names := slices.Sorted(maps.Keys(recorded)); !slices.Equal(names, []string{"load", "nightly"}) || len(cost) != 2 || len(idle) != 2 {
			return fmt.Errorf("want two apps, got the records %v, the costs %v and the waste %v", recorded, cost, idle)
		}
		for app, want := range recorded {
			// increase() stretches what it sees by up to half a scrape interval.
			if math.Abs(cost[app]-want) > want/20 || idle[app] >= cost[app] {
				return fmt.Errorf("%s held %v core-hours by its records, and %v by Prometheus, of which %v idle", app, want, cost[app], idle[app])
			}
		}
		t.Logf("core-hours by the records %v, by Prometheus %v, idle %v", recorded, cost, idle)
		return nil
	})
	failure, success := byApp(t, namespace, "Last runs", 0), byApp(t, namespace, "Last runs", 1)
	if success["nightly"] <= failure["nightly"] || success["load"] == 0 || failure["load"] <= success["load"] {
		t.Errorf("nightly last succeeded and load last failed, but the successes are %v and the failures %v", success, failure)
	}
	wantValue(t, fmt.Sprintf(`count(count by (spark_role) (count_over_time(up{job="spark-jvm", namespace=%q, spark_app="nightly"}[1h])))`, namespace), 2)
	wantValue(t, fmt.Sprintf(`count(count by (spark_app) (count_over_time(up{job="spark-jvm", namespace=%q}[1h])))`, namespace), 2)
}

var confLine = regexp.MustCompile(`(?m)^ +--conf (\S+)=(\S+)$`)

// advisedJob is a job that is submitted again and again, each time with what advise last printed.
type advisedJob struct {
	job
	t    *testing.T
	runs int
}

// newAdvisedJob gives the job the agent, on a port that Prometheus does not scrape.
func newAdvisedJob(t *testing.T, name, file, mib string) *advisedJob {
	namespace := newNamespace(t, "advise-"+name, nil)
	applyPolicy(t, namespace, "agent", withAgent+", prometheus: {portName: unscraped}}")
	return &advisedJob{job: task(namespace, name, file, mib), t: t}
}

func (j *advisedJob) run() v1alpha1.Run {
	j.t.Helper()
	j.runs++
	today := j.job
	today.name = fmt.Sprintf("%s-2027010%d", j.name, j.runs)
	submit(j.t, today)
	return waitRuns(j.t, j.namespace, j.name, j.runs)
}

func (j *advisedJob) takeAdvice(pattern string) {
	j.t.Helper()
	for _, line := range confLine.FindAllStringSubmatch(wantPrinted(j.t, j.namespace, "advise "+j.name, pattern), -1) {
		j.conf[line[1]] = line[2]
	}
}

func TestAdviceHalvesAJobThatAsksForFourTimesItsMemory(t *testing.T) {
	t.Parallel()
	j := newAdvisedJob(t, "roomy", javaTask, "250") // which runs in the smallest executor, of 896 MiB
	j.conf["spark.executor.memory"] = "3200m"
	before := j.run()
	if before.Outcome != "succeeded" || before.DriverResources.Used.CoreMillis == 0 || before.ExecutorResources.Used.PeakHeapMiB < 250 {
		t.Fatalf("want a success with usage for both roles, got %+v", before)
	}
	wantValue(t, fmt.Sprintf(`absent_over_time(up{job="spark-jvm", namespace=%q}[1h])`, j.namespace), 1)
	wantPrinted(t, j.namespace, "explain "+j.name, `Used: +driver`, `executor: `)
	j.takeAdvice(`--conf spark.executor.memory=`)
	if after := j.run(); after.Outcome != "succeeded" || 2*after.ExecutorResources.MemoryMiB > before.ExecutorResources.MemoryMiB {
		t.Errorf("the advice led from %+v to %+v", before, after)
	}
}

func TestAdviceMendsAJobThatRunsOutOfMemory(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, file, mib, setting string }{
		{"heap", javaTask, "600", `raise spark.executor.memory\.`},
		{"worker", pythonTask, "900", `raise spark.executor.memoryOverhead\.`},
	} {
		t.Run(c.name, func(t *testing.T) {
			j := newAdvisedJob(t, c.name, c.file, c.mib)
			if first := j.run(); first.Reason != "executors_oom" {
				t.Fatalf("want executors_oom, got %+v", first)
			}
			wantPrinted(t, j.namespace, "explain "+j.name, `Next: +Raise`)
			for range 2 {
				if j.takeAdvice(c.setting); j.run().Outcome == "succeeded" {
					wantPrinted(t, j.namespace, "advise "+j.name, `no less memory`)
					return
				}
			}
			t.Error("two rounds of advice were not enough")
		})
	}
}
