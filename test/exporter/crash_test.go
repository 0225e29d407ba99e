package exporter

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/sparkwarden/sparkwarden/test/exporter/fixture"
)

// A fate is how a pod's life goes on after its creation, and the counter that it ends in.
type fate struct {
	counter string
	steps   []Change
	// deleted begins a graceful deletion before the last step.
	deleted bool
}

var driverFates = []fate{
	{"apps_succeeded_total", []Change{Runs, Exits(0, ""), Phase(corev1.PodSucceeded)}, false},
	{"apps_succeeded_total", []Change{Ends(0, "")}, false},
	{"apps_failed_total reason=error", []Change{Runs, Ends(1, "Error")}, false},
	{"apps_failed_total reason=oom_killed", []Change{Runs, Ends(137, "OOMKilled")}, false},
	{"apps_failed_total reason=executors_failed", []Change{Runs, Ends(11, "Error")}, false},
	{"apps_failed_total reason=node_lost", []Change{Runs, All(Disrupted("DeletionByPodGC"), Phase(corev1.PodFailed))}, false},
	{"apps_failed_total reason=killed", []Change{Runs, Ends(143, "Error")}, true},
	{"apps_failed_total reason=killed", []Change{Runs, Ends(0, "")}, true},
	{"apps_failed_total reason=preempted", []Change{All(Runs, Disrupted("PreemptionByScheduler")), Ends(143, "Error")}, true},
	{"apps_running", []Change{Runs}, false},
	{"apps_pending reason=image_pull", []Change{Waits("ImagePullBackOff")}, false},
}

var executorFates = []fate{
	{"executors_succeeded_total", []Change{Runs, Ends(143, "")}, true},
	{"executors_failed_total reason=oom_killed", []Change{Ends(52, "Error")}, false},
	{"executors_running", []Change{Runs}, false},
}

// truth is what the counters must come to.
type truth struct {
	sync.Mutex
	want want
}

func (t *truth) add(counter string) {
	t.Lock()
	defer t.Unlock()
	t.want[counter]++
}

// live plays a pod's fate. A third of those that end are deleted at once.
func (s *stage) live(pod *corev1.Pod, f fate, random *rand.Rand, counts *truth) (err error) {
	for i, step := range f.steps {
		if f.deleted && i == len(f.steps)-1 {
			err = errors.Join(err, s.tryDelete(pod, 30), s.cluster.Client.Get(s.Context(), client.ObjectKeyFromObject(pod), pod))
		}
		err = errors.Join(err, s.tryUpdate(pod, step))
	}
	counts.add(f.counter)
	if phase := pod.Status.Phase; (phase == corev1.PodSucceeded || phase == corev1.PodFailed) && random.IntN(3) == 0 {
		err = errors.Join(err, s.tryDelete(pod, 0))
	}
	return err
}

func (s *stage) playApp(number int, counts *truth) error {
	random := rand.New(rand.NewPCG(4, uint64(number)))
	driver := Driver(s.namespace, fmt.Sprint("app-", number), onNode, Label("team", fmt.Sprint("team-", random.IntN(4))))
	if err := s.tryCreate(driver); err != nil {
		return err
	}
	counts.add("apps_submitted_total")
	if random.IntN(2) == 0 {
		executor := Executor(driver, driver.Name+"-exec", onNode)
		if err := errors.Join(s.tryCreate(executor), s.live(executor, executorFates[random.IntN(len(executorFates))], random, counts)); err != nil {
			return err
		}
	}
	time.Sleep(time.Duration(random.IntN(1000)) * time.Millisecond)
	return s.live(driver, driverFates[random.IntN(len(driverFates))], random, counts)
}

// fleet is the exporters that run now.
type fleet struct {
	sync.Mutex
	members []*running
}

func (f *fleet) all() []*running {
	f.Lock()
	defer f.Unlock()
	return slices.Clone(f.members)
}

// replace kills one exporter, and starts others until there are so many.
func (f *fleet) replace(s *stage, victim, size int) {
	members := f.all()
	if victim < len(members) {
		members[victim].Kill()
		members = slices.Delete(members, victim, victim+1)
	}
	for len(members) < size {
		members = append(members, s.launch("--metrics-labels", "team"))
	}
	f.Lock()
	defer f.Unlock()
	f.members = members
}

// audit scrapes the exporters in turn, as one Prometheus behind a Service would, until done is set.
func (f *fleet) audit(done *atomic.Bool) (scrapes int, err error) {
	var last Scrape
	for ; !done.Load(); time.Sleep(30 * time.Millisecond) {
		for _, member := range f.all() {
			scrape, err := member.scrape()
			if _, shown := scrape.Sum("apps_submitted_total"); err != nil || !shown {
				continue // just killed, or not up yet
			}
			if err := errors.Join(scrape.CheckSum(), scrape.CheckAfter(last)); err != nil {
				return scrapes, err
			}
			last, scrapes = scrape, scrapes+1
		}
	}
	return scrapes, nil
}

func TestCountsAreExactThroughCrashes(t *testing.T) {
	t.Parallel()
	apps, kills := 400, 10
	if os.Getenv("SPARKWARDEN_LONG") != "" {
		apps, kills = 5000, 50
	}
	s, counts, exporters := newStage(t, shared, "crash"), &truth{want: want{}}, &fleet{}
	exporters.replace(s, 0, 1)
	exporters.all()[0].ready()

	var done atomic.Bool
	var auditor, load errgroup.Group
	defer func() { done.Store(true); s.must(auditor.Wait()) }()
	auditor.Go(func() error {
		scrapes, err := exporters.audit(&done)
		if t.Logf("%d scrapes checked", scrapes); err == nil && scrapes < 5*kills {
			err = errors.New("too few scrapes to tell")
		}
		return err
	})
	load.SetLimit(apps / kills / 4)
	random, killed := rand.New(rand.NewPCG(4, 0)), 0
	for number := range apps {
		load.Go(func() error { return s.playApp(number, counts) })
		if killed < kills && number >= killed*apps/kills && random.IntN(4) == 0 {
			exporters.replace(s, random.IntN(len(exporters.all())), 1+killed%3/2)
			killed++
		}
	}
	s.must(load.Wait())
	if killed != kills {
		t.Fatalf("%d kills, want %d", killed, kills)
	}

	counts.want["apps_unknown_total"], counts.want["sparkwarden_exporter_watch_gaps_total"] = 0, 0
	counts.want["apps_pending reason=starting"], counts.want["executors_pending"], counts.want["executors_failed_total reason=error"] = 0, 0, 0
	for _, member := range exporters.all() {
		member.shows(counts.want)
	}
	t.Log(counts.want)
}
