package admission

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	view "github.com/sparkwarden/sparkwarden/internal/cluster"
	"github.com/sparkwarden/sparkwarden/pkg/mutate"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
)

// TestProperties calls the mutation itself between two passes through the API server, since a
// thousand sets of policies could not be stored and loaded in time. The namespaces hold no policy.
func TestProperties(t *testing.T) {
	t.Parallel()
	cases := 1500
	if os.Getenv("SPARKWARDEN_LONG") == "1" {
		cases = 30_000
	}
	namespaces := propertyNamespaces(t)
	facts := watchFacts(t)
	mutator := &mutate.Mutator{Cluster: facts, Agent: mutate.Agent{Image: "agent", PullSecrets: []string{"agent"}}}
	tried, patched, failures := 0, 0, 0
	seeds := []int{1421, 5077, 10744, 20952, 24121} // each of these has found a fault
	for seed := range cases {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		if failures == 3 {
			break
		}
		g := generator{rand.New(rand.NewPCG(uint64(seed), 1))}
		namespace, err := facts.Namespace(pick(g, namespaces...))
		must(t, err)
		modes := pick(g, []string{"Default"}, []string{"Default", "Enforce"})
		policies, written := g.policies(t, namespace.Name, modes...)
		submitted := g.pod(t, namespace.Name)
		pod, err := admit(submitted)
		if err != nil {
			continue // refused without us
		}
		// These are filled in after admission, so no webhook sees them.
		pod.ManagedFields, pod.Spec.Affinity, pod.Spec.TopologySpreadConstraints = nil, submitted.Spec.Affinity, submitted.Spec.TopologySpreadConstraints
		tried++
		changed, err := checkProperties(mutator, pod, namespace, policies, len(modes) == 1)
		if changed {
			patched++
		}
		if err != nil {
			failures++
			compact, _ := json.Marshal(pod)
			t.Errorf("seed %d in %v: %v\n%s%s", seed, namespace.Labels, err, written, compact)
		}
	}
	t.Logf("%d cases, %d that the API server takes without us, %d patched", cases, tried, patched)
	if failures == 0 && patched < cases/8 {
		t.Error("too few cases reach a patch")
	}
}

func checkProperties(mutator *mutate.Mutator, pod *corev1.Pod, namespace *corev1.Namespace, policies []*policy.Policy, onlyDefault bool) (changed bool, err error) {
	set := policy.NewSet(policies)
	result := mutator.Mutate(pod.DeepCopy(), namespace, set)
	slices.Reverse(policies)
	if other := mutator.Mutate(pod.DeepCopy(), namespace, policy.NewSet(policies)); !bytes.Equal(other.Patch, result.Patch) {
		return false, fmt.Errorf("the order of loading matters:\n%s\n%s", result.Patch, other.Patch)
	}
	if onlyDefault && len(result.Refusals) > 0 {
		return false, fmt.Errorf("refused under Default: %v", result.Refusals)
	}
	if result.Patch == nil {
		return false, nil
	}
	patched, err := applyPatch(pod, result.Patch)
	if err != nil {
		return true, fmt.Errorf("the patch does not apply: %w\n%s", err, result.Patch)
	}
	admitted, err := admit(patched)
	if err != nil {
		return true, fmt.Errorf("the API server refuses the result: %w\n%s", err, result.Patch)
	}
	admitted.Spec.Affinity, admitted.Spec.TopologySpreadConstraints = patched.Spec.Affinity, patched.Spec.TopologySpreadConstraints
	for _, second := range []*corev1.Pod{patched, admitted} {
		if again := mutator.Mutate(second, namespace, set); again.Patch != nil || len(again.Refusals) > 0 {
			return true, fmt.Errorf("a second pass gives %s %v\nafter %s", again.Patch, again.Refusals, result.Patch)
		}
	}
	return true, nil
}

func applyPatch(pod *corev1.Pod, patch []byte) (*corev1.Pod, error) {
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return nil, err
	}
	before, _ := json.Marshal(pod)
	after, err := operations.Apply(before)
	if err != nil {
		return nil, err
	}
	patched := &corev1.Pod{}
	return patched, json.Unmarshal(after, patched)
}

func propertyNamespaces(t *testing.T) []string {
	create(t, "", "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}")
	create(t, "", "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: never-preempts}, value: 1, preemptionPolicy: Never}")
	quota, ranged, podRanged := newNamespace(t), newNamespace(t), newNamespace(t)
	createQuota(t, quota, "{requests.cpu: 2500m, limits.cpu: 4, limits.memory: 4Gi, requests.x.io/gpu: 1, requests.ephemeral-storage: 2Gi}")
	create(t, ranged, "{apiVersion: v1, kind: LimitRange, metadata: {name: r}, spec: {limits: [{type: Container, min: {cpu: 100m, memory: 64Mi}, max: {cpu: 2}, maxLimitRequestRatio: {cpu: 4}}]}}")
	create(t, podRanged, "{apiVersion: v1, kind: LimitRange, metadata: {name: r}, spec: {limits: [{type: Pod, min: {cpu: 100m}, max: {cpu: 2500m}}]}}")
	all := []string{
		newNamespace(t, "team", "a", "stage", "one"), newNamespace(t, enforceLevel, "baseline"), newNamespace(t, enforceLevel, "restricted"),
		newNamespace(t, v1alpha1.NamespaceModeLabel, "dry-run"), quota, ranged, podRanged,
	}
	for _, namespace := range all {
		create(t, namespace, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: quiet}, imagePullSecrets: [{name: one}], automountServiceAccountToken: false}")
	}
	return all
}

func watchFacts(t *testing.T) *view.Facts {
	informers, err := cache.New(cluster.Config, cache.Options{DefaultTransform: view.Slim})
	must(t, err)
	facts, err := view.NewFacts(t.Context(), informers, cluster.Client)
	must(t, err)
	go func(ctx context.Context) { _ = informers.Start(ctx) }(t.Context())
	informers.WaitForCacheSync(t.Context())
	return facts
}
