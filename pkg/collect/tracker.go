package collect

import (
	"cmp"
	"time"
	"unique"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// Tracker counts apps and executors from pod sightings, each exactly once. It is for one goroutine.
type Tracker struct {
	config Config
	clock  func() time.Time
	sets   *labelSets
	// pods holds every pod that exists, and is nil until the first list.
	pods map[key]*pod
	// open holds the apps that have not ended: by the driver's UID, or with no driver pod by app id.
	open map[key]*app
	// byAppID holds the apps whose driver pod exists.
	byAppID map[key]*app
	memory  memory
	endings []Ending
	// position is the resourceVersion up to which every event has been counted.
	position string
	// billed is the time up to which held reservations have been counted, and seen that of the last checkpoint.
	billed, seen int64
	// replayBegan is the time of the last list, or of the end of the last trouble with the watch.
	replayBegan     int64
	gaps, overflows float64
}

// pod is what is remembered of a pod. There may be 150,000.
type pod struct {
	app          *app // nil for an executor of no known app
	set          *labelSet
	cores, bytes float64
	// billed is the time up to which its reservation has been counted.
	billed                 int64
	driver                 bool
	running, ended         bool
	held, reservationEnded bool
}

// spent reports whether the pod has nothing left to count. Only then may it have no label set.
func (p *pod) spent() bool { return p.ended && p.reservationEnded }

type app struct {
	key, id key
	values  unique.Handle[string]
	set     *labelSet
	name    string
	uid     types.UID
	// waiting is why it is pending, or empty once it has run.
	waiting spark.Reason
	// active is the last time that an app with no driver pod had an executor, and zero for other apps.
	created, started, active, finished int64
	executorsRunning                   bool
}

// Ending is the end of an app.
type Ending struct {
	Namespace string
	// Pod and UID are the driver's. An app with no driver pod has neither; one that vanished may lack them.
	Pod      string
	UID      types.UID
	Status   spark.Status
	Reason   spark.Reason
	Detail   string
	Finished time.Time
	Duration time.Duration
}

// maxEndings bounds the endings that wait for a checkpoint. Further ones are counted, but not reported one by one.
const maxEndings = 2 * MaxOpenApps

// NewTracker returns a tracker that has counted nothing.
func NewTracker(config Config, clock func() time.Time) *Tracker {
	return &Tracker{
		config: config, clock: clock, sets: newLabelSets(config.LabelKeys),
		open: map[key]*app{}, byAppID: map[key]*app{}, memory: memory{Horizons: map[string]int64{}},
	}
}

// Position returns the resourceVersion from which to go on, or "" if nothing was ever counted.
func (t *Tracker) Position() string { return t.position }

// Observe counts a watch event, after Resume or Settle. A nil sighting, as of a bookmark, only moves the position.
func (t *Tracker) Observe(s *Sighting, position string) {
	if s != nil {
		t.see(s, false)
	}
	t.position = position
}

// TakeEndings returns the endings since its last call.
func (t *Tracker) TakeEndings() []Ending {
	endings := t.endings
	t.endings = nil
	return endings
}

func (t *Tracker) now() int64 { return t.clock().Unix() }

// see takes in a sighting. counted says that an earlier run has counted a pod that is new to this one.
func (t *Tracker) see(s *Sighting, counted bool) {
	p := t.pods[s.key]
	if p == nil {
		p = t.admit(s, counted || t.memory.hasDeparted(s.key))
	}
	t.reserve(p, s.reserved)
	switch {
	case p.ended:
	case p.driver:
		t.updateApp(p.app, s)
		p.ended = p.app.finished != 0
	default:
		t.updateExecutor(p, s)
	}
	if s.gone {
		t.forget(s.key, p)
	}
}

func (t *Tracker) admit(s *Sighting, counted bool) *pod {
	p := &pod{driver: s.driver != nil}
	values := s.values.Value()
	if p.driver {
		counted = counted || t.open[s.key] != nil
		p.app = t.appOfDriver(s, counted)
		p.ended, values = p.app.finished != 0, p.app.values.Value()
	} else {
		p.ended = counted && s.status.Ended()
		if p.app = t.appOfExecutor(s, counted); p.app != nil {
			values = inherit(values, p.app.values.Value())
		}
	}
	if counted {
		p.billed, p.reservationEnded = t.billed, s.reserved.from != 0 && !s.reserved.held && p.ended
	}
	// A spent pod must not bring back a label set that was forgotten.
	if !p.spent() {
		p.set = t.sets.get(values, t.now())
	}
	t.pods[s.key] = p
	t.memory.Watermark = max(t.memory.Watermark, s.created)
	return p
}

func (t *Tracker) appOfDriver(s *Sighting, counted bool) *app {
	a := t.open[s.key]
	if a == nil {
		a = &app{key: s.key, values: s.values, created: s.created, waiting: spark.Starting}
	}
	if a.values.Value() == t.sets.overflow {
		a.values = s.values // a checkpoint has only the set in which it was counted
	}
	a.id, a.name, a.uid = s.app, s.driver.name, s.driver.uid
	if !counted {
		t.submit(a)
	} else if t.open[s.key] == nil {
		a.finished = cmp.Or(s.driver.finished, t.now())
	}
	if rival := t.byAppID[a.id]; a.id != 0 && (rival == nil || rival.created <= a.created) {
		t.byAppID[a.id] = a
	}
	return a
}

func (t *Tracker) appOfExecutor(s *Sighting, counted bool) *app {
	if owner := t.pods[s.owner]; owner != nil && owner.driver {
		return owner.app
	}
	if a := cmp.Or(t.open[s.owner], t.open[s.app]); a != nil {
		return a
	}
	if a := t.byAppID[s.app]; a != nil && (a.finished == 0 || s.created <= a.finished+seconds(spark.StragglerTime)) {
		return a
	}
	leftOver := s.deleting || s.status.Ended() || t.memory.hasDeparted(s.owner) || t.memory.hasDeparted(s.app)
	if counted || leftOver || s.app == 0 {
		return nil
	}
	// Its driver runs somewhere else, or there would be no executor.
	a := &app{key: s.app, values: s.values, created: s.created, active: t.now()}
	t.submit(a)
	return a
}

func (t *Tracker) submit(a *app) {
	if len(t.open) >= MaxOpenApps && a.active != 0 {
		t.memory.depart(a.key, t.now()) // or each of its executors would be one more app
	}
	a.set = t.sets.get(a.values.Value(), t.now())
	a.set.Totals.Submitted++
	t.open[a.key] = a
	if len(t.open) > MaxOpenApps {
		t.overflows++
		t.end(a, spark.Unknown, "", "too many apps are open to follow this one", a.created)
	}
}

func (t *Tracker) updateApp(a *app, s *Sighting) {
	driver := cmp.Or(s.driver, &identity{}) // its role label may have changed since
	if a.waiting != "" && s.status == spark.Pending {
		a.waiting = s.reason
	} else if a.waiting != "" && (s.status == spark.Running || driver.started != 0) {
		a.waiting, a.started = "", cmp.Or(driver.started, t.now())
		a.set.Totals.Latency.observe(latencyBounds, a.started-a.created)
	}
	if s.status.Ended() {
		t.end(a, s.status, s.reason, driver.detail, driver.finished)
	}
}

func (t *Tracker) end(a *app, status spark.Status, reason spark.Reason, detail string, finished int64) {
	delete(t.open, a.key)
	a.finished = cmp.Or(finished, t.now())
	totals := &a.set.Totals
	switch status {
	case spark.Succeeded:
		totals.Succeeded++
	case spark.Failed:
		totals.Failed[position(failureReasons[:], reason)]++
	default:
		totals.Unknown++
	}
	duration := max(a.finished-cmp.Or(a.started, a.created, a.finished), 0)
	totals.Duration[position(outcomes[:], status)].observe(durationBounds, duration)
	if len(t.endings) < maxEndings {
		t.endings = append(t.endings, Ending{
			Namespace: namespaceIn(a.values.Value()), Pod: a.name, UID: a.uid, Status: status, Reason: reason, Detail: detail,
			Finished: time.Unix(a.finished, 0), Duration: time.Duration(duration) * time.Second,
		})
	}
}

func (t *Tracker) updateExecutor(p *pod, s *Sighting) {
	p.running, p.ended = s.status == spark.Running, s.status.Ended()
	switch s.status {
	case spark.Succeeded:
		p.set.Totals.ExecutorsSucceeded++
	case spark.Failed:
		p.set.Totals.ExecutorsFailed[position(failureReasons[:executorReasons], s.reason)]++
	}
	if p.app != nil && p.app.active != 0 {
		p.app.active = t.now()
	}
}

func (t *Tracker) forget(k key, p *pod) {
	delete(t.pods, k)
	if p.driver {
		if t.byAppID[p.app.id] == p.app {
			delete(t.byAppID, p.app.id)
		}
		t.memory.depart(k, t.now())
		t.memory.depart(p.app.id, t.now())
	}
}

// reserve follows a pod's reservation, and bills the rest of it when it ends.
func (t *Tracker) reserve(p *pod, r reservation) {
	if p.reservationEnded || r.from == 0 {
		p.held = false
		return
	}
	p.cores, p.bytes, p.billed = r.cores, r.bytes, max(p.billed, r.from)
	if !r.held {
		if r.until == 0 && p.held {
			r.until = t.now()
		}
		p.bill(r.until)
	}
	p.held, p.reservationEnded = r.held, !r.held
}

func (p *pod) bill(until int64) {
	if until <= p.billed {
		return
	}
	role, elapsed := 1, float64(until-p.billed)
	if p.driver {
		role = 0
	}
	p.set.Totals.CoreSeconds[role] += p.cores * elapsed
	p.set.Totals.ByteSeconds[role] += p.bytes * elapsed
	p.billed = until
}
