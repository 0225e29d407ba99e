package mutate_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/mutate"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
	"github.com/sparkwarden/sparkwarden/test/recorded"
)

// facts has every account and class but those named "absent". Quotas are tested against a real API server.
type facts struct {
	cloudIdentity bool
	driverCreated time.Time
}

func (f facts) ServiceAccount(_, name string) *corev1.ServiceAccount {
	account := &corev1.ServiceAccount{}
	if name == "absent" {
		return nil
	} else if f.cloudIdentity {
		account.Annotations = map[string]string{"eks.amazonaws.com/role-arn": "arn"}
	}
	return account
}

func (facts) PriorityClass(name string) *schedulingv1.PriorityClass {
	if name == "absent" {
		return nil
	}
	return &schedulingv1.PriorityClass{GlobalDefault: name == "usual"}
}
func (facts) LimitRanges(string) []*corev1.LimitRange       { return nil }
func (facts) Quotas(string) []*corev1.ResourceQuota         { return nil }
func (f facts) DriverCreated(string, *corev1.Pod) time.Time { return f.driverCreated }

// scenario is one pod under some policies. Text is YAML in flow style.
type scenario struct {
	name string
	// pod is a recorded pod, "4.1.2-driver" by default, or "job" for a driver that Spark did not create.
	pod string
	// with and main are merged into the pod and into its Spark container.
	with, main string
	// policies are specs. They are named a, b, c; one that starts with "namespaced, " is a SparkPolicy.
	policies []string
	level    string
	facts    facts
	// has and lacks are looked for in the result as compact JSON, with ' for ".
	has, lacks []string
	// notes and refusal are looked for in theirs. With neither, there must be none.
	notes   []string
	refusal string
}

const jobPod = `{"metadata":{"name":"job","labels":{"spark-role":"driver"}},"spec":{"containers":[{"name":"job","image":"spark"}]}}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func toJSON(text string) []byte { return must(yaml.YAMLToJSONStrict([]byte("{" + text + "}"))) }

func decode(document []byte) *corev1.Pod {
	pod := &corev1.Pod{}
	return must(pod, json.Unmarshal(document, pod))
}

func (s scenario) input() []byte {
	document := []byte(jobPod)
	if s.pod == "" {
		document = recorded.File("pods/4.1.2-driver.json")
	} else if s.pod != "job" {
		document = recorded.File("pods/" + s.pod + ".json")
	}
	if pod := decode(document); s.main != "" {
		change := toJSON("spec: {containers: [{name: " + pod.Spec.Containers[spark.Container(pod)].Name + ", " + s.main + "}]}")
		document = must(strategicpatch.StrategicMergePatch(document, change, corev1.Pod{}))
	}
	return must(strategicpatch.StrategicMergePatch(document, toJSON(s.with), corev1.Pod{}))
}

func (s scenario) set(t *testing.T) *policy.Set {
	var policies []*policy.Policy
	for i, spec := range s.policies {
		kind := v1alpha1.KindClusterSparkPolicy
		if rest, namespaced := strings.CutPrefix(spec, "namespaced, "); namespaced {
			kind, spec = v1alpha1.KindSparkPolicy, rest
		}
		p := policy.Parse(kind, toJSON(fmt.Sprintf("metadata: {name: %c, creationTimestamp: '2026-06-01T00:00:00Z'}, spec: {%s}", 'a'+i, spec)), "run")
		if len(p.Problems) > 0 {
			t.Fatal(p.Problems)
		}
		policies = append(policies, p)
	}
	return policy.NewSet(policies)
}

func (s scenario) run(t *testing.T) {
	mutator := mutate.Mutator{Cluster: s.facts, Agent: mutate.Agent{Image: "agent"}}
	namespace, set, document := mutate.BareNamespace("run"), s.set(t), s.input()
	if s.level != "" {
		namespace.Labels["pod-security.kubernetes.io/enforce"] = s.level
	}
	result := mutator.Mutate(decode(document), namespace, set)
	refusals := strings.Join(mutate.Lines(result.Refusals), "\n")
	if !strings.Contains(refusals, s.refusal) || (refusals == "") != (s.refusal == "") || refusals != "" && result.Patch != nil {
		t.Fatalf("refusals %q, want %q", refusals, s.refusal)
	} else if refusals != "" {
		return
	}
	if result.Patch != nil {
		document = must(must(jsonpatch.DecodePatch(result.Patch)).Apply(document))
	}
	pod := decode(document)
	s.check(t, pod)
	if again := mutator.Mutate(pod, namespace, set); again.Patch != nil || again.Refusals != nil {
		t.Errorf("a second pass gives %s %v", again.Patch, again.Refusals)
	}
}

func (s scenario) check(t *testing.T, pod *corev1.Pod) {
	pod = pod.DeepCopy()
	notes := pod.Annotations[v1alpha1.NotesAnnotation]
	delete(pod.Annotations, v1alpha1.NotesAnnotation)
	got := strings.ReplaceAll(string(must(json.Marshal(pod))), `"`, "'")
	for _, part := range s.has {
		if !strings.Contains(got, part) {
			t.Errorf("no %s in %s", part, got)
		}
	}
	for _, part := range s.lacks {
		if strings.Contains(got, part) {
			t.Errorf("%s in %s", part, got)
		}
	}
	for _, part := range s.notes {
		if !strings.Contains(notes, part) {
			t.Errorf("no %q in the notes %q", part, notes)
		}
	}
	if s.notes == nil && notes != "" {
		t.Errorf("notes: %s", notes)
	}
}

func runAll(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, s.run)
	}
}

type texts = []string
