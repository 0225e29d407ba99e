package exporter

import (
	"context"
	"fmt"
	"hash/crc32"
	"log/slog"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/sparkwarden/sparkwarden/pkg/collect"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// FailureEventReason is the reason of the Event on a failed app's driver pod.
const FailureEventReason = "SparkAppFailed"

const (
	maxQueuedEvents = 10000
	// eventLifetime is the API server's default. A failure older than that, found at the first start, gets no Event.
	eventLifetime = time.Hour
	eventAttempts = 3
)

// reporter logs each ending, and records each failure as an Event. client-go's recorder would drop
// Events in a burst, and those still queued at shutdown.
type reporter struct {
	client   rest.Interface
	log      *slog.Logger
	failures chan *collect.Ending
}

func (r *reporter) report(endings []collect.Ending) {
	for _, e := range endings {
		r.log.Info("app ended", "namespace", e.Namespace, "pod", e.Pod, "uid", e.UID,
			"outcome", strings.ToLower(string(e.Status)), "reason", e.Reason, "duration", e.Duration, "detail", e.Detail)
		if e.Status != spark.Failed || time.Since(e.Finished) > eventLifetime {
			continue
		}
		select {
		case r.failures <- &e:
		default:
			r.log.Warn("too many Events are waiting; this failure gets none", "namespace", e.Namespace, "pod", e.Pod)
		}
	}
}

// run creates Events until failures is closed and empty, or ctx ends.
func (r *reporter) run(ctx context.Context) {
	for failure := range r.failures {
		if err := r.create(ctx, eventFor(failure)); ctx.Err() != nil {
			return
		} else if err != nil {
			r.log.Warn("a failure got no Event", "namespace", failure.Namespace, "pod", failure.Pod, "error", err)
		}
	}
}

func (r *reporter) create(ctx context.Context, event *corev1.Event) (err error) {
	for range eventAttempts {
		err = r.client.Post().Namespace(event.Namespace).Resource("events").Body(event).Timeout(requestTimeout).Do(ctx).Error()
		switch {
		case err == nil, apierrors.IsAlreadyExists(err), apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
			return nil
		case apierrors.IsForbidden(err), apierrors.IsNotFound(err), apierrors.IsInvalid(err):
			return err
		}
		pause(ctx, time.Second)
	}
	return err
}

func eventFor(e *collect.Ending) *corev1.Event {
	// The name comes from the pod's UID, so a retry cannot make a second Event.
	name := fmt.Sprintf("%s.%08x", strings.TrimRight(fmt.Sprintf("%.240s", e.Pod), ".-"), crc32.ChecksumIEEE([]byte(e.UID)))
	at := metav1.NewTime(e.Finished)
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: e.Namespace, Name: name},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: e.Namespace, Name: e.Pod, UID: e.UID},
		Type:           corev1.EventTypeWarning,
		Reason:         FailureEventReason,
		Message:        fmt.Sprintf("%s: %s", e.Reason, e.Detail),
		Source:         corev1.EventSource{Component: "sparkwarden-exporter"},
		FirstTimestamp: at, LastTimestamp: at, Count: 1,
	}
}
