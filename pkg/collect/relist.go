package collect

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// Resume takes in the pods as they were at exactly Position, and counts none of them again.
// Only namespaces that the earlier run did not cover are counted.
func (t *Tracker) Resume(pods []*Sighting) {
	counted := t.memory.counted()
	t.takeList(pods, func(s *Sighting) bool { return covers(t.memory.Scope, s.namespace()) || counted(s) })
}

// Settle takes in a fresh list: the first ever, or one after events were lost, which is a gap.
// What is new is counted, and open apps that have vanished end as unknown.
func (t *Tracker) Settle(pods []*Sighting, position string) {
	if t.position != "" {
		t.gaps++
	}
	counted := t.memory.counted()
	if t.pods != nil {
		counted = func(*Sighting) bool { return false } // the tracker knows every pod that it has counted
	}
	t.takeList(pods, counted)
	t.position = position
}

func (t *Tracker) takeList(pods []*Sighting, counted func(*Sighting) bool) {
	if t.pods == nil {
		t.pods = make(map[key]*pod, len(pods))
	}
	listed := make(map[key]struct{}, len(pods))
	for _, drivers := range []bool{true, false} { // drivers first, so that executors find them
		for _, s := range pods {
			if (s.driver != nil) == drivers {
				listed[s.key] = struct{}{}
				t.see(s, counted(s))
			}
		}
	}
	for k, a := range t.open {
		if _, exists := listed[k]; !exists && a.active == 0 {
			t.end(a, spark.Unknown, "", "the driver pod went while the exporter was not watching it", t.seen)
			t.memory.depart(k, t.now())
		}
	}
	for k, p := range t.pods {
		if _, exists := listed[k]; !exists {
			t.forget(k, p)
		}
	}
	t.memory.rescope(t.config.Namespaces)
	t.ExpectReplay()
}

// ExpectReplay says that the next events may be old. Until they are in, nothing is billed or ended by the clock.
func (t *Tracker) ExpectReplay() { t.replayBegan = t.now() }

const (
	// creationSlack is how much later than a younger pod one may be stored: admission takes time, and clocks differ.
	creationSlack = time.Minute
	maxRecent     = 4000
	maxDeparted   = 4000
	everywhere    = ""
)

// memory is how a later run tells, with no list of all pods, which ones have been counted.
type memory struct {
	// Scope is the namespaces that were watched. None means all.
	Scope []string `json:"scope,omitempty"`
	// Watermark is the latest creation time seen.
	Watermark int64 `json:"watermark"`
	// Horizons gives, for a namespace or else for everywhere, the time up to which all drivers created were counted.
	Horizons map[string]int64 `json:"horizons"`
	// Recent holds the ended drivers that exist and were created after the horizon.
	Recent []key `json:"recent,omitempty"`
	// Departed holds the UIDs and app ids of drivers that went lately, oldest first. Their executors are no new app.
	Departed []departure `json:"departed,omitempty"`

	departed map[key]int
	// savedWatermark is the watermark that the earlier run left.
	savedWatermark int64
}

type departure struct {
	Key key   `json:"key"`
	At  int64 `json:"at"`
}

// counted returns the test of whether an earlier run has seen a pod. In doubt it says yes, so nothing counts twice.
func (m *memory) counted() func(*Sighting) bool {
	recent := slices.Sorted(slices.Values(m.Recent))
	return func(s *Sighting) bool {
		horizon := m.horizon(s.namespace())
		if s.driver == nil {
			return horizon != 0 && s.created <= horizon+seconds(creationSlack)
		}
		_, isRecent := slices.BinarySearch(recent, s.key)
		return isRecent || horizon != 0 && s.created <= horizon
	}
}

func (m *memory) horizon(namespace string) int64 {
	if horizon, own := m.Horizons[namespace]; own {
		return horizon
	}
	return m.Horizons[everywhere]
}

// rescope closes the horizon of the namespaces that are no longer watched, in case they are again one day.
func (m *memory) rescope(scope []string) {
	horizons := map[string]int64{}
	if len(scope) > 0 {
		maps.Copy(horizons, m.Horizons)
		for _, namespace := range orEverywhere(m.Scope) {
			if _, watched := horizons[namespace]; watched {
				horizons[namespace] = max(horizons[namespace], m.savedWatermark)
			}
		}
	}
	for _, namespace := range orEverywhere(scope) {
		horizons[namespace] = m.horizon(namespace)
	}
	m.Scope, m.Horizons = scope, horizons
}

// advance moves the horizon up to the watermark's slack, and further if too many ended drivers lie past it.
func (m *memory) advance(ended []*app) {
	horizon := m.Watermark - seconds(creationSlack)
	if len(ended) > maxRecent {
		slices.SortFunc(ended, func(a, b *app) int { return cmp.Compare(b.created, a.created) })
		horizon = ended[maxRecent].created
	}
	m.Recent = nil
	for _, a := range ended {
		if a.created > horizon {
			m.Recent = append(m.Recent, a.key)
		}
	}
	for _, namespace := range orEverywhere(m.Scope) {
		m.Horizons[namespace] = max(m.Horizons[namespace], horizon)
	}
}

func orEverywhere(scope []string) []string {
	if len(scope) == 0 {
		return []string{everywhere}
	}
	return scope
}

func (m *memory) hasDeparted(k key) bool { return m.departed[k] > 0 }

func (m *memory) depart(k key, now int64) {
	if k == 0 {
		return
	}
	if m.departed == nil {
		m.departed = map[key]int{}
	}
	m.Departed = append(m.Departed, departure{k, now})
	m.departed[k]++
	m.expire(now)
}

func (m *memory) expire(now int64) {
	for len(m.Departed) > maxDeparted || len(m.Departed) > 0 && now-m.Departed[0].At > seconds(spark.StragglerTime) {
		k := m.Departed[0].Key
		if m.departed[k]--; m.departed[k] == 0 {
			delete(m.departed, k)
		}
		m.Departed = m.Departed[1:]
	}
}
