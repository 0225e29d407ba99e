package mutate_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"
	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/agentpod"
	"github.com/sparkwarden/sparkwarden/pkg/mutate"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
	"github.com/sparkwarden/sparkwarden/test/recorded"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// TestGolden admits the pod of each testdata/*/*.yaml, and compares the result with the .golden file beside it.
//
// A file holds policies, a pod, and any Namespace, ServiceAccount or ResourceQuota that matters. A pod with the
// name of a recorded one, such as 4.1.2-driver, is merged into that. Further pods are the app's running ones.
// Every other object exists, unless it is named "absent". Policies were last changed on 1 June 2026.
func TestGolden(t *testing.T) {
	files := must(filepath.Glob("testdata/*/*.yaml"))
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		name := strings.TrimSuffix(file, ".yaml")
		t.Run(strings.TrimPrefix(name, "testdata/"), func(t *testing.T) {
			got := read(t, file).result(t)
			if *update {
				must(0, os.WriteFile(name+".golden", []byte(got), 0o644))
			}
			if want := string(must(os.ReadFile(name + ".golden"))); got != want {
				t.Errorf("run with -update if this is right:\n%s", udiff.Unified("want", "got", want, got))
			}
		})
	}
}

type testCase struct {
	policies  []*policy.Policy
	pod       []byte
	running   []*corev1.Pod
	namespace *corev1.Namespace
	accounts  map[string]*corev1.ServiceAccount
	quotas    []*corev1.ResourceQuota
}

func read(t *testing.T, file string) *testCase {
	c := &testCase{namespace: policy.BareNamespace("run"), accounts: map[string]*corev1.ServiceAccount{}}
	for text := range strings.SplitSeq(string(must(os.ReadFile(file))), "\n---\n") {
		document := must(yaml.YAMLToJSONStrict([]byte(text)))
		switch object := decode[corev1.ServiceAccount](document); object.Kind {
		case v1alpha1.KindSparkPolicy, v1alpha1.KindClusterSparkPolicy:
			parsed := policy.Parse(object.Kind, document, "run")
			if len(parsed.Problems) > 0 && !strings.HasPrefix(file, "testdata/invalid/") {
				t.Fatal(parsed.Problems)
			}
			parsed.Changed = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
			c.policies = append(c.policies, parsed)
		case "Pod":
			if c.pod != nil {
				c.running = append(c.running, decode[corev1.Pod](document))
			} else if c.pod = document; slices.Contains(recorded.PodNames(), object.Name) {
				c.pod = must(strategicpatch.StrategicMergePatch(recorded.File("pods/"+object.Name+".json"), document, corev1.Pod{}))
			}
		case "Namespace":
			must(0, json.Unmarshal(document, c.namespace))
		case "ServiceAccount":
			c.accounts[object.Name] = object
		case "ResourceQuota":
			c.quotas = append(c.quotas, decode[corev1.ResourceQuota](document))
		default:
			t.Fatalf("no case has a %s", object.Kind)
		}
	}
	return c
}

// result is the refusals, or what the patch changes in the pod.
func (c *testCase) result(t *testing.T) string {
	mutator, set := mutate.Mutator{Cluster: c, Agent: agentpod.Source{Image: "agent"}}, policy.NewSet(c.policies)
	result := mutator.Mutate(decode[corev1.Pod](c.pod), c.namespace, set)
	if len(result.Refusals) > 0 {
		return "Refused:\n" + strings.Join(mutate.Lines(result.Refusals), "\n") + "\n"
	} else if result.Patch == nil {
		return "Unchanged.\n"
	}
	after := must(must(jsonpatch.DecodePatch(result.Patch.JSON())).Apply(c.pod))
	if again := mutator.Mutate(decode[corev1.Pod](after), c.namespace, set); again.Patch != nil || again.Refusals != nil {
		t.Errorf("a second pass gives %s %v", again.Patch.JSON(), again.Refusals)
	}
	return udiff.Unified("submitted", "admitted", string(must(yaml.JSONToYAML(c.pod))), string(must(yaml.JSONToYAML(after))))
}

func (c *testCase) ServiceAccount(_, name string) *corev1.ServiceAccount {
	if name == "absent" || c.accounts[name] != nil {
		return c.accounts[name]
	}
	return &corev1.ServiceAccount{}
}

func (*testCase) PriorityClass(name string) *schedulingv1.PriorityClass {
	if name == "absent" {
		return nil
	}
	return &schedulingv1.PriorityClass{GlobalDefault: name == "usual"}
}

// RuntimeClass gives each a node label of its own name.
func (*testCase) RuntimeClass(name string) *nodev1.RuntimeClass {
	if name == "absent" {
		return nil
	}
	return &nodev1.RuntimeClass{Scheduling: &nodev1.Scheduling{NodeSelector: map[string]string{"runtime": name}}}
}

func (c *testCase) Executors(string, *corev1.Pod) (running int, first time.Time) {
	for _, pod := range c.running {
		if spark.RoleOf(pod.Labels) == spark.Executor {
			running, first = running+1, pod.CreationTimestamp.Time
		}
	}
	return running, first
}

func (*testCase) HasClaim(_, name string) bool            { return name != "absent" }
func (*testCase) LimitRanges(string) []*corev1.LimitRange { return nil }
func (c *testCase) Quotas(string) []*corev1.ResourceQuota { return c.quotas }

func (c *testCase) DriverCreated(string, *corev1.Pod) time.Time {
	for _, pod := range c.running {
		if spark.RoleOf(pod.Labels) == spark.Driver {
			return pod.CreationTimestamp.Time
		}
	}
	return time.Time{}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decode[T any](document []byte) *T {
	object := new(T)
	return must(object, json.Unmarshal(document, object))
}
