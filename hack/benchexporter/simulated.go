package main

import (
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	exporterpkg "github.com/sparkwarden/sparkwarden/internal/exporter"
	"github.com/sparkwarden/sparkwarden/pkg/collect"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
	"github.com/sparkwarden/sparkwarden/test/exporter/fixture"
	"github.com/sparkwarden/sparkwarden/test/recorded"
)

// job is what a real kubelet made of a job with two executors. The driver's deletion is added.
func job() []recorded.Event {
	events := recorded.Events("succeeds")
	return append(events, recorded.Event{Type: watch.Deleted, Object: events[len(events)-1].Object})
}

func runningPod(role spark.Role) *corev1.Pod {
	events := job()
	return events[slices.IndexFunc(events, func(e recorded.Event) bool {
		return spark.RoleOf(e.Object.Labels) == role && e.Object.Status.Phase == corev1.PodRunning
	})].Object
}

// asPodOf returns a recorded pod as one of another app.
func asPodOf(model *corev1.Pod, app int, suffix string) *corev1.Pod {
	pod, prefix := *model, fmt.Sprintf("%016x-", uint64(app)*0x9e3779b97f4a7c15)
	pod.Namespace, pod.Name, pod.UID = namespace(app), prefix+pod.Name+suffix, types.UID(prefix+string(pod.UID)+suffix)
	pod.Labels = maps.Clone(pod.Labels)
	pod.Labels[spark.AppIDLabel] = "spark-" + prefix + "0"
	if pod.OwnerReferences = slices.Clone(pod.OwnerReferences); len(pod.OwnerReferences) > 0 {
		pod.OwnerReferences[0].UID = types.UID(prefix) + pod.OwnerReferences[0].UID
	}
	return &pod
}

// events sends whole jobs as fast as the exporter takes them.
func (b *bench) events(count int) error {
	script := job()
	apps := (count + len(script) - 1) / len(script)
	log.Printf("sending %d events", apps*len(script))
	var sent atomic.Int64
	kubeconfig, stop, err := b.serve(&feed{events: apps * len(script), event: func(i int) (watch.EventType, *corev1.Pod) {
		sent.Store(int64(i + 1))
		return script[i%len(script)].Type, asPodOf(script[i%len(script)].Object, i/len(script), "")
	}})
	if err != nil {
		return err
	}
	defer stop()
	e, err := b.startExporter(kubeconfig, "events")
	if err != nil {
		return err
	}
	defer e.Kill()
	began := time.Now()
	var memory []string
	for _, quarter := range []int{1, 2, 3, 4} {
		if err := b.await(e.Process, func() error {
			if int(sent.Load()) < count*quarter/4 {
				return fmt.Errorf("only %d events were taken", sent.Load())
			}
			return nil
		}); err != nil {
			return err
		}
		memory = append(memory, fmt.Sprintf("%.0f", memoryMiB(e.Process, "VmHWM")))
	}
	if err := e.shows(fixture.Want{"apps_succeeded_total": float64(apps), "executors_succeeded_total": float64(2 * apps)}); err != nil {
		return err
	}
	rate := float64(sent.Load()) / time.Since(began).Seconds()
	e.Kill()
	cpu := (e.Cmd.ProcessState.UserTime() + e.Cmd.ProcessState.SystemTime()) / time.Duration(sent.Load())
	row("Events a second, simulated feed", fmt.Sprintf("%.0f, at %d µs of CPU each", rate, cpu.Microseconds()), "", "")
	row(fmt.Sprintf("Peak memory after each quarter of %d events", count), strings.Join(memory, ", ")+" MiB", "", "")
	return nil
}

// largest has as many pods as Kubernetes allows, one in fifteen a driver.
func (b *bench) largest(pods int) error {
	drivers := pods / 15
	return b.simulate(fmt.Sprintf("%d pods, %d of them drivers", pods, drivers), pods, drivers, "largest",
		fixture.Want{"apps_running": float64(drivers), "executors_running": float64(pods - drivers)})
}

// pastLimits has too many open apps, each with a label value of its own.
func (b *bench) pastLimits(pods int) error {
	const drivers = collect.MaxOpenApps * 3 / 2
	return b.simulate(fmt.Sprintf("%d pods, with %d open apps and label sets, past both limits", max(pods, drivers), drivers), max(pods, drivers), drivers, "limits",
		fixture.Want{
			"apps_running": collect.MaxOpenApps, "sparkwarden_exporter_overflowed_apps_total": drivers - collect.MaxOpenApps,
			"apps_submitted_total namespace=" + collect.Overflow: drivers - collect.MaxLabelSets,
		}, "--metrics-labels", spark.AppIDLabel)
}

func (b *bench) simulate(what string, pods, drivers int, shard string, want fixture.Want, flags ...string) error {
	log.Print("simulating ", what)
	driver, executor := runningPod(spark.Driver), runningPod(spark.Executor)
	kubeconfig, stop, err := b.serve(&feed{pods: pods, pod: func(i int) *corev1.Pod {
		if i < drivers {
			return asPodOf(driver, i, "")
		}
		return asPodOf(executor, i%drivers, fmt.Sprint("-", i))
	}})
	if err != nil {
		return err
	}
	defer stop()
	peak, err := b.peakThroughRestart(want, func() (*exporter, error) { return b.startExporter(kubeconfig, shard, flags...) })
	if err != nil {
		return err
	}
	checkpoint, err := b.Clientset.CoreV1().ConfigMaps("default").Get(b.ctx, exporterpkg.CheckpointName+"-"+shard, metav1.GetOptions{})
	if err != nil {
		return err
	}
	row(fmt.Sprintf("Peak memory at %s; simulated feed, restart included, capped at %d MiB", what, memoryCapMiB),
		fmt.Sprintf("%.0f MiB; checkpoint %d of 1024 KiB", peak, checkpoint.Size()>>10), "", "")
	return nil
}
