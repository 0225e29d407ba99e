package collect

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// Checkpoint is everything that a scrape shows, and that a later run needs to go on. It does not change once it is stored.
type Checkpoint struct {
	// CurrentAt is the API server's time up to which every event has been counted.
	CurrentAt time.Time `json:"writtenAt"`
	// Sequence numbers the checkpoints, across writers.
	Sequence  int64        `json:"sequence"`
	Position  string       `json:"position"`
	LabelKeys []string     `json:"labelKeys,omitempty"`
	Sets      []labelSet   `json:"sets"`
	Open      []openApp    `json:"open"`
	Names     []nameSeries `json:"names,omitempty"`
	Counted   countedPods  `json:"memory"`
	// BilledUntil is the time up to which held reservations have been counted.
	BilledUntil int64   `json:"billed"`
	Gaps        float64 `json:"gaps"`
	Overflows   float64 `json:"overflows"`
	Handover
}

// Handover is what a checkpoint's writer tells the next one.
type Handover struct {
	// Writer lets it recognise a write of its own whose reply was lost.
	Writer string `json:"writer,omitempty"`
	// Final says that it has stopped, so another need not wait to take over.
	Final bool `json:"final,omitempty"`
	// Unlogged holds the endings that have no log line yet, and Failures those that wait for their Event.
	Unlogged []Ending `json:"unlogged,omitempty"`
	Failures []Ending `json:"failures,omitempty"`
	// Runs holds those that may not be in their app's history yet.
	Runs []Run `json:"runs,omitempty"`
}

type openApp struct {
	appState
	// AppDetails is nil for all but the first MaxDetailed.
	*AppDetails
	// Set is an index of Sets.
	Set int `json:"set"`
}

// billingLag keeps running pods from being billed past an exit that their kubelet has yet to report.
const billingLag = 15 * time.Second

// Checkpoint brings everything that depends on the time up to date, and returns the whole state.
func (t *Tracker) Checkpoint(scraped Scraped) *Checkpoint {
	t.sequence++
	t.billedUntil = max(t.billedUntil, t.now-seconds(billingLag))
	for _, set := range t.sets.byValues {
		set.Gauges = gauges{}
	}
	for _, series := range t.names.byKey {
		series.Waiting = 0
	}
	t.counted.moveCutoff(t.surveyPods())
	t.counted.expireDeparted(t.now)
	t.surveyApps()
	t.sets.makeRoom(t.now)

	c := &Checkpoint{
		CurrentAt: t.CurrentAt(), Sequence: t.sequence, Position: t.position, LabelKeys: t.config.LabelKeys,
		Counted: t.counted.snapshot(), BilledUntil: t.billedUntil, Gaps: t.gaps, Overflows: t.overflows,
		Sets: make([]labelSet, 0, len(t.sets.byValues)), Open: make([]openApp, 0, len(t.open)),
	}
	index := map[*labelSet]int{}
	for i, set := range t.sets.sorted() {
		if set.Zero.active() && scraped.showedEmpty(set.Values) {
			set.Zero = zeroHold{}
		}
		set.Zero.update(scraped, t.sequence, t.now)
		index[set] = i
		c.Sets = append(c.Sets, *set)
	}
	// Those that have finished come first, since no list of pods can bring their details back.
	open := slices.SortedFunc(maps.Values(t.open), func(a, b *app) int {
		return cmp.Or(cmp.Compare(b.Finished, a.Finished), cmp.Compare(a.Created, b.Created))
	})
	for i, a := range open {
		saved := openApp{appState: a.appState, Set: index[a.set]}
		if i < MaxDetailed {
			if saved.AppDetails = new(a.details); t.pods[a.Key] != nil {
				saved.Links = spark.Links{}
			}
		}
		c.Open = append(c.Open, saved)
	}
	for _, series := range t.names.trim(t.now) {
		series.Zero.update(scraped, t.sequence, t.now)
		c.Names = append(c.Names, *series)
	}
	return c
}

