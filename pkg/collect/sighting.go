package collect

import (
	"strings"
	"time"
	"unique"

	"github.com/cespare/xxhash/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/resource"

	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// key stands for a UID or an app id, in 8 bytes. Zero is none. Among Kubernetes' 150,000 pods,
// the odds that two share one are below one in a billion.
type key uint64

func keyOf[T ~string](text T) key {
	if text == "" {
		return 0
	}
	return key(xxhash.Sum64String(string(text)))
}

// Sighting is the little that counting needs of one version of a pod. Times are Unix seconds, or zero.
type Sighting struct {
	key, owner, app key
	values          unique.Handle[string]
	driver          *identity // nil for an executor
	status          spark.Status
	reason          spark.Reason
	created         int64
	reserved        reservation
	deleting, gone  bool
}

// identity is what an app's log line, Event and histograms need beyond that.
type identity struct {
	name              string
	uid               types.UID
	detail            string
	started, finished int64
}

type reservation struct {
	from, until  int64
	cores, bytes float64
	held         bool
}

// Sight condenses a pod, or returns nil if it is not one to count. gone says that it has been removed.
func (c Config) Sight(pod *corev1.Pod, gone bool) *Sighting {
	role := spark.RoleOf(pod.Labels)
	if role == "" || pod.UID == "" || !c.Covers(pod.Namespace) {
		return nil
	}
	state, ties := spark.StateOf(pod, gone), spark.TiesOf(pod)
	s := &Sighting{
		key: keyOf(pod.UID), owner: keyOf(ties.Owner), app: keyOf(ties.App),
		values: unique.Make(c.labelValues(pod)),
		status: state.Status, reason: state.Reason,
		created:  unix(pod.CreationTimestamp.Time),
		reserved: reservationOf(pod, gone),
		deleting: pod.DeletionTimestamp != nil, gone: gone,
	}
	if role == spark.Driver {
		s.driver = &identity{name: pod.Name, uid: pod.UID, started: unix(state.Started), finished: unix(state.Finished)}
		if state.Status == spark.Failed {
			s.driver.detail = shorten(state.Detail)
		}
	}
	return s
}

func (s *Sighting) namespace() string { return namespaceIn(s.values.Value()) }

func (c Config) labelValues(pod *corev1.Pod) string {
	values := pod.Namespace
	for _, key := range c.LabelKeys {
		values += separator + pod.Labels[key]
	}
	return values
}

func reservationOf(pod *corev1.Pod, gone bool) reservation {
	r := spark.ReservationOf(pod, gone)
	if r.From.IsZero() {
		return reservation{}
	}
	requests := resource.PodRequests(pod, resource.PodResourcesOptions{})
	// The bound keeps an absurd request from making a total infinite, which JSON cannot hold.
	amount := func(name corev1.ResourceName) float64 {
		quantity := requests[name]
		return min(max(quantity.AsApproximateFloat64(), 0), 1e18)
	}
	return reservation{from: unix(r.From), until: unix(r.Until), held: r.Held, cores: amount(corev1.ResourceCPU), bytes: amount(corev1.ResourceMemory)}
}

// shorten keeps a message from the cluster within what an Event may hold.
func shorten(text string) string {
	const limit = 512
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}

func unix(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}
