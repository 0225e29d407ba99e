// Command bench runs the built webhook and plugin beside their baselines, and prints a Markdown table. It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/sparkwarden/sparkwarden/test/harness"
)

// bench is one run. Its steps panic on an error, which run returns after cleaning up.
type bench struct {
	*harness.Cluster
	ctx      context.Context
	webhook  *harness.Webhook
	stock    *harness.Process
	stockURL string
}

func main() {
	stock := flag.Bool("stock", false, "be the baseline; the arguments are an address and a folder of certificates")
	only := flag.String("only", "", "run the parts whose names match: executors, drivers, size, creation, memory, caps, policies, limits, preview")
	cgroup := flag.String("cgroup", "", "the folder of a cgroup, such as one with a memory limit, to move the webhook to")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if *stock {
		err = serveStock(ctx, flag.Arg(0), flag.Arg(1))
	} else {
		err = run(ctx, regexp.MustCompile(*only), *cgroup)
	}
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, only *regexp.Regexp, cgroup string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	b := &bench{Cluster: must(harness.Start()), ctx: ctx}
	defer b.Stop()
	b.webhook = must(b.StartWebhook())
	defer b.webhook.Stop()
	address := harness.FreeAddress()
	b.stock, b.stockURL = must(b.Exec(exec.Command(must(os.Executable()), "-stock", address, b.webhook.CertDir))), "https://"+address+"/mutate"
	defer b.stock.Stop()
	if cgroup != "" {
		check(os.WriteFile(filepath.Join(cgroup, "cgroup.procs"), fmt.Append(nil, b.webhook.Cmd.Process.Pid), 0))
	}
	b.prepare()

	fmt.Println("| What | sparkwarden | Baseline | Ratio |\n|---|---|---|---|")
	for _, part := range []struct {
		name string
		run  func()
	}{
		{"executors", b.executors}, {"drivers", b.drivers}, {"creation", b.creation},
		{"memory", b.memory}, // the peak so far, so before the large inputs
		{"caps", b.caps}, {"size", b.size}, {"policies", b.manyPolicies}, {"limits", b.limits}, {"preview", b.preview},
	} {
		if only.MatchString(part.name) {
			check(ctx.Err())
			part.run()
		}
	}
	return nil
}

// another starts a second cluster with a webhook of its own.
func (b *bench) another() (other *bench, stop func()) {
	other = &bench{Cluster: must(harness.Start()), ctx: b.ctx}
	var err error
	if other.webhook, err = other.StartWebhook(); err != nil {
		check(errors.Join(err, other.Stop()))
	}
	return other, func() {
		other.webhook.Stop()
		other.Stop()
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func row(what, ours, baseline, ratio string) {
	fmt.Printf("| %s | %s | %s | %s |\n", what, ours, baseline, ratio)
}

// inTurns goes round the measurements, so that a drift of the machine falls on all alike.
func inTurns(rounds int, measurements []func() time.Duration) [][]time.Duration {
	samples := make([][]time.Duration, len(measurements))
	for range rounds {
		for i, measure := range measurements {
			samples[i] = append(samples[i], measure())
		}
	}
	return samples
}

func medians(rounds int, measurements ...func() time.Duration) (middle []time.Duration) {
	for _, samples := range inTurns(rounds, measurements) {
		slices.Sort(samples)
		middle = append(middle, samples[rounds/2])
	}
	return middle
}

// means is for CPU time in short turns. A median would hide the garbage collections, which only some turns have.
func means(rounds int, measurements ...func() time.Duration) (mean []time.Duration) {
	for _, samples := range inTurns(rounds, measurements) {
		var sum time.Duration
		for _, sample := range samples {
			sum += sample
		}
		mean = append(mean, sum/time.Duration(rounds))
	}
	return mean
}

func timed(step func()) func() time.Duration {
	return func() time.Duration {
		start := time.Now()
		step()
		return time.Since(start)
	}
}

func micros(d time.Duration) string    { return fmt.Sprintf("%d µs", d.Microseconds()) }
func millis(d time.Duration) string    { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
func ratio(a, b time.Duration) float64 { return a.Seconds() / b.Seconds() }
