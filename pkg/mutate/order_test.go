package mutate_test

import (
	"testing"
	"time"
)

func TestWhoWins(t *testing.T) {
	const own = "spec: {nodeSelector: {k: pod}}"
	set := func(head, value string) string { return head + "pods: {nodeSelector: {k: " + value + "}}" }
	clusterEnforce, namespaceEnforce := set("mode: Enforce, priority: -9, ", "ce"), set("namespaced, mode: Enforce, priority: 9, ", "ne")
	namespaceDefault, clusterDefault := set("namespaced, priority: -9, ", "nd"), set("priority: 9, ", "cd")
	runAll(t, []scenario{
		{name: "cluster Enforce", with: own, policies: texts{clusterDefault, namespaceDefault, namespaceEnforce, clusterEnforce}, has: texts{"'k':'ce'"}, notes: texts{"d overrode the pod with nodeSelector[k]=ce", "run/c left out nodeSelector[k]=ne: d wins"}},
		{name: "namespace Enforce", with: own, policies: texts{clusterDefault, namespaceDefault, namespaceEnforce}, has: texts{"'k':'ne'"}, notes: texts{"overrode"}},
		{name: "the pod", with: own, policies: texts{clusterDefault, namespaceDefault}, has: texts{"'k':'pod'"}, notes: texts{"the pod has its own"}},
		{name: "namespace Default", policies: texts{clusterDefault, namespaceDefault}, has: texts{"'k':'nd'"}, notes: texts{"run/b wins"}},
		{name: "priority", policies: texts{set("", "low"), set("priority: 1, ", "high")}, has: texts{"'k':'high'"}, notes: texts{"b wins"}},
		{name: "name", policies: texts{set("", "first"), set("", "second")}, has: texts{"'k':'first'", "'a@1,b@1'"}, notes: texts{"a wins"}},
		{name: "the role's section", policies: texts{"pods: {labels: {k: both, j: both}}, driver: {labels: {k: role}}, executor: {labels: {e: e}}"}, has: texts{"'k':'role'", "'j':'both'"}, lacks: texts{"'e':'e'"}},
		{name: "other keys stay", with: own, policies: texts{"mode: Enforce, pods: {nodeSelector: {j: new}}"}, has: texts{"{'j':'new','k':'pod'}"}},
		{name: "a lower default fills in for one that is left out", policies: texts{"pods: {serviceAccountName: absent}", "pods: {serviceAccountName: there}"}, has: texts{"'serviceAccountName':'there'"}, notes: texts{"no such ServiceAccount"}},
	})
}

func TestSelection(t *testing.T) {
	runAll(t, []scenario{
		{name: "no policy selects", policies: texts{"podSelector: {matchLabels: {k: v}}, pods: {labels: {a: b}}"}, lacks: texts{"annotations"}},
		{name: "another namespace", policies: texts{"namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [a, b]}]}"}, lacks: texts{"annotations"}},
		{name: "this namespace", policies: texts{"namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [a, run, run]}]}"}, has: texts{"'a@1'"}},
		{name: "not Spark's", with: "metadata: {labels: {spark-role: worker}}", policies: texts{"pods: {labels: {a: b}}"}, lacks: texts{"annotations"}},
		{
			name:     "one policy's label is another's selector",
			policies: texts{"pods: {labels: {tier: gold}, schedulerName: low}", "priority: 1, podSelector: {matchLabels: {tier: gold}}, pods: {schedulerName: high}"},
			has:      texts{"'schedulerName':'high'"}, notes: texts{"b wins"},
		},
		{
			name:     "a policy's label ends its own selection",
			policies: texts{"podSelector: {matchExpressions: [{key: team, operator: DoesNotExist}]}, pods: {labels: {team: unknown}}"},
			has:      texts{"'team':'unknown'", "'a@1'"},
		},
		{
			name:     "and a lower policy does not take that label back",
			policies: texts{"podSelector: {matchExpressions: [{key: team, operator: DoesNotExist}]}, pods: {labels: {team: first}}", "pods: {labels: {team: second}}"},
			has:      texts{"'team':'first'"}, notes: texts{"a wins"},
		},
		{
			name: "dry run", with: "spec: {nodeSelector: {k: pod}}",
			policies: texts{"dryRun: true, mode: Enforce, pods: {nodeSelector: {k: new}, serviceAccountName: absent}, monitoring: {exposeDriverMetrics: true}", "pods: {labels: {live: one}}"},
			has:      texts{"'k':'pod'", "'live':'one'", "policies':'b@1'"}, lacks: texts{"sparkwarden-agent"},
			notes: texts{"would override the pod with nodeSelector[k]=new", "would refuse the pod over serviceAccountName=absent", "would set monitoring"},
		},
		{
			name: "earlier records stay", with: "metadata: {annotations: {sparkwarden.dev/policies: old@3, sparkwarden.dev/notes: before}}",
			policies: texts{"pods: {priorityClassName: absent}"}, has: texts{"'old@3,a@1'"}, notes: texts{"before\nClusterSparkPolicy a left out priorityClassName"},
		},
	})
}

