package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/sparkwarden/sparkwarden/test/exporter/fixture"
	"github.com/sparkwarden/sparkwarden/test/harness"
)

const (
	patience = 5 * time.Minute
	// memoryCapMiB bounds the exporter's data segment. Past it the Go runtime dies, as it would in a container.
	memoryCapMiB = 256
)

type exporter struct {
	*harness.Process
	bench   *bench
	address string
}

func (b *bench) startExporter(kubeconfig, shard string, flags ...string) (*exporter, error) {
	path, err := harness.Program("exporter")
	if err != nil {
		return nil, err
	}
	address := harness.FreeAddress()
	process, err := b.Exec(exec.Command("sh", append([]string{
		"-c", fmt.Sprintf(`ulimit -d %d && exec "$0" "$@"`, memoryCapMiB<<10), path, "--kubeconfig", kubeconfig, "--state-namespace", "default",
		"--shard", shard, "--metrics-bind-address", address, "--health-probe-bind-address", "0",
	}, flags...)...))
	return &exporter{process, b, address}, err
}

func (e *exporter) text() (string, error) { return harness.Get("http://" + e.address + "/metrics") }

// await waits until check passes, unless the process or the run ends first.
func (b *bench) await(process *harness.Process, check func() error) error {
	deadline := time.After(patience)
	for err := check(); err != nil; err = check() {
		select {
		case <-time.After(250 * time.Millisecond):
			continue
		case <-process.Done:
		case <-b.ctx.Done():
		case <-deadline:
		}
		log := process.Log()
		return fmt.Errorf("%w\n%s", err, log[max(len(log)-3000, 0):])
	}
	return nil
}

// shows waits for counts from a checkpoint that this process has written, after its list.
func (e *exporter) shows(want fixture.Want) error {
	return e.bench.await(e.Process, func() error {
		text, err := e.text()
		if err != nil {
			return err
		}
		scrape, err := fixture.ParseScrape(text)
		if written := float64(time.Now().Unix()) - scrape["sparkwarden_exporter_checkpoint_age_seconds"]; written < scrape["process_start_time_seconds"]+3 {
			return errors.Join(err, errors.New("the checkpoint is not this process's"))
		}
		return errors.Join(err, scrape.CheckSum(), scrape.Check(want))
	})
}

// peakThroughRestart returns the peak memory of a first start and of one after SIGKILL, scrapes included.
func (b *bench) peakThroughRestart(want fixture.Want, start func() (*exporter, error)) (peak float64, err error) {
	for range 2 {
		e, err := start()
		if err != nil {
			return 0, err
		}
		err = e.shows(want)
		peak = max(peak, memoryMiB(e.Process, "VmHWM"))
		if e.Kill(); err != nil {
			return 0, err
		}
	}
	return peak, nil
}

// memoryMiB reads VmRSS, or its peak VmHWM. It is 0 for a process that has ended.
func memoryMiB(process *harness.Process, field string) (mib float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(status), field+":")
	_, _ = fmt.Sscan(rest, &mib)
	return mib / 1024
}

// median times a function, and pauses before each call.
func median(times int, pause time.Duration, f func() error) (time.Duration, error) {
	var all []time.Duration
	for range times {
		time.Sleep(pause)
		began := time.Now()
		if err := f(); err != nil {
			return 0, err
		}
		all = append(all, time.Since(began))
	}
	slices.Sort(all)
	return all[times/2], nil
}
