//go:build e2e

package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sparkwarden/sparkwarden/internal/version"
	"github.com/sparkwarden/sparkwarden/test/harness"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// commandsOf returns the shell blocks of a page that stand between two headings.
func commandsOf(t *testing.T, page, from, to string) string {
	t.Helper()
	_, text, _ := strings.Cut(readFile(t, harness.Path(page)), "\n"+from)
	text, _, _ = strings.Cut(text, "\n"+to)
	var script strings.Builder
	for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
		script.WriteString(block[1])
	}
	if script.Len() == 0 {
		t.Fatalf("%s has no commands under %q", page, from)
	}
	return script.String()
}

// startAsReader gives the test a cluster without sparkwarden. The manual's examples use the namespace etl.
func startAsReader(t *testing.T) {
	reinstallAfter(t)
	t.Cleanup(func() { kubectl(t, "delete", "namespace", "etl", "--ignore-not-found") })
	describeOnFailure(t, release)
	describeOnFailure(t, "etl")
	removeSparkwarden(t)
}

// follow runs commands from the checkout, as a reader would, and stops at the first that fails.
func follow(t *testing.T, script string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "bash", "-exc", script)
	command.Dir = harness.Path()
	bin := t.TempDir()
	// The reader has none of the variables that `make e2e` passes on.
	command.Env = append(command.Environ(), "MAKEFLAGS=", "GOBIN="+bin,
		"PATH="+bin+":"+harness.Path(".cache", "e2e", "conda", "pyspark-"+newestSpark, "pyspark", "bin")+":"+os.Getenv("PATH"),
		"SPARK_HOME="+harness.Path(".cache", "e2e", "conda", "pyspark-"+newestSpark, "pyspark"))
	var trace strings.Builder
	command.Stderr = &trace
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v\n%s\n%s", err, output, &trace)
	}
	t.Logf("%s", output)
	return string(output)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// startRegistry returns the address of an empty registry on loopback, which the sealed node's containerd shares with this test.
func startRegistry(t *testing.T) string {
	_, port, err := net.SplitHostPort(harness.FreeAddress())
	must(t, err)
	registry := exec.CommandContext(t.Context(), harness.Path(".cache", "tools", "registry"), "-port", port)
	must(t, registry.Start())
	t.Cleanup(func() { _ = registry.Wait() }) // it is killed with the test's context
	eventually(t, func() error {
		_, err := harness.Get("http://localhost:" + port + "/v2/")
		return err
	})
	return "localhost:" + port
}

func TestReadmeInstallsAnImageForBothArchitectures(t *testing.T) {
	if os.Getenv("E2E_KIND")+os.Getenv("E2E_MINIKUBE") != "" {
		t.Skip("only the sealed node can reach a registry on this machine's loopback")
	}
	registry := startRegistry(t)
	startAsReader(t)
	output := follow(t, strings.ReplaceAll(commandsOf(t, "README.md", "## Install", "## "), "registry.example", registry))
	digest := regexp.MustCompile(`@sha256:\w+`).FindString(output)
	pods := listPods(t, release, webhookLabels)
	// The node keeps its images, so the id may name the registry of an earlier run that pushed the same digest.
	if digest == "" || len(pods) == 0 || !strings.HasPrefix(pods[0].Spec.Containers[0].Image, registry+"/") ||
		!strings.HasSuffix(pods[0].Status.ContainerStatuses[0].ImageID, digest) {
		t.Errorf("the webhook's image was not pulled from %s: %v", registry, pods)
	}
	wantBothArchitectures(t, "http://"+registry+"/v2/sparkwarden/")
}

type imageConfig struct {
	Architecture string
	Config       struct {
		User   string
		Cmd    []string
		Labels map[string]string
	}
}

