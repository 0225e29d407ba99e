package exporter

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/sparkwarden/sparkwarden/internal/exporter/podfeed"
	"github.com/sparkwarden/sparkwarden/pkg/collect"
)

const (
	// saveInterval is the time between checkpoints while pods change. It doubles while they do not.
	saveInterval = time.Second
	// takeoverTime is how long another exporter's checkpoint must stay the same before this one goes on from it.
	takeoverTime = 6 * time.Second
	pollInterval = 500 * time.Millisecond
	maxRetryWait = 8 * time.Second
)

// counter keeps the checkpoint current, or stands by while another exporter does.
type counter struct {
	config   collect.Config
	feed     podfeed.Feed
	store    *store
	reporter *reporter
	log      *slog.Logger
	// standingBy says that somebody else has written the checkpoint since this exporter last did.
	standingBy atomic.Bool
}

// run returns at the end of ctx, or for a checkpoint that cannot be used.
func (c *counter) run(ctx context.Context) error {
	for failures := 0; ctx.Err() == nil; {
		base, err := c.awaitTurn(ctx)
		if err == nil {
			err = c.lead(ctx, base)
		}
		switch {
		case errors.As(err, &unusableError{}):
			return err
		case fenced(err):
			c.log.Info("another exporter writes the checkpoint; standing by (to count other namespaces, this one needs its own --shard)")
			c.standingBy.Store(true)
			failures = 0
		case err != nil && ctx.Err() == nil:
			failures = c.backOff(ctx, err, failures)
		}
	}
	return nil
}

// awaitTurn returns the checkpoint to go on from: at once, unless another exporter keeps writing it.
func (c *counter) awaitTurn(ctx context.Context) (*stored, error) {
	version, since := "", time.Now()
	for {
		current, err := c.store.load(ctx)
		if err != nil || current == nil || current.Final || !c.standingBy.Load() {
			return current, err
		}
		if current.metadata.ResourceVersion != version {
			version, since = current.metadata.ResourceVersion, time.Now()
		} else if time.Since(since) > takeoverTime {
			return current, nil
		}
		pause(ctx, pollInterval)
	}
}

// term is one stretch of counting, which lasts until another exporter writes.
type term struct {
	*counter
	tracker *collect.Tracker
	saved   *stored
	ticker  *time.Ticker
	// changed says that the next tick must save.
	changed bool
}

func (c *counter) lead(ctx context.Context, base *stored) error {
	t := &term{counter: c, tracker: collect.NewTracker(c.config, time.Now), saved: base, ticker: time.NewTicker(saveInterval)}
	defer t.ticker.Stop()
	if base != nil {
		t.tracker = collect.Restore(base.Checkpoint, c.config, time.Now)
	}
	if err := t.start(ctx); err != nil {
		return err
	}
	for failures := 0; ctx.Err() == nil; {
		began := time.Now()
		err := t.watch(ctx)
		if podfeed.Expired(err) {
			err = t.settle(ctx, err)
		}
		if time.Since(began) > maxRetryWait {
			failures = 0
		}
		switch {
		case fenced(err):
			return err
		case err != nil && ctx.Err() == nil:
			failures = c.backOff(ctx, err, failures)
			t.tracker.ExpectReplay()
		default:
			pause(ctx, pollInterval-time.Since(began))
		}
	}
	return t.handOver(ctx)
}

// start lists the pods as they were at the checkpoint, so that the watch replays what happened since.
func (t *term) start(ctx context.Context) error {
	position := t.tracker.Position()
	if position == "" {
		t.log.Info("no checkpoint; counting the pods that exist")
		return t.settle(ctx, nil)
	}
	pods, _, err := t.list(ctx, position)
	if podfeed.Expired(err) {
		return t.settle(ctx, err)
	} else if err != nil {
		return err
	}
	t.tracker.Resume(pods)
	t.log.Info("going on from the checkpoint", "resourceVersion", position, "pods", len(pods))
	return t.keep(ctx)
}

func (t *term) settle(ctx context.Context, gap error) error {
	if gap != nil {
		t.log.Warn("pod events were lost; settling against a fresh list", "cause", gap)
	}
	pods, position, err := t.list(ctx, "")
	if err != nil {
		return err
	}
	t.tracker.Settle(pods, position)
	return t.keep(ctx)
}

func (t *term) list(ctx context.Context, exactly string) (pods []*collect.Sighting, position string, err error) {
	position, err = t.feed.List(ctx, exactly, func(pod *corev1.Pod) {
		if sighting := t.config.Sight(pod, false); sighting != nil {
			pods = append(pods, sighting)
		}
	})
	if err != nil {
		return nil, "", fmt.Errorf("listing pods: %w", err)
	}
	return pods, position, nil
}

// watch counts events until the watch ends. Only it saves by the clock, so a broken watch shows as an old checkpoint.
func (t *term) watch(ctx context.Context) error {
	events, err := t.feed.Watch(ctx, t.tracker.Position())
	if err != nil {
		return fmt.Errorf("watching pods: %w", err)
	}
	defer events.Stop()
	for {
		select {
		case event, open := <-events.ResultChan():
			if !open {
				return nil
			}
			pod, err := podfeed.Pod(event)
			if err != nil {
				return fmt.Errorf("watching pods: %w", err)
			}
			t.tracker.Observe(t.config.Sight(pod, event.Type == watch.Deleted), pod.ResourceVersion)
			t.changed = true
		case <-t.ticker.C:
			if err := t.tick(ctx); err != nil {
				return err
			}
		}
	}
}

func (t *term) tick(ctx context.Context) error {
	if !t.changed {
		t.changed = true
		return nil
	}
	return t.keep(ctx)
}

// keep saves, and fails only when fenced. Any other write can be made up for by the next.
func (t *term) keep(ctx context.Context) error {
	err := t.save(ctx, false)
	if err != nil && !fenced(err) {
		t.log.Error("counting goes on, but scrapes stay at the last checkpoint", "error", err)
		return nil
	}
	return err
}

// save writes the checkpoint, and only then reports the endings in it, so that none is reported twice.
func (t *term) save(ctx context.Context, final bool) error {
	checkpoint := t.tracker.Checkpoint()
	checkpoint.Final = final
	// A write that is cut off may be stored all the same, and then fences off its own writer.
	saved, err := t.store.save(context.WithoutCancel(ctx), checkpoint, t.saved)
	if err != nil {
		return err
	}
	t.saved, t.changed = saved, false
	t.standingBy.Store(false)
	t.reporter.report(t.tracker.TakeEndings())
	return nil
}

func (t *term) handOver(ctx context.Context) error {
	if err := t.save(ctx, true); err != nil && !fenced(err) {
		t.log.Warn("the next exporter will replay from an earlier checkpoint", "error", err)
	}
	return nil
}

// backOff logs a failure and waits longer for each one in a row. It returns their new number.
func (c *counter) backOff(ctx context.Context, err error, failures int) int {
	wait := min(pollInterval<<min(failures, 8), maxRetryWait)
	c.log.Error("trying again", "error", err, "in", wait)
	pause(ctx, wait)
	return failures + 1
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
