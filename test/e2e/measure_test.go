//go:build e2e

package e2e

// The tests named TestMeasure... are the benchmarks of `make bench-node`, which `make e2e` leaves out. They only print.

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

const (
	essential = `
driver: {serviceAccountName: spark-sa}
monitoring: {exposeDriverMetrics: true, exposeExecutorMetrics: true, prometheus: {series: essential}}`
	unmonitored = "driver: {serviceAccountName: spark-sa}"
)

var benchmarking = strings.HasPrefix(os.Getenv("E2E_RUN"), "TestMeasure")

// variant is one side of a comparison. Its function returns seconds.
type variant struct {
	name    string
	measure func() float64
}

// inTurns runs the variants in turns, after a round that warms up, and prints and returns their means.
func inTurns(t *testing.T, rounds int, variants ...variant) []float64 {
	sums, squares := make([]float64, len(variants)), make([]float64, len(variants))
	for round := range rounds + 1 {
		for turn := range variants {
			i := (round + turn) % len(variants)
			if seconds := variants[i].measure(); round > 0 {
				sums[i], squares[i] = sums[i]+seconds, squares[i]+seconds*seconds
			}
		}
	}
	means, n := make([]float64, len(variants)), float64(rounds)
	for i, v := range variants {
		means[i] = sums[i] / n
		t.Logf("%-34s %9.2f ms ± %.2f (standard error of %d)", v.name, 1000*means[i], 1000*math.Sqrt((squares[i]/n-means[i]*means[i])/(n-1)), rounds)
	}
	return means
}

func TestMeasureAScrape(t *testing.T) {
	const scrapes = 50
	executor := func(name, prometheus string) variant {
		namespace := newNamespace(t, "scrape-"+name, nil)
		applyPolicy(t, namespace, name, unmonitored+"\nmonitoring: {exposeExecutorMetrics: true, prometheus: "+prometheus+"}")
		running := submit(t, job{namespace: namespace, name: name, args: []string{untilReleased, "aggregate=1000"}})
		running.waitHolding()
		pod := &running.executors()[0]
		running.wantGuardLine(pod, "started")
		t.Logf("%s: %d series", name, len(anySeries.FindAllString(scrapePod(t, pod), -1)))
		return variant{name + ", JVM CPU per scrape", func() float64 {
			before := processCPU(t, scrapePod(t, pod))
			for range scrapes - 1 {
				scrapePod(t, pod)
			}
			return (processCPU(t, scrapePod(t, pod)) - before) / scrapes
		}}
	}
	means := inTurns(t, 5, executor("stock", `{configuration: 'rules: [{pattern: ".*"}]'}`), executor("all", "{series: all}"), executor("essential", "{series: essential}"))
	t.Logf("of the stock rule's CPU, all takes %.2f and essential %.2f", means[1]/means[0], means[2]/means[0])
}

func TestMeasureAPodsStart(t *testing.T) {
	namespace, plain := newNamespace(t, "start", nil), newNamespace(t, "start-plain", nil)
	applyPolicy(t, namespace, "monitored", essential)
	bare := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "clock", Labels: map[string]string{"spark-role": "executor", "spark-app-selector": "clock"}},
		Spec: corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, AutomountServiceAccountToken: new(false), Containers: []corev1.Container{{
			Name: "main", Image: customImage, Env: []corev1.EnvVar{{Name: "SPARK_EXECUTOR_ID", Value: "1"}},
			Command: []string{"bash", "-fc", `for name in ${!SPARK_JAVA_OPT_*}; do set -- "$@" "${!name}"; done; exec java "$@" -cp /opt/spark/job.jar Clock`},
		}}},
	}
	// The kubelet takes 0.3 s to mount any volumes at all, and every pod of Spark's has some.
	noVolume := bare.DeepCopy()
	bare.Spec.Volumes = []corev1.Volume{{Name: spark.FirstLocalDir, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	bare.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: spark.FirstLocalDir, MountPath: "/var/data/spark"}}
	// The webhook's pods are taken from dry runs, so that both deliveries can take turns.
	admitted := func() *corev1.Pod {
		pod := bare.DeepCopy()
		must(t, kube.Create(t.Context(), pod, client.DryRunAll))
		return pod
	}
	byInit := admitted()
	upgradeTo(t, "agent.delivery=imageVolume")
	byVolume := admitted()
	initAlone, stock := byInit.DeepCopy(), byInit.DeepCopy()
	initAlone.Spec.Containers[0].Env = nil
	stock.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "SPARK_JAVA_OPT_0", Value: "-javaagent:/opt/sparkwarden/jmx_prometheus_javaagent.jar=8090:/opt/own/rules.yaml"}}

	start := func(name string, pod *corev1.Pod) variant {
		return variant{name, func() float64 { return secondsToMain(t, plain, pod.Spec) }}
	}
	means := inTurns(t, 15, start("no agent", bare), start("init container alone", initAlone), start("init container, stock agent", stock),
		start("init container, sparkwarden", byInit), start("image volume, sparkwarden", byVolume), start("no agent and no volume", noVolume))
	t.Logf("by image volume, sparkwarden adds %.2f of what an init container with the stock agent adds", (means[4]-means[0])/(means[2]-means[0]))
	t.Logf("by init container, it adds %.2f of what that container adds alone", (means[3]-means[0])/(means[1]-means[0]))
}

