package admission

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	view "github.com/sparkwarden/sparkwarden/internal/cluster"
	"github.com/sparkwarden/sparkwarden/pkg/agentpod"
	"github.com/sparkwarden/sparkwarden/pkg/mutate"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// TestProperties calls the mutation itself between two passes through the API server, since a
// thousand sets of policies could not be stored and loaded in time. The namespaces hold no policy.
func TestProperties(t *testing.T) {
	t.Parallel()
	cases, foundFaults := 1500, []int{4373, 7050, 9144, 24569, 27529}
	if os.Getenv("SPARKWARDEN_LONG") == "1" {
		cases, foundFaults = 30_000, nil
	}
	seeds := foundFaults
	for seed := range cases {
		seeds = append(seeds, seed)
	}
	namespaces := propertyNamespaces(t)
	facts := watchFacts(t)
	mutator := &mutate.Mutator{Cluster: facts, Agent: agentpod.Source{Image: "agent", PullSecrets: []string{"agent"}}}
	tried, failures, seen := 0, 0, map[string]int{}
	for _, seed := range seeds {
		if failures == 3 {
			break
		}
		g := generator{rand.New(rand.NewPCG(uint64(seed), 1))}
		namespace, err := facts.Namespace(pick(g, namespaces...))
		must(t, err)
		modes := pick(g, []string{"Default"}, []string{"Default", "Enforce"})
		policies, written := g.policies(t, namespace.Name, modes...)
		pod := asReviewed(g.pod(t, namespace.Name))
		if pod == nil {
			continue
		}
		tried++
		c := property{mutator, namespace, policies, seen}
		if err := c.check(pod, func() *corev1.Pod { return g.pod(t, namespace.Name) }); err != nil {
			failures++
			compact, _ := json.Marshal(pod)
			t.Errorf("seed %d in %v: %v\n%s%s", seed, namespace.Labels, err, written, compact)
		}
	}
	t.Logf("%d cases, %d that the API server takes without us: %v", cases, tried, seen)
	if failures == 0 && (seen["patched"] < cases/8 || seen["enforced keys"] < cases/4 || seen["refusals"] < cases/100) {
		t.Error("too few cases reach a patch, an enforced key or a refusal")
	}
}

// asReviewed returns a pod as a webhook sees it, or nil if the API server refuses it without us.
func asReviewed(submitted *corev1.Pod) *corev1.Pod {
	pod, err := admit(submitted)
	if err != nil {
		return nil
	}
	// These are filled in after admission.
	pod.ManagedFields, pod.Spec.Affinity, pod.Spec.TopologySpreadConstraints = nil, submitted.Spec.Affinity, submitted.Spec.TopologySpreadConstraints
	return pod
}

type property struct {
	mutator   *mutate.Mutator
	namespace *corev1.Namespace
	policies  []*policy.Policy
	// seen counts what the cases have reached.
	seen map[string]int
}

func (c property) check(pod *corev1.Pod, anotherPod func() *corev1.Pod) error {
	set := policy.NewSet(c.policies)
	result := c.mutator.Mutate(pod, c.namespace, set)
	slices.Reverse(c.policies)
	if other := c.mutator.Mutate(pod, c.namespace, policy.NewSet(c.policies)); !bytes.Equal(other.Patch.JSON(), result.Patch.JSON()) {
		return fmt.Errorf("the order of loading matters:\n%s\n%s", result.Patch.JSON(), other.Patch.JSON())
	}
	if len(result.Refusals) > 0 && strings.HasSuffix(result.Refusals[0].Field, "executors") {
		return c.checkExecutorsAreRefused(result, anotherPod)
	} else if len(result.Refusals) > 0 {
		return c.checkRefusals(pod, result)
	}
	patched, err := applyPatch(pod, result.Patch.JSON())
	if err != nil {
		return fmt.Errorf("the patch does not apply: %w\n%s", err, result.Patch.JSON())
	}
	admitted := patched
	if result.Patch != nil {
		c.seen["patched"]++
		if admitted, err = admit(patched); err != nil {
			return fmt.Errorf("the API server refuses the result: %w\n%s", err, result.Patch.JSON())
		}
		admitted.Spec.Affinity, admitted.Spec.TopologySpreadConstraints = patched.Spec.Affinity, patched.Spec.TopologySpreadConstraints
	}
	for _, second := range []*corev1.Pod{patched, admitted} {
		if again := c.mutator.Mutate(second, c.namespace, set); again.Patch != nil || len(again.Refusals) > 0 {
			return fmt.Errorf("a second pass gives %s %v\nafter %s", again.Patch.JSON(), again.Refusals, result.Patch.JSON())
		}
	}
	if c.breaks(pod, admitted) && !c.breaks(pod, pod) {
		return fmt.Errorf("the result would not run: %s", result.Patch.JSON())
	}
	selects := func(p *policy.Policy) bool { return p.SelectsPod(admitted.Labels) }
	for _, p := range c.policies {
		if len(p.Problems) > 0 && enforcedIn(c.namespace, p) && selects(p) {
			return fmt.Errorf("admitted without %s, which is invalid", p)
		}
	}
	for _, d := range demands(c.policies, c.namespace, selects, spark.RoleOf(pod.Labels)) {
		if c.seen["enforced keys"]++; !d.holds(admitted.DeepCopy()) {
			return fmt.Errorf("admitted without %s: %s", d.name, result.Patch.JSON())
		}
	}
	return nil
}