// surveyPods bills reservations and counts executors. It returns the ended drivers that were created last.
func (t *Tracker) surveyPods() (recent []*app) {
	for _, p := range t.pods {
		if p.held {
			t.bill(p, t.billedUntil)
			if p.app != nil {
				p.app.holdsResources = true
			}
		}
		if !p.fullyCounted() {
			p.set.Used = t.now
		}
		switch {
		case p.driver && p.ended && p.app.Created > t.counted.NewestCreation-seconds(creationSlack):
			recent = append(recent, p.app)
		case p.driver || p.ended:
		case p.running:
			p.set.Gauges.ExecutorsRunning++
		default:
			p.set.Gauges.ExecutorsPending++
		}
		if a := p.app; a != nil && !p.driver && !p.ended {
			a.executorsAlive, a.executorsRunning = true, a.executorsRunning || p.running
			if a.Active != 0 {
				a.Active = t.now
			}
		}
	}
	return recent
}

// surveyApps takes on the apps that have waited long enough, and counts the others into the gauges.
func (t *Tracker) surveyApps() {
	for _, a := range t.open {
		a.set.Used = t.now
		waited := t.now - a.details.FinishSeen
		if a.Finished != 0 && !a.Counted && (!a.executorsAlive || waited >= seconds(executorWait)) {
			t.count(a)
		}
		switch {
		case a.Counted:
			if !a.executorsAlive && !a.holdsResources || waited >= seconds(podWait) {
				t.close(a)
			}
		case a.Finished == 0 && a.Active != 0 && t.now-a.Active > seconds(t.config.IdleTime):
			t.endUnknown(a, "an app with no driver pod has had no executors for "+t.config.IdleTime.String(), a.Active)
		default:
			t.addToGauges(a)
		}
		a.executorsAlive, a.executorsRunning, a.holdsResources, a.incomplete = false, false, false, false
	}
}

func (t *Tracker) addToGauges(a *app) {
	gauges, series, waiting := &a.set.Gauges, t.seriesOf(a), a.Waiting
	if waiting != "" {
		gauges.Pending[position(pendingReasons[:], waiting)]++
	} else if gauges.Running++; !a.executorsRunning {
		gauges.WithoutExecutors++
		waiting = noExecutors
	}
	if waiting != "" {
		series.Waiting |= 1 << position(waitingReasons, waiting)
	}
}

// Restore returns a tracker that goes on from a checkpoint. Label sets that new label keys no longer tell apart are added up.
// now is the API server's time, in case the checkpoint's came from a clock that was ahead.
func Restore(c *Checkpoint, config Config, now time.Time) *Tracker {
	t := NewTracker(config)
	t.position, t.sequence, t.gaps, t.overflows = c.Position, c.Sequence, c.Gaps, c.Overflows
	t.now, t.billedUntil = min(c.CurrentAt.Unix(), now.Unix()), c.BilledUntil
	t.counted.restore(&c.Counted)
	sets := make([]*labelSet, len(c.Sets))
	for i := range c.Sets {
		sets[i] = t.sets.restore(project(c.Sets[i].Values, c.LabelKeys, config.LabelKeys), &c.Sets[i])
	}
	for _, saved := range slices.Backward(c.Names) {
		t.names.restore(project(saved.Values, c.LabelKeys, config.LabelKeys), &saved)
	}
	for _, saved := range c.Open {
		details := ptr.Deref(saved.AppDetails, AppDetails{})
		a := &app{appState: saved.appState, details: details, set: sets[saved.Set], values: sets[saved.Set].Values, incomplete: details.Name == ""}
		t.open[a.Key] = a
		if a.Finished != 0 {
			t.finishing++
		}
		if details.Links.Pod != 0 {
			t.drivers.Put(details.Links, fromUnix(a.Finished), a)
		}
	}
	return t
}
