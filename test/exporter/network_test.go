package exporter

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/internal/exporter/podfeed"
	. "github.com/sparkwarden/sparkwarden/test/exporter/fixture"
	"github.com/sparkwarden/sparkwarden/test/harness"
)

// agesTo waits until the counts' age lies in a range of seconds.
func (r *running) agesTo(least, most float64) {
	r.stage.Helper()
	r.stage.must(harness.Eventually(patience, func() error {
		scrape, err := r.scrape()
		if age := scrape["sparkwarden_exporter_checkpoint_age_seconds"]; age < least || age > most {
			return fmt.Errorf("the age is %.1f s", age)
		}
		return err
	}))
}

func TestSilentWatchShowsInTheAgeAndIsReplaced(t *testing.T) {
	t.Parallel()
	s := newStage(t, shared, "silent-watch")
	proxy := s.newProxy()
	exporter := s.launch(proxy.flags...).ready()
	proxy.silenceWatch()
	s.remove(s.driver("d", Ends(0, "")))
	exporter.agesTo(15, math.Inf(1))
	exporter.shows(want{"apps_succeeded_total": 1, "sparkwarden_exporter_watch_gaps_total": 0})
	exporter.agesTo(0, 10)
}

func TestExporterThatIsCutOffShowsNoOlderCounts(t *testing.T) {
	t.Parallel()
	s := newStage(t, shared, "partition")
	proxies := []*proxy{s.newProxy(), s.newProxy()}
	leader, standby := s.pair(proxies[0].flags, proxies[1].flags)
	audit := s.audit(leader, standby)
	cutOff := proxies[0]
	if !strings.Contains(leader.Cmd.String(), cutOff.flags[1]) {
		cutOff = proxies[1]
	}
	cutOff.blackHole.Store(true)
	s.remove(s.driver("d", Ends(0, "")))
	standby.shows(want{"apps_succeeded_total": 1})
	s.must(errors.Join(audit.check(standby), audit.check(leader)))
	cutOff.blackHole.Store(false)
	leader.shows(want{"apps_succeeded_total": 1})
	audit.finish()
}

func TestPodsThatEndDuringABlackHoleAreBilledUntilTheirEnd(t *testing.T) {
	t.Parallel()
	s := newStage(t, shared, "black-hole")
	proxy := s.newProxy()
	exporter := s.launch(proxy.flags...).ready()
	var pods []*corev1.Pod
	for i := range 50 {
		pods = append(pods, s.driver(fmt.Sprint("d", i), Runs))
	}
	exporter.shows(want{"apps_running": 50})
	proxy.blackHole.Store(true)
	// Five seconds each, unless it took longer to get here.
	life := max(5*time.Second, time.Since(pods[0].CreationTimestamp.Time).Truncate(time.Second))
	for _, pod := range pods {
		end := pod.CreationTimestamp.Add(life)
		time.Sleep(time.Until(end))
		s.update(pod, EndsAt(end, 0, ""))
	}
	time.Sleep(45*time.Second - life)
	proxy.blackHole.Store(false)
	exporter.shows(want{"apps_succeeded_total": 50, "requested_cpu_core_seconds_total": 50 * life.Seconds()})
}

// An overloaded API server's watch cache can be minutes behind etcd. Its watches then run their course with no
// event, and a consistent list waits three seconds for the cache before it goes to etcd.
func TestPodsThatEndBehindAStaleWatchCacheAreBilledUntilTheirEnd(t *testing.T) {
	t.Parallel()
	s := newStage(t, shared, "stale-cache")
	proxy := s.newProxy()
	exporter := s.launch(proxy.flags...).ready()
	pod := s.driver("d", Runs)
	exporter.shows(want{"apps_running": 1})
	proxy.answer.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Has("watch") {
			w.Header().Set("Date", time.Now().UTC().Format(http.TimeFormat))
			time.Sleep(podfeed.WatchTime)
			return true
		} else if strings.HasSuffix(r.URL.Path, "/pods") {
			time.Sleep(3 * time.Second)
		}
		return false
	}))
	proxy.CloseClientConnections()
	end := time.Now().Truncate(time.Second).Add(3 * time.Second)
	time.Sleep(time.Until(end))
	s.update(pod, EndsAt(end, 0, ""))
	exporter.agesTo(30, math.Inf(1))
	exporter.logs("watch cache")
	proxy.answer.Store(nil)
	exporter.shows(want{"apps_succeeded_total": 1, "requested_cpu_core_seconds_total": end.Sub(pod.CreationTimestamp.Time).Seconds()})
	exporter.agesTo(0, 10)
}

func TestEndingIsReportedThoughItsCheckpointsReplyIsLost(t *testing.T) {
	t.Parallel()
	for _, crash := range []bool{false, true} {
		t.Run(fmt.Sprint("crash=", crash), func(t *testing.T) {
			t.Parallel()
			s := newStage(t, shared, fmt.Sprint("lost-reply-", crash))
			proxy := s.newProxy()
			exporter := s.launch(proxy.flags...).ready()
			// Writes are refused until the exporter has seen the ending, so the next one has it.
			seen, stored := make(chan struct{}), make(chan struct{})
			proxy.answer.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
				if r.Method != http.MethodPut {
					return false
				}
				select {
				case <-seen:
					proxy.blackHole.Store(crash)
					proxy.answer.Store(nil)
					proxy.upstream.ServeHTTP(httptest.NewRecorder(), r)
					close(stored)
				default:
				}
				panic(http.ErrAbortHandler)
			}))
			s.remove(s.driver("d", Ends(1, "")))
			time.Sleep(5 * time.Second)
			close(seen)
			<-stored
			if crash {
				exporter.Kill()
				exporter = s.launch()
			}
			exporter.logs("pod=d")
			s.failureEvent("d")
		})
	}
}

// Kubernetes 1.29 to 1.33 pass on this error of etcd's for a resourceVersion from before the cluster was rebuilt.
func TestCheckpointFromARebuiltClusterIsAGap(t *testing.T) {
	t.Parallel()
	s := newStage(t, shared, "rebuilt")
	first := s.launch().ready()
	s.remove(s.driver("before", Ends(0, "")))
	first.shows(want{"apps_succeeded_total": 1})
	first.Kill()
	proxy := s.newProxy()
	proxy.answer.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		if !r.URL.Query().Has("resourceVersionMatch") {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusInternalServerError)
		_, _ = io.WriteString(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","message":"etcdserver: mvcc: required revision is a future revision","code":500}`)
		return true
	}))
	s.driver("after", Ends(0, ""))
	s.launch(proxy.flags...).shows(want{"apps_succeeded_total": 2, "sparkwarden_exporter_watch_gaps_total": 1})
}

// The proxy dates its replies an hour back, which is what an exporter sees whose own clock is an hour ahead.
func TestRunningPodsAreBilledByTheAPIServersClock(t *testing.T) {
	t.Parallel()
	s := newStage(t, shared, "own-clock")
	proxy := s.newProxy()
	proxy.answer.Store(new(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Date", time.Now().Add(-time.Hour).UTC().Format(http.TimeFormat))
		return false
	}))
	s.driver("d", RunsSince(time.Now()))
	exporter := s.launch(proxy.flags...).ready()
	time.Sleep(25 * time.Second)
	exporter.shows(want{"apps_running": 1, "requested_cpu_core_seconds_total": 0})
	exporter.agesTo(0, 10)
}
