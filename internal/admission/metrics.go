package admission

import (
	"cmp"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/sparkwarden/sparkwarden/pkg/mutate"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// The values of the label "result".
const (
	patched   = "patched"
	unchanged = "unchanged"
	refused   = "refused"
	failed    = "error"
)

// maxNamedPolicies bounds the values of the label "policy", as policies may come and go with each job.
const maxNamedPolicies = 1000

type podMetrics struct {
	admissions, notes *prometheus.CounterVec
	duration          prometheus.Histogram

	mutex sync.Mutex
	named map[string]bool
}

func newMetrics(registry prometheus.Registerer) *podMetrics {
	m := &podMetrics{
		admissions: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "sparkwarden_admissions_total", Help: "Reviews of pods, by how they were answered.",
		}, []string{"role", "result"}),
		notes: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "sparkwarden_notes_total", Help: "Settings that were left out, overrode the pod, refused it or were only dry-run.",
		}, []string{"policy", "kind"}),
		duration: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "sparkwarden_admission_duration_seconds", Help: "Time to read and answer the review of a pod.",
			Buckets: prometheus.ExponentialBuckets(0.00005, 3, 11),
		}),
		named: map[string]bool{},
	}
	registry.MustRegister(m.admissions, m.notes, m.duration)
	for _, role := range []string{string(spark.Driver), string(spark.Executor), "none"} {
		for _, result := range []string{patched, unchanged, refused, failed} {
			m.admissions.WithLabelValues(role, result)
		}
	}
	return m
}

func outcomeOf(response *admissionv1.AdmissionResponse) string {
	if !response.Allowed {
		return refused
	} else if response.Patch != nil {
		return patched
	}
	return unchanged
}

func (m *podMetrics) observe(role spark.Role, result string, took time.Duration) {
	m.admissions.WithLabelValues(cmp.Or(string(role), "none"), result).Inc()
	m.duration.Observe(took.Seconds())
}

func (m *podMetrics) count(notes []mutate.Note) {
	for _, note := range notes {
		kind := string(note.Kind)
		if note.DryRun {
			kind = "dry_run"
		}
		m.notes.WithLabelValues(m.label(note.Policy.ID), kind).Inc()
	}
}

func (m *podMetrics) label(policy string) string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !m.named[policy] && len(m.named) == maxNamedPolicies {
		return "_overflow"
	}
	m.named[policy] = true
	return policy
}
