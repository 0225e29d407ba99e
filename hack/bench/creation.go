package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/test/harness"
	"github.com/sparkwarden/sparkwarden/test/recorded"
)

// creation gives a MutatingAdmissionPolicy our own patch as a constant, which is the least work that it could do for this change.
func (b *bench) creation() {
	const inProcess = "in-process"
	check(b.CreateNamespace(b.ctx, inProcess, map[string]string{v1alpha1.NamespaceModeLabel: v1alpha1.NamespaceModeOff}))
	patch, _ := b.plugin("preview", "-f", usualPolicy, "-f", "testdata/pods/"+executor+".json", "-o", "patch")
	name := metav1.ObjectMeta{Name: inProcess}
	check(b.Client.Create(b.ctx, &registration.MutatingAdmissionPolicy{ObjectMeta: name, Spec: registration.MutatingAdmissionPolicySpec{
		ReinvocationPolicy: registration.NeverReinvocationPolicy,
		Mutations:          []registration.Mutation{{PatchType: registration.PatchTypeJSONPatch, JSONPatch: &registration.JSONPatch{Expression: celPatch(patch)}}},
		MatchConstraints: &registration.MatchResources{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: inProcess}},
			ResourceRules: []registration.NamedRuleWithOperations{{RuleWithOperations: registration.RuleWithOperations{
				Operations: []registration.OperationType{registration.Create},
				Rule:       registration.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}}},
		},
	}}))
	check(b.Client.Create(b.ctx, &registration.MutatingAdmissionPolicyBinding{ObjectMeta: name, Spec: registration.MutatingAdmissionPolicyBindingSpec{PolicyName: inProcess}}))

	submitted := recorded.Submitted(executor, "")
	create := func(namespace string) *corev1.Pod {
		return must(b.Clientset.CoreV1().Pods(namespace).Create(b.ctx, submitted, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}))
	}
	check(harness.Eventually(time.Minute, func() error {
		if ours, theirs := create(usual), create(inProcess); !equality.Semantic.DeepEqual(ours.Spec.InitContainers, theirs.Spec.InitContainers) {
			return errors.New("the MutatingAdmissionPolicy does not make our change")
		}
		return nil
	}))
	reviews := b.counter("sparkwarden_admissions_total")
	if create(usual); b.counter("sparkwarden_admissions_total") != reviews+1 {
		panic("the API server calls the webhook more than once for a pod")
	}
	in := func(namespace string) func() time.Duration { return timed(func() { create(namespace) }) }
	took := medians(2000, in(usual), in(inProcess), in(exempt))
	format := func(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }
	row("Pod creation, median; "+format(took[2])+" with no mutation", format(took[0]), format(took[1])+", MutatingAdmissionPolicy", fmt.Sprintf("%.2fx", ratio(took[0], took[1])))
}

func celPatch(patch []byte) string {
	var operations []struct {
		Op, Path string
		Value    json.RawMessage
	}
	check(json.Unmarshal(patch, &operations))
	var parts []string
	for _, o := range operations {
		parts = append(parts, fmt.Sprintf("JSONPatch{op: %q, path: %q, value: %s}", o.Op, o.Path, celValue(o.Value)))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// celValue wraps each value in dyn, since CEL wants those of one map or list to have one type.
func celValue(value json.RawMessage) string {
	var members map[string]json.RawMessage
	var items []json.RawMessage
	var parts []string
	if json.Unmarshal(value, &members) == nil {
		for key, member := range members {
			parts = append(parts, strconv.Quote(key)+": "+celValue(member))
		}
		return "dyn({" + strings.Join(parts, ", ") + "})"
	} else if json.Unmarshal(value, &items) == nil {
		for _, item := range items {
			parts = append(parts, celValue(item))
		}
		return "dyn([" + strings.Join(parts, ", ") + "])"
	}
	return "dyn(" + string(value) + ")"
}
