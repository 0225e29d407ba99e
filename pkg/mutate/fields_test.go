package mutate_test

import "testing"

func TestWhatKubernetesFilledInIsUnset(t *testing.T) {
	runAll(t, []scenario{
		{
			name: "all of them", with: "spec: {priorityClassName: usual}",
			policies: texts{`pods: {serviceAccountName: sa, schedulerName: s, priorityClassName: high, terminationGracePeriodSeconds: 5,
				tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 9}]}`},
			has:   texts{"'serviceAccountName':'sa'", "'schedulerName':'s'", "'priorityClassName':'high'", "Seconds':5", "'tolerationSeconds':9},{'key':'node.kubernetes.io/unreachable'"},
			lacks: texts{"'priority':", "preemptionPolicy"},
		},
		{name: "but for an account with a cloud identity", facts: facts{cloudIdentity: true}, policies: texts{"pods: {serviceAccountName: sa}"}, has: texts{"'serviceAccountName':'default'"}, notes: texts{"the pod has its own"}},
	})
}

func TestVolumes(t *testing.T) {
	const data = "pods: {volumes: [{name: data, hostPath: {path: /h}}], volumeMounts: [{name: data, mountPath: /data}]}"
	const claim = "pods: {volumes: [{name: data, persistentVolumeClaim: {claimName: c}}], volumeMounts: [{name: data, mountPath: /data}]}"
	own := func(name, source string) string { return "spec: {volumes: [{name: " + name + ", " + source + "}]}" }
	at := func(name, path string) string { return "volumeMounts: [{name: " + name + ", mountPath: " + path + "}]" }
	runAll(t, []scenario{
		{name: "equal content", with: own("mine", "hostPath: {path: /h, type: ''}"), main: at("mine", "/data/"), policies: texts{data}, lacks: texts{"'name':'data'"}},
		{name: "the name alone is taken", with: own("data", "emptyDir: {}"), main: at("data", "/mine"), policies: texts{data}, has: texts{"{'name':'data','mountPath':'/mine'}", "{'name':'data-", "','hostPath':{'path':'/h'}"}},
		{name: "the path is taken", with: own("mine", "emptyDir: {}"), main: at("mine", "/data"), policies: texts{data}, lacks: texts{"hostPath"}, notes: texts{"left out volumeMounts[/data]"}},
		{name: "the path is taken, under Enforce", with: own("mine", "emptyDir: {}"), main: at("mine", "/data"), policies: texts{"mode: Enforce, " + data}, has: texts{"{'name':'data','mountPath':'/data'}"}, lacks: texts{"{'name':'mine','mountPath'"}, notes: texts{"overrode"}},
		{name: "a claim is never there twice", with: own("mine", "persistentVolumeClaim: {claimName: c}"), policies: texts{claim}, has: texts{"{'name':'mine','mountPath':'/data'}"}, lacks: texts{"'name':'data'"}},
		{name: "inside a read-only volume", with: own("mine", "configMap: {name: c}"), main: at("mine", "/"), policies: texts{data}, lacks: texts{"hostPath"}, notes: texts{"read-only"}},
		{name: "against Pod Security", level: "baseline", policies: texts{data}, lacks: texts{"hostPath", "'/data'"}, notes: texts{"Pod Security level baseline"}},
		{name: "scratch", policies: texts{"pods: {scratchVolume: {hostPath: {path: /nvme}}}"}, has: texts{"{'name':'spark-local-dir-1','hostPath':{'path':'/nvme'}}"}},
		{name: "the user's scratch", with: own("spark-local-dir-1", "emptyDir: {medium: Memory}"), policies: texts{"pods: {scratchVolume: {hostPath: {path: /nvme}}}"}, lacks: texts{"/nvme"}, notes: texts{"its own"}},
		{name: "scratch for a Job's pod", pod: "job", policies: texts{"pods: {scratchVolume: {hostPath: {path: /nvme}}}"}, has: texts{"/nvme", "'SPARK_LOCAL_DIRS','value':'/var/data/sparkwarden-scratch'"}},
		{
			name: "a sidecar's volume follows the rename", with: own("data", "emptyDir: {}"),
			policies: texts{"pods: {volumes: [{name: data, configMap: {name: c}}], sidecars: [{name: s, image: s, volumeMounts: [{name: data, mountPath: /d}]}]}"},
			has:      texts{"'restartPolicy':'Always','volumeMounts':[{'name':'data-"},
		},
	})
}

func TestOtherFields(t *testing.T) {
	from := func(head, name string) string { return head + "pods: {envFrom: [{secretRef: {name: " + name + "}}]}" }
	runAll(t, []scenario{
		{
			name: "envFrom ends with the winner", main: "envFrom: [{secretRef: {name: own}}]",
			policies: texts{from("", "d1"), from("", "d2"), from("mode: Enforce, ", "e1"), from("mode: Enforce, ", "e2")},
			has:      texts{"'d2'}},{'secretRef':{'name':'d1'}},{'secretRef':{'name':'own'}},{'secretRef':{'name':'e2'}},{'secretRef':{'name':'e1'}}]"},
		},
		{name: "missing parents, and keys with / and ~", pod: "job", policies: texts{"pods: {annotations: {a/b: '~1', c/d: e}, resources: {limits: {x.io/gpu: 1}}, dnsConfig: {options: [{name: ndots}]}}, monitoring: {exposeDriverMetrics: true}"}, has: texts{"'a/b':'~1'", "'c/d':'e'", "'x.io/gpu':'1'", "ndots", "jmx-exporter"}},
		{name: "a kind of affinity", with: "spec: {affinity: {podAffinity: {}}}", policies: texts{"pods: {affinity: {nodeAffinity: {}, podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: z}]}}}"}, has: texts{"{'nodeAffinity':{},'podAffinity':{}}"}, notes: texts{"affinity[podAffinity]"}},
		{name: "a default does not hide the pod's user", with: "spec: {securityContext: {runAsUser: 7}}", policies: texts{"pods: {securityContext: {runAsUser: 185}}"}, lacks: texts{"185"}, notes: texts{"its own"}},
		{name: "non-root against user 0", main: "securityContext: {runAsUser: 0}", policies: texts{"pods: {podSecurityContext: {runAsNonRoot: true}}"}, lacks: texts{"runAsNonRoot"}, notes: texts{"user 0"}},
		{name: "a sidecar on Spark's port", policies: texts{"pods: {sidecars: [{name: s, image: s, ports: [{containerPort: 4040}]}]}"}, lacks: texts{"initContainers"}, notes: texts{"has port 4040"}},
		{name: "a note is one line", with: "spec: {volumes: [{name: m, emptyDir: {}}]}", main: `volumeMounts: [{name: m, mountPath: "/a\nb"}]`, policies: texts{`pods: {volumes: [{name: v, hostPath: {path: /h}}], volumeMounts: [{name: v, mountPath: "/a\nb"}]}`}, notes: texts{`[/a\nb]`}},
	})
}
