package exporter

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
)

// confirmTimeout is how long a scrape waits for the API server before it shows the last checkpoint known.
const confirmTimeout = 2 * time.Second

// scraper shows the checkpoint, and nothing that is not in it yet: after a crash that would be a step back,
// which Prometheus reads as a reset.
type scraper struct {
	counter    *counter
	namespaces *namespaces
	own        *prometheus.Registry
	started    time.Time
	// turn lets one scrape at a time ask the API server.
	turn chan struct{}

	// Scrapes of one checkpoint share its families, so that slow clients cost no memory each.
	mutex     sync.Mutex
	shown     *stored
	shownWith *[]string
	families  []*dto.MetricFamily
}

func newScrapeHandler(c *counter, n *namespaces) http.Handler {
	s := &scraper{counter: c, namespaces: n, own: prometheus.NewRegistry(), started: time.Now(), turn: make(chan struct{}, 1)}
	s.own.MustRegister(
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "sparkwarden_exporter_checkpoint_age_seconds",
			Help: "Time since the checkpoint that scrapes show was written.",
		}, s.age),
	)
	handler := promhttp.HandlerFor(s, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.isSmall() {
			r.Header.Del("Accept-Encoding")
		}
		handler.ServeHTTP(w, r)
	})
}

// isSmall reports whether a scrape is about half a megabyte at most. Sending that is quicker than compressing it.
func (s *scraper) isSmall() bool {
	const labelSets = 100
	latest := s.counter.store.latest()
	return latest == nil || max(len(latest.Sets), len(*s.namespaces.sorted.Load())) <= labelSets
}

func (s *scraper) age() float64 {
	if latest := s.counter.store.latest(); latest != nil {
		return max(time.Since(latest.WrittenAt).Seconds(), 0)
	}
	return time.Since(s.started).Seconds()
}

// Gather implements prometheus.Gatherer.
func (s *scraper) Gather() ([]*dto.MetricFamily, error) {
	// An exporter that stands by, and cannot confirm its copy, may be behind what the other one has shown.
	current := s.confirm() || !s.counter.standingBy.Load()
	own, err := s.own.Gather()
	if !current {
		return own, err
	}
	return slices.Concat(s.counts(), own), err
}

// confirm makes sure that the store has the newest checkpoint. With two exporters behind one Service,
// that is what keeps a scrape of one from being older than the last scrape of the other.
func (s *scraper) confirm() bool {
	ctx, cancel := context.WithTimeout(context.Background(), confirmTimeout)
	defer cancel()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
		_, err := s.counter.store.load(ctx)
		return err == nil
	case <-ctx.Done():
		return false
	}
}

func (s *scraper) counts() []*dto.MetricFamily {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	latest, names := s.counter.store.latest(), s.namespaces.sorted.Load()
	if latest != nil && (latest != s.shown || names != s.shownWith) {
		s.families = nil // so that the old ones can be collected meanwhile
		s.shown, s.shownWith, s.families = latest, names, latest.Metrics(*names)
	}
	return s.families
}