func TestEnforceIsMetOrRefuses(t *testing.T) {
	const hostPath = "mode: Enforce, executor: {volumes: [{name: v, hostPath: {path: /v}}], volumeMounts: [{name: v, mountPath: /v}]}"
	changed := time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	runAll(t, []scenario{
		{name: "missing account", policies: texts{"mode: Enforce, pods: {serviceAccountName: absent}"}, refusal: "ClusterSparkPolicy a cannot enforce serviceAccountName=absent: namespace run has no such ServiceAccount; create it"},
		{name: "a driver's label", with: "metadata: {labels: {team: x}}", policies: texts{"mode: Enforce, pods: {labels: {team: z}}"}, refusal: "cut off the executors"},
		{name: "an executor's label", pod: "4.1.2-executor", with: "metadata: {labels: {team: x}}", policies: texts{"mode: Enforce, pods: {labels: {team: z}}"}, has: texts{"'team':'z'"}, notes: texts{"overrode"}},
		{name: "at the driver for its executors", level: "baseline", policies: texts{hostPath}, refusal: "on this driver's executors"},
		{name: "not at the driver if executors may not be selected", level: "baseline", with: "metadata: {labels: {k: v}}", policies: texts{hostPath + ", podSelector: {matchLabels: {k: v}}"}},
		{name: "an older driver's executor", pod: "4.1.2-executor", level: "baseline", facts: facts{driverCreated: changed.Add(-time.Hour)}, policies: texts{hostPath}, lacks: texts{"hostPath"}, notes: texts{"older than the policy"}},
		{name: "a newer driver's executor", pod: "4.1.2-executor", level: "baseline", facts: facts{driverCreated: changed.Add(time.Second)}, policies: texts{hostPath}, refusal: "Pod Security"},
		{name: "a limit below the request", policies: texts{"mode: Enforce, pods: {resources: {limits: {cpu: 500m}}}"}, refusal: "the request 1 would be above the limit 500m"},
		{name: "a limit and a request together", policies: texts{"mode: Enforce, pods: {resources: {limits: {cpu: 500m}, requests: {cpu: 250m}}}"}, has: texts{"'limits':{'cpu':'500m'", "'requests':{'cpu':'250m'"}, notes: texts{"overrode"}},
		{name: "a default clears the way", policies: texts{"mode: Enforce, pods: {lifecycle: {preStop: {sleep: {seconds: 60}}}}", "pods: {terminationGracePeriodSeconds: 90}"}, has: texts{"'seconds':60", "Seconds':90"}},
		{name: "the container cannot hide the pod's context", main: "securityContext: {runAsUser: 0, runAsGroup: 3}", policies: texts{"mode: Enforce, pods: {podSecurityContext: {runAsUser: 185}}"}, has: texts{"{'runAsGroup':3}", "{'runAsUser':185}"}, notes: texts{"overrode"}},
		{name: "no Spark container", pod: "job", with: "spec: {containers: [{name: other}]}", policies: texts{"mode: Enforce, driver: {env: [{name: A, value: b}]}"}, refusal: "kubectl.kubernetes.io/default-container"},
	})
}
