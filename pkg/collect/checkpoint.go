package collect

import (
	"maps"
	"slices"
	"time"
	"unique"

	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// Checkpoint is everything that a scrape shows, and that a later run needs to go on. It does not change.
type Checkpoint struct {
	WrittenAt time.Time `json:"writtenAt"`
	// Final says that its writer has stopped, so another need not wait to take over.
	Final     bool       `json:"final,omitempty"`
	Position  string     `json:"position"`
	LabelKeys []string   `json:"labelKeys,omitempty"`
	Sets      []labelSet `json:"sets"`
	Open      []openApp  `json:"open"`
	Memory    memory     `json:"memory"`
	Billed    int64      `json:"billed"`
	Gaps      float64    `json:"gaps"`
	Overflows float64    `json:"overflows"`
}

type openApp struct {
	Key key `json:"key"`
	// Set is an index of Sets.
	Set     int          `json:"set"`
	Name    string       `json:"name,omitempty"`
	Waiting spark.Reason `json:"waiting,omitempty"`
	Created int64        `json:"created"`
	Started int64        `json:"started,omitempty"`
	Active  int64        `json:"active,omitempty"`
}

const (
	// replayTime is given to a watch to catch up, before the clock is applied to what may be old news.
	replayTime = 3 * time.Second
	// maxNameBytes bounds the names of open apps in a checkpoint. They serve only the log line of one that vanishes.
	maxNameBytes = 64 << 10
)

// Checkpoint brings everything that depends on the clock up to date, and returns the whole state.
func (t *Tracker) Checkpoint() *Checkpoint {
	t.seen = t.now()
	caughtUp := t.seen-t.replayBegan >= seconds(replayTime)
	if caughtUp {
		t.billed = t.seen
	}
	for _, set := range t.sets.byValues {
		set.Gauges = gauges{}
	}
	t.memory.advance(t.surveyPods(caughtUp))
	t.memory.expire(t.seen)
	t.surveyApps(caughtUp)
	t.sets.makeRoom(t.seen)

	c := &Checkpoint{
		WrittenAt: t.clock(), Position: t.position, LabelKeys: t.config.LabelKeys, Memory: t.memory,
		Billed: t.billed, Gaps: t.gaps, Overflows: t.overflows,
		Sets: make([]labelSet, 0, len(t.sets.byValues)), Open: make([]openApp, 0, len(t.open)),
	}
	c.Memory.Horizons, c.Memory.Departed, c.Memory.departed = maps.Clone(t.memory.Horizons), slices.Clone(t.memory.Departed), nil
	index := map[*labelSet]int{}
	for i, set := range t.sets.sorted() {
		index[set] = i
		c.Sets = append(c.Sets, *set)
	}
	nameBytes := 0
	for _, a := range t.open {
		saved := openApp{Key: a.key, Set: index[a.set], Waiting: a.waiting, Created: a.created, Started: a.started, Active: a.active}
		if nameBytes += len(a.name); nameBytes <= maxNameBytes {
			saved.Name = a.name
		}
		c.Open = append(c.Open, saved)
	}
	return c
}

// surveyPods bills reservations and counts executors. It returns the ended drivers near the watermark.
func (t *Tracker) surveyPods(caughtUp bool) (recent []*app) {
	for _, p := range t.pods {
		if p.held && caughtUp {
			p.bill(t.seen)
		}
		if !p.spent() {
			p.set.Used = t.seen
		}
		switch {
		case p.driver && p.ended && p.app.created > t.memory.Watermark-seconds(creationSlack):
			recent = append(recent, p.app)
		case p.driver || p.ended:
		case p.running:
			p.set.Gauges.ExecutorsRunning++
		default:
			p.set.Gauges.ExecutorsPending++
		}
		if a := p.app; a != nil && !p.driver && !p.ended {
			a.executorsRunning = a.executorsRunning || p.running
			if a.active != 0 {
				a.active = t.seen
			}
		}
	}
	return recent
}

// surveyApps ends idle apps that have no driver pod, and counts the open ones.
func (t *Tracker) surveyApps(caughtUp bool) {
	for _, a := range t.open {
		a.set.Used = t.seen
		switch {
		case a.active != 0 && caughtUp && t.seen-a.active > seconds(t.config.IdleTime):
			t.end(a, spark.Unknown, "", "an app with no driver pod has had no executors for "+t.config.IdleTime.String(), a.active)
		case a.waiting != "":
			a.set.Gauges.Pending[position(pendingReasons[:], a.waiting)]++
		default:
			a.set.Gauges.Running++
			if !a.executorsRunning {
				a.set.Gauges.WithoutExecutors++
			}
		}
		a.executorsRunning = false
	}
}

// Restore returns a tracker that goes on from a checkpoint. Label sets that new label keys no longer tell apart are added up.
func Restore(c *Checkpoint, config Config, clock func() time.Time) *Tracker {
	t := NewTracker(config, clock)
	t.position, t.billed, t.seen, t.gaps, t.overflows = c.Position, c.Billed, c.WrittenAt.Unix(), c.Gaps, c.Overflows
	t.memory.Scope, t.memory.Recent = c.Memory.Scope, c.Memory.Recent
	t.memory.Watermark, t.memory.savedWatermark = c.Memory.Watermark, c.Memory.Watermark
	maps.Copy(t.memory.Horizons, c.Memory.Horizons)
	for _, d := range c.Memory.Departed {
		t.memory.depart(d.Key, d.At)
	}
	sets := make([]*labelSet, len(c.Sets))
	for i := range c.Sets {
		saved := &c.Sets[i]
		sets[i] = t.sets.restore(project(saved.Values, c.LabelKeys, config.LabelKeys), saved.Used)
		sets[i].Totals.add(&saved.Totals)
	}
	for _, a := range c.Open {
		t.open[a.Key] = &app{
			key: a.Key, set: sets[a.Set], values: unique.Make(sets[a.Set].Values), name: a.Name,
			waiting: a.Waiting, created: a.Created, started: a.Started, active: a.Active,
		}
	}
	return t
}