func (c property) breaks(submitted, changed *corev1.Pod) bool {
	return breaksOnTheNode(submitted, changed, c.namespace.Labels[withoutClaim] == "")
}

// checkRefusals forces each refused key into the pod, with the enforced keys that were not refused, and expects that to break it.
func (c property) checkRefusals(pod *corev1.Pod, result mutate.Result) error {
	applied := func(p *policy.Policy) bool { return slices.Contains(result.Applied, p) }
	all := demands(c.policies, c.namespace, applied, spark.RoleOf(pod.Labels))
	labelled := pod.DeepCopy()
	for _, d := range all {
		d.force(labelled)
	}
	// Enforced labels may take the pod out of a selection, and the finished pod must meet the policies that are left.
	left := demands(c.policies, c.namespace, func(p *policy.Policy) bool { return applied(p) && p.SelectsPod(labelled.Labels) }, spark.RoleOf(pod.Labels))
	names := func(refusal mutate.Note, d demand) bool {
		return strings.Contains(refusal.Field, strings.Fields(d.name)[0])
	}
	for _, refusal := range result.Refusals {
		if c.seen["refusals"]++; !refusal.Policy.Enforces() {
			return fmt.Errorf("refused under Default: %v", refusal)
		} else if len(refusal.Policy.Problems) > 0 || spark.Container(pod) < 0 && strings.Contains(refusal.Cause, "which container") {
			continue
		} else if refusal.Field == "labels" {
			c.seen["refusals of labels that never settle"]++
			continue
		}
		canMeet := func(all []demand) bool {
			forced := pod.DeepCopy()
			for _, d := range all {
				if names(refusal, d) || !slices.ContainsFunc(result.Refusals, func(other mutate.Note) bool { return names(other, d) }) {
					d.force(forced)
				}
			}
			forced.Spec.Priority, forced.Spec.PreemptionPolicy = nil, nil // the API server derives them anew
			_, err := admit(forced)
			return err == nil && !c.breaks(pod, forced)
		}
		byFlag := strings.Contains(refusal.Field, "spark.executor.cores") && beatenByFlag(pod, "spark.executor.cores")
		noScratch := strings.Contains(refusal.Cause, "no scratch volume") && !strings.Contains(text(pod.Spec.Volumes), "spark-local-dir-")
		if !byFlag && !noScratch && canMeet(all) && canMeet(left) {
			return fmt.Errorf("refused what can be met: %v", refusal)
		}
	}
	return nil
}

// checkExecutorsAreRefused tries an executor that the API server takes without us, if one comes up.
func (c property) checkExecutorsAreRefused(driver mutate.Result, anotherPod func() *corev1.Pod) error {
	for range 20 {
		executor := anotherPod()
		if spark.RoleOf(executor.Labels) != spark.Executor {
			continue
		}
		// One that has the missing claim of its own never starts, with or without us.
		if executor = asReviewed(executor); executor == nil || c.breaks(executor, executor) {
			continue
		}
		result := c.mutator.Mutate(executor, c.namespace, policy.NewSet(c.policies))
		if c.seen["refusals for executors"]++; len(result.Refusals) == 0 {
			return fmt.Errorf("%v, but this one is admitted:\n%s", driver.Refusals, text(executor))
		}
		return c.checkRefusals(executor, result)
	}
	return nil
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

// withoutClaim marks the namespace that lacks the claim which pods and policies name.
const withoutClaim = "without-claim"

func propertyNamespaces(t *testing.T) []string {
	create(t, "", "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}")
	create(t, "", "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: never-preempts}, value: 1, preemptionPolicy: Never}")
	quota, ranged, podRanged := newNamespace(t), newNamespace(t), newNamespace(t)
	createQuota(t, quota, "{requests.cpu: 2500m, limits.cpu: 4, limits.memory: 4Gi, requests.x.io/gpu: 1, requests.ephemeral-storage: 2Gi}")
	create(t, ranged, "{apiVersion: v1, kind: LimitRange, metadata: {name: r}, spec: {limits: [{type: Container, min: {cpu: 100m, memory: 64Mi}, max: {cpu: 2}, maxLimitRequestRatio: {cpu: 4}}]}}")
	create(t, podRanged, "{apiVersion: v1, kind: LimitRange, metadata: {name: r}, spec: {limits: [{type: Pod, min: {cpu: 100m}, max: {cpu: 2500m}}]}}")
	all := []string{
		newNamespace(t, "team", "a", "stage", "one"), newNamespace(t, enforceLevel, "baseline"), newNamespace(t, enforceLevel, "restricted"), newNamespace(t, withoutClaim, "yes"),
		newNamespace(t, v1alpha1.NamespaceModeLabel, "dry-run"), quota, ranged, podRanged,
	}
	for _, namespace := range all {
		create(t, namespace, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: quiet}, imagePullSecrets: [{name: one}], automountServiceAccountToken: false}")
		if namespace != all[3] {
			createClaim(t, namespace, "c")
		}
	}
	return all
}

func watchFacts(t *testing.T) *view.Lookup {
	facts := view.NewFacts(cluster.Client)
	facts.Sync(t.Context())
	return facts.For(t.Context(), time.Now().Add(24*time.Hour))
}
