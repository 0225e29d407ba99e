package collect

import (
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
)

// maxEmptySets bounds the namespaces that get series at zero before their first app.
const maxEmptySets = 500

// Metrics returns the checkpoint as metric families. Those of the namespaces that have no counts yet are at zero,
// since Prometheus sees no increase in a series' first sample.
//
// A Collector would serve, but a registry checks, sorts and copies every sample on every scrape.
func (c *Checkpoint) Metrics(namespaces []string) []*dto.MetricFamily {
	r := &rendering{}
	for _, set := range c.withEmptySets(namespaces) {
		r.begin(c.LabelKeys, set.Values)
		t, g := &set.Totals, &set.Gauges
		r.counter("spark_apps_submitted_total", "Apps whose driver pod, or first executor, was created.", nil, t.Submitted)
		r.gauge("spark_apps_pending", "Apps whose driver has not started yet.", byPendingReason, g.Pending[:]...)
		r.gauge("spark_apps_running", "Apps whose driver runs.", nil, g.Running)
		r.gauge("spark_apps_without_executors", "Running apps that have no running executor.", nil, g.WithoutExecutors)
		r.counter("spark_apps_succeeded_total", "Apps whose driver exited with 0.", nil, t.Succeeded)
		r.counter("spark_apps_failed_total", "Apps that failed or were stopped.", byFailureReason, t.Failed[:]...)
		r.counter("spark_apps_unknown_total", "Apps that ended where no pod could tell how.", nil, t.Unknown)
		r.histogram("spark_apps_start_latency_seconds", "Time from the driver pod's creation to the start of Spark's container.", nil, &latencyBounds, t.Latency)
		r.histogram("spark_apps_duration_seconds", "Time from an app's start, or its creation if it never started, to its end.", byOutcome, &durationBounds, t.Duration[:]...)
		r.gauge("spark_executors_pending", "Executors that have not started yet.", nil, g.ExecutorsPending)
		r.gauge("spark_executors_running", "Executors that run.", nil, g.ExecutorsRunning)
		r.counter("spark_executors_succeeded_total", "Executors that exited with 0, or that Spark removed.", nil, t.ExecutorsSucceeded)
		r.counter("spark_executors_failed_total", "Executors that failed.", byFailureReason, t.ExecutorsFailed[:]...)
		r.counter("spark_requested_cpu_core_seconds_total", "CPU requested by pods, times their time on a node.", byRole, t.CoreSeconds[:]...)
		r.counter("spark_requested_memory_byte_seconds_total", "Memory requested by pods, times their time on a node.", byRole, t.ByteSeconds[:]...)
	}
	own := &rendering{}
	own.counter("sparkwarden_exporter_watch_gaps_total", "Times that pod events were lost, and counts were settled against a fresh list.", nil, c.Gaps)
	own.counter("sparkwarden_exporter_overflowed_apps_total", "Apps counted as unknown because too many were open.", nil, c.Overflows)
	own.gauge("sparkwarden_exporter_label_sets", "Label sets that have counts.", nil, float64(len(c.Sets)))
	return append(r.families, own.families...)
}

func (c *Checkpoint) withEmptySets(namespaces []string) []*labelSet {
	sets, present := make([]*labelSet, len(c.Sets)), map[string]bool{}
	for i := range c.Sets {
		sets[i], present[c.Sets[i].Values] = &c.Sets[i], true
	}
	room := min(maxEmptySets, MaxLabelSets-len(sets))
	for _, namespace := range namespaces {
		if values := namespace + strings.Repeat(separator, len(c.LabelKeys)); room > 0 && !present[values] {
			sets, present[values] = append(sets, &labelSet{Values: values}), true
			room--
		}
	}
	slices.SortFunc(sets, func(a, b *labelSet) int { return strings.Compare(a.Values, b.Values) })
	return sets
}

// A dimension is a further label, with a pair for each of its values.
type dimension []*dto.LabelPair

var (
	byPendingReason = dimensionOf("reason", pendingReasons[:])
	byFailureReason = dimensionOf("reason", failureReasons[:])
	byOutcome       = dimensionOf("outcome", outcomes[:])
	byRole          = dimensionOf("role", roles[:])
)

func dimensionOf[T ~string](name string, values []T) (d dimension) {
	for _, value := range values {
		d = append(d, &dto.LabelPair{Name: &name, Value: new(strings.ToLower(string(value)))})
	}
	return d
}

// rendering adds one label set after another to the same families, which must come in the same order each time.
type rendering struct {
	families []*dto.MetricFamily
	next     int
	names    []string
	labels   []*dto.LabelPair
}

func (r *rendering) begin(keys []string, values string) {
	if r.names == nil {
		r.names = []string{"namespace"}
		for _, key := range keys {
			r.names = append(r.names, labelName(key))
		}
	}
	r.next, r.labels = 0, nil
	for i, value := range strings.Split(values, separator) {
		r.labels = append(r.labels, &dto.LabelPair{Name: &r.names[i], Value: &value})
	}
}

func (r *rendering) counter(name, help string, by dimension, values ...float64) {
	for i, metric := range r.add(name, help, dto.MetricType_COUNTER, by, len(values)) {
		metric.Counter = &dto.Counter{Value: &values[i]}
	}
}

func (r *rendering) gauge(name, help string, by dimension, values ...float64) {
	for i, metric := range r.add(name, help, dto.MetricType_GAUGE, by, len(values)) {
		metric.Gauge = &dto.Gauge{Value: &values[i]}
	}
}

func (r *rendering) histogram(name, help string, by dimension, b *bounds, values ...histogram) {
	for i, metric := range r.add(name, help, dto.MetricType_HISTOGRAM, by, len(values)) {
		h := &values[i]
		metric.Histogram = &dto.Histogram{SampleCount: new(uint64(sum(h.Buckets[:]))), SampleSum: &h.Sum, Bucket: make([]*dto.Bucket, len(b))}
		for j := range b {
			metric.Histogram.Bucket[j] = &dto.Bucket{UpperBound: &b[j], CumulativeCount: new(uint64(sum(h.Buckets[:j+1])))}
		}
	}
}

// add appends n labelled metrics to the next family, and returns them.
func (r *rendering) add(name, help string, kind dto.MetricType, by dimension, n int) []*dto.Metric {
	if r.next == len(r.families) {
		r.families = append(r.families, &dto.MetricFamily{Name: new(name), Help: new(help), Type: kind.Enum()})
	}
	family := r.families[r.next]
	r.next++
	for i := range n {
		metric := &dto.Metric{Label: r.labels}
		if by != nil {
			metric.Label = append(slices.Clip(r.labels), by[i])
		}
		family.Metric = append(family.Metric, metric)
	}
	return family.Metric[len(family.Metric)-n:]
}
