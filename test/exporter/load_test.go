package exporter

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/sparkwarden/sparkwarden/test/exporter/fixture"
)

// A fate is how a running pod ends, and how that must be counted.
type fate struct {
	// reason is empty for a success.
	reason string
	// announced comes first, then a deletion if one is asked for, and then the exit.
	announced       Change
	deleted, forced bool
	code            int32
	exitReason      string
}

var (
	driverFates = []fate{
		{}, {}, {},
		{reason: "error", code: 1},
		{reason: "oom_killed", code: 137, exitReason: "OOMKilled"},
		{reason: "executors_failed", code: 11},
		{reason: "killed", deleted: true, code: 143},
		{reason: "killed", forced: true},
		{reason: "preempted", announced: Disrupted("PreemptionByScheduler"), deleted: true, code: 143},
		{reason: "preempted", announced: StoppedByKueue("WorkloadEvictedDueToPreempted"), deleted: true, code: 143},
	}
	executorFates = []fate{{}, {deleted: true, code: 143}, {deleted: true}, {reason: "error", code: 1}, {reason: "oom_killed", code: 52}}
	nodeSkews     = []time.Duration{0, 0, time.Hour, -time.Hour, 90 * time.Second, -20 * time.Second}
)

// reportTime is how late an exit may reach the API server before the time since is billed.
const reportTime = 15 * time.Second

// tally is the test's own count of what happened.
type tally struct {
	sync.Mutex
	want want
	// lateSeconds is what may be billed on top, because an overloaded API server held an ending up.
	coreSeconds, lateSeconds float64
	drivers                  map[types.UID]endedDriver
}

// endedDriver is an app's reason, and when its pods began and ceased to end.
type endedDriver struct {
	reason      string
	from, until time.Time
}

// add counts a pod that has ended.
func (t *tally) add(p *placed, kind, reason string) {
	t.Lock()
	defer t.Unlock()
	t.coreSeconds += float64(p.ended.Unix() - p.started.Unix())
	t.lateSeconds += p.lateSeconds
	if team := " team=" + p.Labels["team"]; reason == "" {
		t.want[kind+"_succeeded_total"+team]++
	} else {
		t.want[kind+"_failed_total reason="+reason+team]++
	}
}

// placed is a one-core pod that runs on a node with a clock of its own.
type placed struct {
	*corev1.Pod
	skew           time.Duration
	started, ended time.Time
	lateSeconds    float64
}

// slim leaves out what counting does not read, since the API server's time for a write grows with the pod.
func slim(pod *corev1.Pod) {
	container := pod.Spec.Containers[0]
	pod.Spec.Containers = []corev1.Container{{Name: container.Name, Image: container.Image, Resources: container.Resources}}
	pod.Spec.Volumes, pod.Spec.AutomountServiceAccountToken = nil, new(false)
}

func (s *stage) place(pod *corev1.Pod, random *rand.Rand) (*placed, error) {
	err := s.tryCreate(With(pod, onNode, slim))
	p := &placed{Pod: pod, skew: nodeSkews[random.IntN(len(nodeSkews))], started: pod.CreationTimestamp.Time}
	return p, errors.Join(err, s.tryUpdate(pod, RunsSince(p.started.Add(p.skew))))
}

// finish plays a fate. Half of the pods are then deleted at once.
func (s *stage) finish(p *placed, f fate, random *rand.Rand) (err error) {
	if f.announced != nil {
		err = s.tryUpdate(p.Pod, f.announced)
	}
	if f.deleted {
		err = errors.Join(err, s.tryDelete(p.Pod, 30), s.cluster.Client.Get(s.Context(), client.ObjectKeyFromObject(p.Pod), p.Pod))
	}
	p.ended = time.Now()
	if !f.forced {
		err = errors.Join(err, s.tryUpdate(p.Pod, EndsAt(p.ended.Add(p.skew), f.code, f.exitReason)))
		p.lateSeconds = max(time.Since(p.ended)-reportTime, 0).Seconds()
	}
	if f.forced || f.deleted || random.IntN(2) == 0 {
		err = errors.Join(err, s.tryDelete(p.Pod, 0))
	}
	if f.forced { // the API server dates the deletion, at some moment of the request
		p.lateSeconds = float64(time.Now().Unix() - p.ended.Unix())
	}
	return err
}

func (s *stage) playApp(number int, random *rand.Rand, counts *tally) error {
	team := Label("team", fmt.Sprint("team-", random.IntN(4)))
	driver, err := s.place(Driver(s.namespace, fmt.Sprint("app-", number), team, Label("spark-app-name", fmt.Sprint("job-", number/12))), random)
	executors := make([]*placed, random.IntN(3))
	for i := 0; i < len(executors) && err == nil; i++ {
		executors[i], err = s.place(Executor(driver.Pod, fmt.Sprint(driver.Name, "-exec-", i), team), random)
	}
	if err != nil {
		return err
	}
	time.Sleep(time.Duration(2000+random.IntN(10000)) * time.Millisecond)
	driverFate, ending := driverFates[random.IntN(len(driverFates))], time.Now()
	for _, executor := range executors {
		f := executorFates[random.IntN(len(executorFates))]
		if err := s.finish(executor, f, random); err != nil {
			return err
		}
		counts.add(executor, "executors", f.reason)
		if f.reason == "oom_killed" && (driverFate.code == 1 || driverFate.code == 11) {
			driverFate.reason = "executors_oom"
		}
	}
	err = s.finish(driver, driverFate, random)
	counts.add(driver, "apps", driverFate.reason)
	counts.Lock()
	defer counts.Unlock()
	counts.drivers[driver.UID] = endedDriver{driverFate.reason, ending, time.Now()}
	return err
}
