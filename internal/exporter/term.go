package exporter

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/sparkwarden/sparkwarden/internal/exporter/podfeed"
	"github.com/sparkwarden/sparkwarden/pkg/collect"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// term is one stretch of counting, which lasts until another exporter writes.
type term struct {
	*counter
	id      string
	tracker *collect.Tracker
	ticker  *time.Ticker
	// heard is when the watch last proved to be alive.
	heard time.Time
	// changed says that the next tick must save.
	changed bool

	// saved is the checkpoint that the next one replaces, and savedAt when it was last known to be the newest.
	saved   *stored
	savedAt time.Time
	// unlogged holds the endings that wait for a checkpoint. The first so many are inherited from the last term.
	unlogged  []collect.Ending
	inherited int
	failures  *outbox[collect.Ending]
	// unsavedRuns go to the outbox once a checkpoint has them.
	unsavedRuns []collect.Run
	runs        *outbox[collect.Run]
}

func (c *counter) lead(ctx context.Context, base *stored) error {
	t := &term{
		counter: c, id: rand.Text(), tracker: collect.NewTracker(c.config), ticker: time.NewTicker(saveInterval),
		saved: base, savedAt: time.Now(), failures: newOutbox[collect.Ending](maxQueuedEvents), runs: newOutbox[collect.Run](collect.MaxRuns),
	}
	defer t.ticker.Stop()
	if base != nil {
		t.tracker = collect.Restore(base.Checkpoint, c.config, c.clock.now())
		t.unlogged, t.inherited = slices.Clone(base.Unlogged), len(base.Unlogged)
		t.failures.add(base.Failures)
		t.unsavedRuns = slices.Clone(base.Runs)
	}
	// The outboxes are still emptied after a signal to stop.
	writing, stopWriting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWriting()
	go t.failures.run(writing, c.reporter.createEvent)
	if c.history != nil {
		go t.runs.run(writing, c.history.record)
		go c.history.keepPruning(writing)
	}

	if err := t.start(ctx); err != nil {
		return err
	}
	for failures := 0; ctx.Err() == nil; {
		began := time.Now()
		err := t.watch(ctx)
		if podfeed.Expired(err) {
			err = t.relist(ctx, err)
		}
		switch {
		case endsTerm(err):
			return err
		case err != nil && ctx.Err() == nil:
			failures = c.backOff(ctx, err, failures)
		default:
			failures = 0
			pause(ctx, pollInterval-time.Since(began))
		}
	}
	t.handOver(writing)
	return nil
}

func endsTerm(err error) bool { return errors.Is(err, errFenced) || errors.As(err, &unusableError{}) }

// start lists the pods as they were at the checkpoint, so that the watch replays what happened since.
func (t *term) start(ctx context.Context) error {
	position := t.tracker.Position()
	if position == "" {
		t.log.Info("no checkpoint; counting the pods that exist")
		return t.relist(ctx, nil)
	}
	pods, _, err := t.list(ctx, position)
	if podfeed.Expired(err) {
		return t.relist(ctx, err)
	} else if err != nil {
		return err
	}
	t.tracker.Resume(pods)
	t.log.Info("going on from the checkpoint", "resourceVersion", position, "pods", len(pods))
	t.heard, t.changed = time.Now(), true
	t.ticker.Reset(saveInterval) // so that the replay comes first, in case this term began from an older copy
	return nil
}

func (t *term) relist(ctx context.Context, gap error) error {
	began := t.clock.now()
	pods, position, err := t.list(ctx, "")
	if err != nil {
		return err
	}
	if gap != nil {
		t.log.Warn("pod events were lost; going on from a fresh list", "from", t.tracker.CurrentAt(), "until", t.clock.now(), "cause", gap)
	}
	t.tracker.Relist(pods, position, began)
	t.heard, t.changed = time.Now(), true
	return t.tick(ctx)
}

func (t *term) list(ctx context.Context, exactly string) (pods []*collect.PodSummary, position string, err error) {
	position, err = t.feed.List(ctx, exactly, func(pod *corev1.Pod) {
		if summary := t.config.Summarize(pod, false); summary != nil {
			pods = append(pods, summary)
		}
	})
	if err != nil {
		return nil, "", fmt.Errorf("listing pods: %w", err)
	}
	return pods, position, nil
}

// podEvent is a watch event, condensed.
type podEvent struct {
	summary  *collect.PodSummary
	position string
	// at is zero for a bookmark.
	at time.Time
}

// watch counts the events of one watch. Two things alone move the tracker's time: the API server's date on
// an event, and a watch that ran its whole course with none, on a watch cache that was current.
func (t *term) watch(ctx context.Context) error {
	watching, cancel := context.WithCancel(ctx)
	defer cancel()
	began, beganOnServer, after := time.Now(), t.clock.now(), t.tracker.Position()
	events, ended, cacheChecked := make(chan podEvent), make(chan error, 1), make(chan error, 1)
	go func() { cacheChecked <- t.feed.CheckCache(watching) }()
	var lasted time.Duration // not measured below, where a save may hold the loop up
	go func() {
		err := t.feed.Follow(watching, after, func(kind watch.EventType, pod *corev1.Pod) {
			select {
			case events <- podEvent{t.config.Summarize(pod, kind == watch.Deleted), pod.ResourceVersion, spark.ChangedAt(pod)}:
			case <-watching.Done():
			}
		})
		lasted = time.Since(began)
		ended <- err
	}()
	for quiet := true; ; {
		select {
		case event := <-events:
			if ctx.Err() != nil {
				return nil // an earlier event may have been dropped
			}
			if !event.at.IsZero() {
				// A pod's writer can set these dates too.
				t.tracker.Advance(earlier(event.at, t.clock.now()))
				quiet, t.heard, t.changed = false, time.Now(), true
			}
			t.tracker.Observe(event.summary, event.position)
		case err := <-ended:
			if err != nil || !quiet || lasted < podfeed.WatchTime || ctx.Err() != nil {
				return err
			}
			t.heard = time.Now()
			if err := <-cacheChecked; err != nil {
				t.log.Warn("no pod events came, but the API server's watch cache may be behind; running pods are billed once it is current", "cause", err)
			} else {
				t.tracker.Advance(beganOnServer.Add(podfeed.WatchTime))
			}
			return nil
		case <-t.ticker.C:
			if err := t.tick(ctx); err != nil {
				return err
			}
		}
	}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// tick saves if that is due, and fails only if the term is over. Any other write can be made up for by the next.
func (t *term) tick(ctx context.Context) error {
	if !t.changed {
		// Without a live watch the saves stop, so that an exporter that stands by can take over.
		t.changed = time.Since(t.heard) < 3*podfeed.WatchTime
		return nil
	}
	err := t.save(ctx, false)
	t.ticker.Reset(saveInterval) // or a save that takes longer than that would leave no time for events
	if err != nil && !endsTerm(err) {
		t.log.Error("counting goes on, but scrapes stay at the last checkpoint", "error", err)
		return nil
	}
	return err
}
