//go:build e2e

package install

import (
	"errors"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/internal/exporter"
	"github.com/sparkwarden/sparkwarden/test/harness"
)

// fromDist unpacks this machine's archive, and installs the packaged chart on an empty cluster.
func fromDist(t *testing.T) string {
	dir, platform := t.TempDir(), runtime.GOOS+"/"+runtime.GOARCH
	// Without -trimpath the build cache of the other tests serves.
	run(t, "make", "-C", harness.Path(), "dist", "DIST="+dir, "PLATFORMS="+platform, "VERSION=v1.2.3", "DIST_FLAGS=")
	t.Chdir(dir)
	must(t, contains(run(t, "shasum", "-a", "256", "--check", "checksums.txt"), ".tar.gz: OK", "sparkwarden-1.2.3.tgz: OK"))
	run(t, "tar", "-xzf", "sparkwarden_v1.2.3_"+strings.ReplaceAll(platform, "/", "_")+".tar.gz")
	must(t, contains(run(t, "./webhook", "--version"), "v1.2.3"))

	completion := exec.Command("kubectl", "__complete", "sparkwarden", "doc")
	completion.Env = append(completion.Environ(), "PATH="+dir)
	offered, err := completion.Output()
	must(t, errors.Join(err, contains(string(offered), "doctor\t")))

	if long {
		r := newRelease(t)
		must(t, contains(r.helm("install", "sparkwarden", "sparkwarden-1.2.3.tgz", "--create-namespace", team("first", "1")), "sparkwarden:v1.2.3"))
		r.wantPolicies(map[string]string{"first": "1"})
	}
	return dir
}

// fromGoInstall builds the last commit, which Go fetches from this checkout in place of GitHub.
func fromGoInstall(t *testing.T) string {
	const module = "github.com/sparkwarden/sparkwarden"
	dir := t.TempDir()
	commit := strings.TrimSpace(run(t, "git", "rev-parse", "HEAD"))
	command := exec.Command("go", "install", module+"/cmd/...@"+commit)
	command.Dir = dir
	command.Env = append(command.Environ(), "GOBIN="+dir, "GOPRIVATE=github.com/sparkwarden", "GONOPROXY=github.com/sparkwarden", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+harness.Path()+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return dir
}

func TestReleasedProgramsMutateAndCount(t *testing.T) {
	sources := map[string]func(*testing.T) string{"make dist": fromDist}
	if long {
		sources["go install"] = fromGoInstall
	}
	for name, build := range sources {
		t.Run(name, func(t *testing.T) {
			dir := build(t)
			for _, program := range []string{"webhook", "exporter", "kubectl-sparkwarden"} {
				must(t, contains(run(t, filepath.Join(dir, program), "--version"), " v"))
				must(t, contains(run(t, filepath.Join(dir, program), "--help"), "--kubeconfig"))
			}
			in := install(t)
			in.program = filepath.Join(dir, "webhook")
			in.start(1)
			metrics := harness.FreeAddress()
			t.Cleanup(func() { remove(t, &corev1.ConfigMap{ObjectMeta: named(home, exporter.CheckpointName)}) })
			runBinary(t, filepath.Join(dir, "exporter"), "--kubeconfig", cluster.Kubeconfig, "--state-namespace", home,
				"--metrics-bind-address", metrics, "--health-probe-bind-address", harness.FreeAddress())

			driver := sparkPod("4.1.2-driver", jobs)
			create(t, driver)
			if driver.Spec.ServiceAccountName != "spark" {
				t.Errorf("the driver's account is %q", driver.Spec.ServiceAccountName)
			}
			eventually(t, func() error {
				scrape, err := harness.Get("http://" + metrics + "/metrics")
				return errors.Join(err, contains(scrape, `spark_apps_submitted_total{namespace="jobs"} 1`+"\n"))
			})
			must(t, contains(run(t, filepath.Join(dir, "kubectl-sparkwarden"), "apps", "--kubeconfig", cluster.Kubeconfig, "-n", jobs), driver.Name))
		})
	}
}
