package mutate_test

import "testing"

const agent = "monitoring: {exposeDriverMetrics: true, exposeExecutorMetrics: true}"

func TestAgent(t *testing.T) {
	none := texts{"sparkwarden-agent", "guard.jar", "JmxSink"}
	runAll(t, []scenario{
		{name: "driver", policies: texts{agent}, has: texts{"java-opts':'-javaagent:/opt/sparkwarden/guard.jar=8090\\n-Dspark.metrics", "'path':'java-opts'", "'key':'spark.properties'"}, lacks: texts{"SPARK_SUBMIT_OPTS"}},
		{name: "executor", pod: "2.4.5-executor", main: "env: [{name: SPARK_JAVA_OPT_99990, value: -Down}]", policies: texts{agent}, has: texts{"99990','value':'-Down'", "99991','value':'-javaagent:", "99992','value':'-Dspark.metrics"}},
		{
			name:     "settings merge by field",
			policies: texts{"monitoring: {prometheus: {port: 9000}}", "monitoring: {exposeDriverMetrics: true, prometheus: {port: 9001, portName: m, jmxExporterJar: /a.jar, configuration: 'rules: [{pattern: a, name: $1$(X)}]'}}"},
			has:      texts{"guard.jar=9000:/a.jar", "{'name':'m','containerPort':9000", "'prometheus.io/port':'9000'", "name: $$1$$(X)"},
		},
		{name: "false wins", policies: texts{"monitoring: {exposeDriverMetrics: false}", agent}, lacks: none},
		{name: "a taken port, under Enforce", main: "ports: [{containerPort: 8090}]", policies: texts{"mode: Enforce, " + agent}, lacks: none, notes: texts{"has port 8090"}},
		{name: "the user's agent", pod: "3.5.5-executor", main: "env: [{name: SPARK_JAVA_OPT_50, value: '-javaagent:/jmx_prometheus_javaagent.jar=1:c'}]", policies: texts{agent}, lacks: none, notes: texts{"its own JMX agent"}},
		{name: "the operator's, before its webhook", with: "metadata: {labels: {sparkoperator.k8s.io/launched-by-spark-operator: 'true'}, annotations: {prometheus.io/scrape: 'true'}}", policies: texts{agent}, lacks: none, notes: texts{"its own JMX agent"}},
		{name: "host network", with: "spec: {hostNetwork: true}", policies: texts{agent}, lacks: none, notes: texts{"host's network"}},
		{name: "the pod's scrape annotations", with: "metadata: {annotations: {prometheus.io/port: '4040'}}", policies: texts{agent}, has: texts{"guard.jar"}, lacks: texts{"prometheus.io/path"}, notes: texts{"prometheus.io/*"}},
		{name: "a pod that runs as root", with: "spec: {securityContext: {runAsUser: 0}}", policies: texts{agent}, has: texts{"'runAsUser':65532"}},
		{
			name: "the user ships java-opts", with: "spec: {volumes: [{name: spark-conf-volume-driver, configMap: {items: [{key: java-opts, path: java-opts}]}}]}",
			policies: texts{agent}, has: texts{"'SPARKWARDEN_JAVA_OPTS','value':'-javaagent"}, lacks: texts{"sparkwarden.dev/java-opts"}, notes: texts{"hides a value"},
		},
	})
}

func TestSparkConf(t *testing.T) {
	const awkward = `sparkConf: {spark.a: 'x "y" \ $(X) -Dz', spark.b: "1\n2 $(X)"}`
	const submit = "command: [/opt/spark/bin/spark-submit], args: [--verbose, --conf, spark.a=own, --name=n, app.py, --conf]"
	runAll(t, []scenario{
		{
			name: "defaults are quoted properties", policies: texts{awkward},
			has:   texts{`java-opts':'\'-Dspark.a=x \\\'y\\\' \\\\ $(X) -Dz\''`, `'value':'\'-Dspark.b=1\n2 $$(X)\''`},
			notes: texts{"hides a value"},
		},
		{name: "enforced are arguments", policies: texts{"mode: Enforce, " + awkward}, has: texts{`'--conf','spark.a=x \'y\' \\ $$(X) -Dz','--conf','spark.b=1\n2 $$(X)','local:`}, lacks: texts{"java-opts"}},
		{name: "after the user's own --conf", pod: "job", main: submit, policies: texts{"mode: Enforce, sparkConf: {spark.a: ours}"}, has: texts{"'--name=n','--conf','spark.a=ours','app.py','--conf']"}, notes: texts{"overrode"}},
		{name: "Enforce beats a default", policies: texts{"sparkConf: {spark.a: low}", "mode: Enforce, sparkConf: {spark.a: high}"}, has: texts{"spark.a=high"}, lacks: texts{"spark.a=low"}, notes: texts{"b wins"}},
		{name: "behind a shell", pod: "job", main: "command: [sh, -c, 'exec /opt/spark/bin/spark-submit', --x]", policies: texts{"mode: Enforce, sparkConf: {spark.a: b}"}, refusal: "not spark-submit"},
		{name: "against a flag", pod: "job", main: "command: [spark-submit, --num-executors, '9', a.py]", policies: texts{"mode: Enforce, sparkConf: {spark.executor.instances: '2'}"}, refusal: "--num-executors would win"},
		{name: "not on executors", pod: "4.1.2-executor", policies: texts{"mode: Enforce, sparkConf: {spark.a: b}"}, lacks: texts{"spark.a=b"}},
	})
}

func TestClientModeWiring(t *testing.T) {
	const wiring = "-Dspark.driver.host=$(SPARKWARDEN_POD_IP) -Dspark.kubernetes.driver.pod.name=$(SPARKWARDEN_POD_NAME)"
	runAll(t, []scenario{
		{name: "any policy", pod: "job", policies: texts{""}, has: texts{wiring, "{'name':'SPARK_SUBMIT_OPTS','value':'$(SPARKWARDEN_JAVA_OPTS)'}"}},
		{name: "the user's options follow ours", pod: "job", main: "env: [{name: SPARK_SUBMIT_OPTS, value: -Down}]", policies: texts{agent}, has: texts{"'-Down'}", "'$(SPARKWARDEN_JAVA_OPTS) $(SPARK_SUBMIT_OPTS)'}]"}},
		{name: "envFrom may be hidden", pod: "job", main: "envFrom: [{secretRef: {name: s}}]", policies: texts{""}, notes: texts{"hides a value"}},
		{name: "an optional source", pod: "job", main: "env: [{name: SPARK_SUBMIT_OPTS, valueFrom: {configMapKeyRef: {name: c, key: k, optional: true}}}]", policies: texts{""}, has: texts{"{'name':'SPARK_SUBMIT_OPTS'},{'name':'SPARK_SUBMIT_OPTS','valueFrom'"}},
		{name: "the named container", pod: "job", with: "metadata: {annotations: {kubectl.kubernetes.io/default-container: job}}, spec: {containers: [{name: a}]}", policies: texts{""}, has: texts{"{'name':'a','resources':{}}", wiring}},
		{name: "not for Spark's own driver", policies: texts{""}, lacks: texts{"SPARKWARDEN"}},
	})
}