func secondsToMain(t *testing.T, namespace string, spec corev1.PodSpec) float64 {
	// The kubelet looks at its containers once a second, and no variant may fall in step with that.
	time.Sleep(rand.N(time.Second))
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "clock-"}, Spec: *spec.DeepCopy()}
	created := time.Now()
	must(t, kube.Create(t.Context(), pod))
	clock := &app{t: t, namespace: namespace, driver: pod.Name}
	clock.wantPhase(corev1.PodSucceeded)
	millis, err := strconv.ParseInt(regexp.MustCompile(`(?m)^\d+$`).FindString(clock.log(pod)), 10, 64)
	must(t, err)
	return time.UnixMilli(millis).Sub(created).Seconds()
}

func TestMeasureAJobByInitContainer(t *testing.T) { measureAJob(t, "init") }

func TestMeasureAJobByImageVolume(t *testing.T) {
	upgradeTo(t, "agent.delivery=imageVolume")
	measureAJob(t, "volume")
}

func measureAJob(t *testing.T, delivery string) {
	under := func(name, policy string) variant {
		namespace := newNamespace(t, delivery+"-"+name, nil)
		applyPolicy(t, namespace, name, policy)
		return variant{name, func() float64 { return secondsOfAJob(t, namespace) }}
	}
	rounds, err := strconv.Atoi(os.Getenv("JOB_ROUNDS"))
	must(t, err)
	means := inTurns(t, rounds, under("unmonitored", unmonitored), under("monitored", essential))
	t.Logf("the monitored job takes %.3f times as long", means[1]/means[0])
}

// secondsOfAJob returns the time from the driver pod's creation to the last line of its log.
func secondsOfAJob(t *testing.T, namespace string) float64 {
	name := fmt.Sprint("job", time.Now().Unix())
	watch, err := kube.Watch(t.Context(), &corev1.PodList{}, client.InNamespace(namespace), client.MatchingLabels{appLabel: name})
	must(t, err)
	created := make(chan time.Time, 1)
	go func() {
		<-watch.ResultChan()
		created <- time.Now()
		watch.Stop()
	}()
	running := submit(t, job{namespace: namespace, name: name, args: []string{"0", "aggregate=100000000"},
		conf: map[string]string{"spark.executor.instances": "2", "spark.scheduler.minRegisteredResourcesRatio": "1"}})
	running.wantPhase(corev1.PodSucceeded)
	stamp, _, _ := strings.Cut(kubectl(t, "logs", "--namespace", namespace, running.driver, "--timestamps", "--tail=1"), " ")
	end, err := time.Parse(time.RFC3339Nano, stamp)
	must(t, err)
	return end.Sub(<-created).Seconds()
}

var anySeries = regexp.MustCompile(`(?m)^\w+`)

// scrapePod needs a route to pods, which the sealed node gives.
func scrapePod(t *testing.T, pod *corev1.Pod) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+net.JoinHostPort(pod.Status.PodIP, "8090")+"/metrics", nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	page, err := io.ReadAll(response.Body)
	must(t, err)
	must(t, response.Body.Close())
	return string(page)
}

func processCPU(t *testing.T, page string) float64 {
	_, rest, _ := strings.Cut(page, "\nprocess_cpu_seconds_total ")
	var seconds float64
	_, err := fmt.Sscan(rest, &seconds)
	must(t, err)
	return seconds
}
