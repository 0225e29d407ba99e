//go:build e2e

package agent_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sparkwarden/sparkwarden/pkg/exitreport"
)

const mib = 1 << 20

// work runs testdata/Work.java in a container's place, and returns the termination message.
func (j *jvm) work(args ...string) string {
	j.Helper()
	path := filepath.Join(j.dir, "message")
	if _, err := os.Stat(path); err != nil {
		j.write("message", "")
	}
	j.run(append([]string{"-Xmx256m", "-Dsparkwarden.agent.delaySeconds=600", j.guard()}, args...)...)
	return j.read(path)
}

func (j *jvm) report(message string) exitreport.Report {
	j.Helper()
	report, ok := exitreport.Parse(message)
	if !ok || exitreport.Strip(message) != "" {
		j.Fatalf("want a report alone, got %q", message)
	}
	return report
}

func TestReportHoldsAPeakThatHasPassedAndTheLastSpill(t *testing.T) {
	onEveryJava(t, "", func(j *jvm) {
		got := j.report(j.work("Work", "report", "hold=100", "drop", "spill=12345"))
		if !got.Final || got.HeapPeak < 100*mib || got.HeapPeak > 130*mib || got.HeapMax != 256*mib || got.GC == 0 || got.Spilled != 12345 {
			j.Errorf("got %+v", got)
		}
	})
}

func TestReportShowsAFullHeap(t *testing.T) {
	for _, collector := range []string{"Serial", "Parallel", "G1"} {
		t.Run(collector, func(t *testing.T) {
			j := newJVM(t)
			path := j.write("message", "")
			output, err := j.command("-Xmx128m", "-XX:+Use"+collector+"GC", j.guard(), "Work", "report", "fill").CombinedOutput()
			if got := j.report(j.read(path)); err == nil || got.HeapPeak < got.HeapMax*8/10 {
				t.Errorf("got %+v, %v\n%s", got, err, output)
			}
		})
	}
}

// Garbage fills an eden of 100 MiB, so that much of the container's 200 MiB is heap.
func TestReportCountsAJustEmptiedSpaceAsHeap(t *testing.T) {
	for _, collector := range []string{"Serial", "Parallel", "G1"} {
		onEveryJava(t, collector, func(j *jvm) {
			j.must(os.MkdirAll(filepath.Join(j.dir, "sys/fs/cgroup"), 0o700))
			j.write("sys/fs/cgroup/cgroup.controllers", "memory\n")
			got := j.report(j.work("-Xms256m", "-Xmn134m", "-XX:+Use"+collector+"GC", "-Dsparkwarden.report.root="+j.dir, "Work", "report", "stall", "churn", "charge=200"))
			if got.MemoryPeak != 200*mib || got.NonHeapPeak > 110*mib || got.NonHeapPeak < 50*mib {
				j.Errorf("got %+v", got)
			}
		})
	}
}

func TestReportSurvivesAKill(t *testing.T) {
	j := newJVM(t)
	if got := j.report(j.work("Work", "hold=50", "report", "report", "halt")); got.Final || got.HeapPeak < 50*mib {
		t.Errorf("got %+v", got)
	}
}

func TestReportKeepsThePeakOfAnEarlierJVM(t *testing.T) {
	j := newJVM(t)
	j.work("Work", "hold=50")
	if got := j.report(j.work("Work")); got.HeapPeak < 50*mib {
		t.Errorf("got %+v", got)
	}
}

func TestReportYieldsToTheJobsOwnMessage(t *testing.T) {
	for _, steps := range [][]string{{"write=größe"}, {"report", "write=größe"}, {"report", "append=größe"}} {
		if got := newJVM(t).work(append([]string{"Work"}, steps...)...); got != "größe" {
			t.Errorf("after %v the message is %q", steps, got)
		}
	}
}

func TestReportReadsEachKindOfCgroup(t *testing.T) {
	v2 := func(own, at string) map[string]string {
		return map[string]string{
			"proc/self/cgroup":                 "0::" + own + "\n",
			"sys/fs/cgroup/cgroup.controllers": "cpu memory\n",
			at + "/cpu.stat":                   "usage_usec 7000000\nuser_usec 5\n",
			at + "/memory.stat":                "anon 3072\nfile 999999\nshmem 1024\nanon_thp 77\n",
			at + "/memory.events":              "oom 5\noom_kill 2\noom_group_kill 0\n",
		}
	}
	for name, files := range map[string]map[string]string{
		"v1": {
			"proc/self/cgroup":                        "4:cpu,cpuacct:/kubepods/a\n3:memory:/kubepods/a\n0::/\n",
			"sys/fs/cgroup/cpuacct/cpuacct.usage":     "7000000000\n",
			"sys/fs/cgroup/memory/memory.stat":        "rss 1\ntotal_cache 999999\ntotal_rss 3072\ntotal_rss_huge 77\ntotal_shmem 1024\n",
			"sys/fs/cgroup/memory/memory.oom_control": "oom_kill_disable 1\noom_kill 2\n",
		},
		"v2":            v2("/", "sys/fs/cgroup"),
		"v2 privileged": v2("/kubepods/a", "sys/fs/cgroup/kubepods/a"),
	} {
		t.Run(name, func(t *testing.T) {
			j := newJVM(t)
			files["proc/self/status"] = "Name:\tjava\nRssAnon:\t       1 kB\nRssFile:\t     500 kB\nRssShmem:\t       0 kB\n"
			for path, content := range files {
				j.must(os.MkdirAll(filepath.Join(j.dir, filepath.Dir(path)), 0o700))
				j.write(path, content)
			}
			got := j.report(j.work("-Dsparkwarden.report.root="+j.dir, "Work"))
			if got.CPU != 7*time.Second || got.MemoryPeak != 4096 || got.OutsideJVMPeak != 3072 || got.OOMKills != 2 {
				t.Errorf("got %+v", got)
			}
		})
	}
}