func wantBothArchitectures(t *testing.T, repositoryURL string) {
	type descriptor struct {
		Digest   string
		Platform struct{ Architecture string }
	}
	get := func(path string) []byte {
		body, err := harness.Get(repositoryURL + path)
		must(t, err)
		return []byte(body)
	}
	var index struct{ Manifests []descriptor }
	must(t, json.Unmarshal(get("manifests/"+version.Release), &index))
	machines := map[string]elf.Machine{}
	for _, entry := range index.Manifests {
		var manifest struct {
			Config descriptor
			Layers []descriptor
		}
		var config imageConfig
		must(t, json.Unmarshal(get("manifests/"+entry.Digest), &manifest))
		must(t, json.Unmarshal(get("blobs/"+manifest.Config.Digest), &config))
		if entry.Platform.Architecture == runtime.GOARCH {
			wantSameAsDockerfile(t, config)
		}
		layer, err := gzip.NewReader(bytes.NewReader(get("blobs/" + manifest.Layers[0].Digest)))
		must(t, err)
		files := untar(t, layer)
		webhook, err := elf.NewFile(bytes.NewReader(files["webhook"]))
		must(t, err)
		machines[entry.Platform.Architecture] = webhook.Machine
		if len(files["agent/guard.jar"]) == 0 || len(files["exporter"]) == 0 || config.Architecture != entry.Platform.Architecture {
			t.Errorf("the image for %s lacks files, or says that it is for %s", entry.Platform.Architecture, config.Architecture)
		}
	}
	if difference := cmp.Diff(map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}, machines); difference != "" {
		t.Error(difference)
	}
}

// wantSameAsDockerfile compares with the suite's own image, which `make image` has built.
func wantSameAsDockerfile(t *testing.T, pushed imageConfig) {
	files := untar(t, strings.NewReader(readFile(t, harness.Path(".cache", "e2e", "images", "sparkwarden.tar"))))
	var manifests []struct{ Config string }
	var built imageConfig
	must(t, json.Unmarshal(files["manifest.json"], &manifests))
	must(t, json.Unmarshal(files[manifests[0].Config], &built))
	delete(built.Config.Labels, "io.buildah.version")
	built.Config.Labels["org.opencontainers.image.version"] = version.Release
	if difference := cmp.Diff(built, pushed); difference != "" {
		t.Errorf("`make image` (-) and `make push` (+) differ:\n%s", difference)
	}
}

func untar(t *testing.T, archive io.Reader) map[string][]byte {
	files := map[string][]byte{}
	for reader := tar.NewReader(archive); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		must(t, err)
		files[header.Name], err = io.ReadAll(reader)
		must(t, err)
	}
}

// The first step makes a cluster and gives it the image, which the suite has done in its own way.
func TestWalkthroughRunsAsWritten(t *testing.T) {
	onNode(t, "rm -rf /tmp/data/rows")
	startAsReader(t)
	wantText(t, follow(t, strings.NewReplacer(
		"helm install ", fmt.Sprintf("helm install --set image.repository=%s,image.tag=%s ", imageRepository, imageTag),
		"apache/spark:"+newestSpark, sparkImage(newestSpark),
	).Replace(commandsOf(t, "docs/walkthrough.md", "## 2.", "## Clean up"))),
		"rows written: 1000", "REQUESTED", `spark_apps_succeeded_total{namespace="etl"} 1`)
	wantText(t, onNode(t, "ls /tmp/data/rows"), "_SUCCESS")
}

// The roles are merged into view by a controller, which only a whole cluster has.
func TestViewersReadPoliciesAndHistoriesButWriteNone(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "viewers", nil)
	follow(t, strings.NewReplacer("-n etl", "-n "+namespace).Replace(commandsOf(t, "docs/security.md", "### Let a team read", "#")))
	t.Cleanup(func() { kubectl(t, "delete", "clusterrolebinding", "etl-view-cluster-policies") })
	for right, want := range map[string]string{
		"list sparkpolicies": "yes", "list sparkapphistories": "yes", "list clustersparkpolicies": "yes",
		"create sparkpolicies": "no", "update sparkapphistories": "no", "patch clustersparkpolicies": "no", "list sparkpolicies --all-namespaces": "no",
	} {
		eventually(t, func() error {
			answer, _ := try("", "kubectl", append([]string{"auth", "can-i", "--as=ana", "--as-group=etl-team", "--namespace", namespace}, strings.Fields(right)...)...)
			if answer != want+"\n" {
				return fmt.Errorf("can a viewer %s? %q", right, answer)
			}
			return nil
		})
	}
}
