package collect

import (
	"cmp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// app is one run of a driver and its executors.
type app struct {
	appState
	details AppDetails
	// values is the Values of the label set that it asks for, and set the one in which it is counted.
	values string
	set    *labelSet
	series *nameSeries
	// incomplete says that it comes from a checkpoint without its details.
	incomplete bool
	// A checkpoint's survey of the pods sets these.
	executorsRunning, executorsAlive, holdsResources bool
}

// appState is what the counts need of an open app. Times are Unix seconds, or zero.
type appState struct {
	Key spark.Key `json:"key"`
	// Waiting is why it is pending, or empty while it runs.
	Waiting spark.Reason `json:"waiting,omitempty"`
	Created int64        `json:"created"`
	Started int64        `json:"started,omitempty"`
	// Active is the last time that an app with no driver pod had an executor, and zero for other apps.
	Active int64 `json:"active,omitempty"`
	// An app that has finished stays open while its pods end. Counted says that only its record waits for that.
	Finished int64 `json:"finished,omitempty"`
	Counted  bool  `json:"counted,omitempty"`
}

// AppDetails is what an app's log line, Event and record need. A checkpoint that is too large leaves it out.
type AppDetails struct {
	Pod   string    `json:"name,omitempty"`
	UID   types.UID `json:"uid,omitempty"`
	Name  string    `json:"app,omitempty"`
	AppID string    `json:"appId,omitempty"`
	// Links are the driver's. A checkpoint has them only if the next list of pods will not.
	Links  spark.Links  `json:"links,omitzero"`
	Status spark.Status `json:"status,omitempty"`
	Reason spark.Reason `json:"reason,omitempty"`
	Detail string       `json:"detail,omitempty"`
	// FinishSeen is the tracker's time when it learned of the driver's end.
	FinishSeen       int64                             `json:"finishSeen,omitempty"`
	ExecutorsFailed  [executorReasons]int32            `json:"executorsFailed,omitzero"`
	ExecutorOOM      spark.OOM                         `json:"executorOOM,omitzero"`
	ExecutorsStarted int32                             `json:"executorsStarted,omitzero"`
	Resources        [len(roles)]v1alpha1.RunResources `json:"resources,omitzero"`
}

// Ending is the end of an app.
type Ending struct {
	Namespace string `json:"namespace"`
	// Pod and UID are the driver's. An app with no driver pod has neither.
	Pod             string            `json:"pod,omitempty"`
	UID             types.UID         `json:"uid,omitempty"`
	App             string            `json:"app,omitempty"`
	AppID           string            `json:"appId,omitempty"`
	Labels          map[string]string `json:"labels,omitempty"`
	Status          spark.Status      `json:"status"`
	Reason          spark.Reason      `json:"reason,omitempty"`
	Detail          string            `json:"detail,omitempty"`
	Finished        time.Time         `json:"finished"`
	Duration        time.Duration     `json:"duration"`
	ExecutorsFailed map[string]int32  `json:"executorsFailed,omitempty"`
}

// MaxEndings bounds the endings that wait for a checkpoint. Further ones are counted, but not reported one by one.
const MaxEndings = 2 * MaxOpenApps

// TakeEndings returns the endings since its last call.
func (t *Tracker) TakeEndings() []Ending {
	endings := t.endings
	t.endings = nil
	return endings
}

func newApp(key spark.Key, s *PodSummary) *app {
	shared := s.shared.Value()
	return &app{appState: appState{Key: key, Created: s.Created}, values: shared.values, details: AppDetails{Name: shared.app}}
}

func (t *Tracker) appOfDriver(s *PodSummary, counted bool) *app {
	a, shared := t.open[s.Pod], s.shared.Value()
	if a == nil {
		a = newApp(s.Pod, s)
		a.Waiting = spark.Starting
	}
	if a.values == t.sets.overflow {
		a.values = shared.values // a checkpoint has only the set in which it was counted
	}
	d := &a.details
	a.Active, d.Pod, d.UID, d.Name, d.AppID = 0, s.driver.name, s.driver.uid, cmp.Or(d.Name, shared.app), cmp.Or(shared.appID, d.AppID)
	if !counted {
		t.submit(a)
	} else if t.open[s.Pod] == nil {
		a.Finished = cmp.Or(s.driver.finished, t.now)
	}
	return a
}

func (t *Tracker) appOfExecutor(s *PodSummary, counted bool) *app {
	a, found := t.drivers.Of(s.Links)
	if !found {
		a = cmp.Or(t.open[s.Owner], t.open[s.App])
	}
	if a == nil {
		leftOver := s.deleting || s.status.Ended() || t.counted.hasDeparted(s.Owner) || t.counted.hasDeparted(s.App)
		if counted || leftOver || s.App == 0 {
			return nil
		}
		// Its driver runs somewhere else, or there would be no executor.
		a = newApp(s.App, s)
		a.Active, a.details.AppID = t.now, s.shared.Value().appID
		t.submit(a)
	}
	// A driver that Spark did not create has no app id, and an older checkpoint has no names.
	shared := s.shared.Value()
	a.details.AppID, a.details.Name = cmp.Or(a.details.AppID, shared.appID), cmp.Or(a.details.Name, shared.app)
	return a
}

func (t *Tracker) submit(a *app) {
	a.set = t.sets.get(a.values, t.now)
	a.set.Totals.Submitted++
	t.open[a.Key] = a
	if len(t.open)-t.finishing > MaxOpenApps {
		t.overflows++
		t.endUnknown(a, "too many apps are open to follow this one", a.Created)
		if a.Active != 0 {
			t.counted.addDeparted(a.Key, t.now) // or each of its executors would be one more app
		}
	}
}

func (t *Tracker) updateDriver(p *pod, s *PodSummary) {
	a, driver := p.app, cmp.Or(s.driver, &driverSummary{}) // its role label may have changed since
	if !p.ended {
		if a.Started == 0 && a.Waiting != "" && (s.status == spark.Running || driver.started != 0) {
			a.Started = cmp.Or(driver.started, t.now)
			a.set.Totals.Latency.observe(latencyBounds, a.Started-a.Created)
		}
		switch s.status {
		case spark.Pending:
			a.Waiting = s.reason
		case spark.Running:
			a.Waiting = ""
		default:
			p.ended = true
			t.driverEnded(a, spark.State{Status: s.status, Reason: s.reason, Detail: driver.detail}, driver.finished)
		}
	}
	a.details.Links = s.Links
	t.drivers.Put(s.Links, fromUnix(a.Finished), a)
}

// executorWait is how long a driver's failure waits for its executors' own ends. They may show that it
// failed for their lack of memory, and come from other kubelets.
const executorWait = 5 * time.Second

// maxFinishing bounds the apps that wait for their pods. Further ones are counted and recorded at once.
const maxFinishing = 2000

func (t *Tracker) driverEnded(a *app, state spark.State, finished int64) {
	d := &a.details
	a.Finished, d.FinishSeen, d.Status, d.Reason, d.Detail = cmp.Or(finished, t.now), t.now, state.Status, state.Reason, state.Detail
	t.finishing++
	waits := state.Status != spark.Unknown && t.finishing <= maxFinishing
	if !waits || !state.MayBlameExecutors() {
		t.count(a)
	}
	if !waits {
		t.close(a)
	}
}

func (t *Tracker) endUnknown(a *app, detail string, finished int64) {
	t.driverEnded(a, spark.State{Status: spark.Unknown, Detail: detail}, finished)
}

// count counts an app whose driver has ended.
func (t *Tracker) count(a *app) {
	a.Counted = true
	d, totals := &a.details, &a.set.Totals
	// Only a failure waits to be counted, so that is what it was if a checkpoint left the details out.
	state := spark.State{Status: cmp.Or(d.Status, spark.Failed), Reason: d.Reason, Detail: d.Detail, Finished: fromUnix(a.Finished)}
	state = state.BlameExecutors(d.ExecutorOOM)
	d.Status, d.Reason, d.Detail = state.Status, state.Reason, state.Detail
	switch d.Status {
	case spark.Succeeded:
		totals.Succeeded++
	case spark.Failed:
		totals.Failed[position(failureReasons[:], d.Reason)]++
	default:
		totals.Unknown++
	}
	totals.Duration[position(outcomes[:], d.Status)].observe(durationBounds, a.duration())
	a.series = nil // so that its name comes back if it was forgotten
	t.seriesOf(a).setEnd(d.Status, a.Finished, a.duration())
	if len(t.endings) < MaxEndings {
		t.endings = append(t.endings, Ending{
			Namespace: namespaceIn(a.values), Pod: d.Pod, UID: d.UID, App: d.Name, AppID: d.AppID, Labels: t.labelsOf(a),
			Status: d.Status, Reason: d.Reason, Detail: d.Detail, Finished: state.Finished, Duration: time.Duration(a.duration()) * time.Second,
			ExecutorsFailed: d.executorsFailedByReason(),
		})
	}
}

// close records an app that has been counted, and stops following it.
func (t *Tracker) close(a *app) {
	t.finishing--
	delete(t.open, a.Key)
	t.record(a)
	t.release(a)
}

// restoreCost gives an incomplete app's record what one of its pods had cost up to the checkpoint.
func (a *app) restoreCost(p *pod, s *PodSummary) {
	if r := s.reserved; r.from != 0 {
		until := p.billedUntil
		if p.reservationEnded {
			until = r.until
		}
		elapsed := float64(max(until-r.from, 0))
		addCost(&a.details.Resources[p.role()], r.cores*elapsed, r.bytes*elapsed)
	}
	if s.started && !p.driver {
		a.details.ExecutorsStarted++
	}
}

// release forgets an app once it is closed and its driver pod has gone. Its executors that are still to come are no new app.
func (t *Tracker) release(a *app) {
	if clientMode := a.details.UID == "" && a.Active != 0; clientMode || t.open[a.Key] == a || t.pods[a.Key] != nil {
		return
	}
	t.drivers.Delete(a.Key)
	t.counted.addDeparted(a.Key, t.now)
	t.counted.addDeparted(spark.AppKey(namespaceIn(a.values), a.details.AppID), t.now)
}

func (a *app) duration() int64 { return max(a.Finished-cmp.Or(a.Started, a.Created), 0) }

// labelsOf returns the app's metrics labels that have a value, by their keys on the pod.
func (t *Tracker) labelsOf(a *app) (labels map[string]string) {
	for i, value := range strings.Split(a.values, separator)[1:] {
		if value != "" {
			labels = withEntry(labels, t.config.LabelKeys[i], value)
		}
	}
	return labels
}

func (d *AppDetails) executorsFailedByReason() (failed map[string]int32) {
	for i, count := range d.ExecutorsFailed {
		if count > 0 {
			failed = withEntry(failed, string(failureReasons[i]), count)
		}
	}
	return failed
}

func withEntry[V string | int32](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}
