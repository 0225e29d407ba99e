package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/sparkwarden/sparkwarden/test/harness"
	"github.com/sparkwarden/sparkwarden/test/recorded"
)

func (b *bench) plugin(args ...string) (stdout []byte, took time.Duration) {
	command := exec.CommandContext(b.ctx, must(harness.Program("kubectl-sparkwarden")), args...)
	command.Dir = harness.Path()
	took = timed(func() { stdout = must(command.Output()) })()
	return stdout, took
}

func (b *bench) preview() {
	names := recorded.PodNames()
	of := func(pods int) func() time.Duration {
		var text []byte
		for i := range pods {
			pod := recorded.Pod(names[(i+7)%len(names)])
			pod.Name = fmt.Sprint("pod-", i)
			text = fmt.Appendf(text, "---\n%s", must(yaml.Marshal(pod)))
		}
		file := filepath.Join(b.Dir, fmt.Sprint(pods, ".yaml"))
		check(os.WriteFile(file, text, 0o600))
		return func() time.Duration {
			_, took := b.plugin("preview", "-f", usualPolicy, "-f", file)
			return took
		}
	}
	took := medians(5, of(1), of(100), of(1000))
	row("`preview`, one pod", millis(took[0]), "", "")
	row("`preview`, 1,000 pods", millis(took[2]), millis(took[1])+", 100 pods", fmt.Sprintf("%.1fx", ratio(took[2], took[1])))
}
