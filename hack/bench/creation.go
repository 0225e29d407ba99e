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

// keyed is our change as an admin would write it for a MutatingAdmissionPolicy, which merges lists by key and
// needs no parent to exist. The init container has lists that an ApplyConfiguration may not touch.
const keyed = `Object{
	metadata: Object.metadata{
		labels: {"team": "data"},
		annotations: {"prometheus.io/scrape": "true", "prometheus.io/port": "8090", "prometheus.io/path": "/metrics", "sparkwarden.dev/policies": "platform@1"}},
	spec: Object.spec{
		volumes: [
			Object.spec.volumes{name: "data", hostPath: Object.spec.volumes.hostPath{path: "/tmp/data"}},
			Object.spec.volumes{name: "sparkwarden-agent", emptyDir: Object.spec.volumes.emptyDir{}}],
		containers: [Object.spec.containers{
			name: "spark-kubernetes-executor",
			ports: [Object.spec.containers.ports{name: "jmx-exporter", containerPort: 8090, protocol: "TCP"}],
			volumeMounts: [
				Object.spec.containers.volumeMounts{name: "data", mountPath: "/tmp/data"},
				Object.spec.containers.volumeMounts{name: "sparkwarden-agent", mountPath: "/opt/sparkwarden", readOnly: true}],
			env: [
				Object.spec.containers.env{name: "SPARK_JAVA_OPT_99990", value: "-javaagent:/opt/sparkwarden/guard.jar=8090"},
				Object.spec.containers.env{name: "SPARK_JAVA_OPT_99991", value: "-Dspark.metrics.conf.*.sink.jmx.class=org.apache.spark.metrics.sink.JmxSink"}]}]}}`

// inProcess makes a namespace where a MutatingAdmissionPolicy acts in our place.
func (b *bench) inProcess(namespace string, mutations ...registration.Mutation) {
	check(b.CreateNamespace(b.ctx, namespace, map[string]string{v1alpha1.NamespaceModeLabel: v1alpha1.NamespaceModeOff}))
	name := metav1.ObjectMeta{Name: namespace}
	check(b.Client.Create(b.ctx, &registration.MutatingAdmissionPolicy{ObjectMeta: name, Spec: registration.MutatingAdmissionPolicySpec{
		ReinvocationPolicy: registration.NeverReinvocationPolicy,
		Mutations:          mutations,
		MatchConstraints: &registration.MatchResources{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
			ResourceRules: []registration.NamedRuleWithOperations{{RuleWithOperations: registration.RuleWithOperations{
				Operations: []registration.OperationType{registration.Create},
				Rule:       registration.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}}},
		},
	}}))
	check(b.Client.Create(b.ctx, &registration.MutatingAdmissionPolicyBinding{ObjectMeta: name, Spec: registration.MutatingAdmissionPolicyBindingSpec{PolicyName: namespace}}))
}

// creation has two baselines. The second is our own patch as a constant: it fits only this pod, and is the least that any mutation can cost.
func (b *bench) creation() {
	const merging, constant = "merging", "constant"
	patch, _ := b.plugin("preview", "-f", usualPolicy, "-f", "testdata/pods/"+executor+".json", "-o", "patch")
	b.inProcess(constant, celPatch(patch, "/"))
	b.inProcess(merging, celPatch(patch, "/spec/initContainers"),
		registration.Mutation{PatchType: registration.PatchTypeApplyConfiguration, ApplyConfiguration: &registration.ApplyConfiguration{Expression: keyed}})

	submitted := recorded.Submitted(executor, "")
	create := func(namespace string) *corev1.Pod {
		return must(b.Clientset.CoreV1().Pods(namespace).Create(b.ctx, submitted, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}))
	}
	check(harness.Eventually(time.Minute, func() error {
		for _, namespace := range []string{merging, constant} {
			ours, theirs := create(usual).Spec, create(namespace).Spec
			if !equality.Semantic.DeepEqual(ours.InitContainers, theirs.InitContainers) || len(ours.Containers[0].Env) != len(theirs.Containers[0].Env) {
				return errors.New("a MutatingAdmissionPolicy does not make our change")
			}
		}
		return nil
	}))
	reviews := b.counter("sparkwarden_admissions_total")
	if create(usual); b.counter("sparkwarden_admissions_total") != reviews+1 {
		panic("the API server calls the webhook more than once for a pod")
	}
	in := func(namespace string) func() time.Duration { return timed(func() { create(namespace) }) }
	took := medians(2000, in(usual), in(merging), in(constant), in(exempt))
	format := func(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }
	for i, baseline := range []string{"MutatingAdmissionPolicy that merges by key", "MutatingAdmissionPolicy with a constant patch", "no mutation"} {
		row("Pod creation, median", format(took[0]), format(took[i+1])+", "+baseline, fmt.Sprintf("%.2fx", ratio(took[0], took[i+1])))
	}
}

// celPatch has the operations of a JSON patch whose paths start with a prefix.
func celPatch(patch []byte, prefix string) registration.Mutation {
	var operations []struct {
		Op, Path string
		Value    json.RawMessage
	}
	check(json.Unmarshal(patch, &operations))
	var parts []string
	for _, o := range operations {
		if strings.HasPrefix(o.Path, prefix) {
			parts = append(parts, fmt.Sprintf("JSONPatch{op: %q, path: %q, value: %s}", o.Op, o.Path, celValue(o.Value)))
		}
	}
	return registration.Mutation{PatchType: registration.PatchTypeJSONPatch, JSONPatch: &registration.JSONPatch{Expression: "[" + strings.Join(parts, ", ") + "]"}}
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
