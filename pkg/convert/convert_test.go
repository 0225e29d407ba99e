package convert

import (
	"errors"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

const required = "image: i, mainApplicationFile: a.jar, "

func convertYAML(t *testing.T, kind, metadata, spec string) ([]runtime.Object, []error) {
	t.Helper()
	document, err := yaml.YAMLToJSON([]byte("{metadata: {" + metadata + "}, spec: {" + spec + "}}"))
	if err != nil {
		t.Fatal(err)
	}
	return Convert(metav1.TypeMeta{APIVersion: operatorGroup + "/v1beta2", Kind: kind}, document, "")
}

func workload[T runtime.Object](t *testing.T, kind, spec string) T {
	t.Helper()
	objects, problems := convertYAML(t, kind, "name: a", spec)
	if problems != nil {
		t.Fatalf("%s: %v", spec, errors.Join(problems...))
	}
	return objects[1].(T)
}

func driverOf(t *testing.T, spec string) corev1.Container {
	t.Helper()
	if !strings.Contains(spec, "mainApplicationFile") {
		spec = "mainApplicationFile: a.jar, " + spec
	}
	return workload[*batchv1.Job](t, "SparkApplication", "image: i, "+spec).Spec.Template.Spec.Containers[0]
}

func TestDriverMemoryHasSparksOverhead(t *testing.T) {
	for spec, want := range map[string]string{
		"":                           "1408Mi",
		"driver: {memory: 512m}":     "896Mi",
		"driver: {memory: '512'}":    "896Mi",
		"driver: {memory: 524288KB}": "896Mi",
		"driver: {memory: 8G}":       "9011Mi",
		"mainApplicationFile: a.py, driver: {memory: 2gb}":                                               "2867Mi",
		"mainApplicationFile: a.R, memoryOverheadFactor: '0.5', driver: {memory: 2g}":                    "3Gi",
		"driver: {memory: 1g, memoryOverhead: '100'}":                                                    "1124Mi",
		"sparkConf: {spark.driver.memory: 4g, spark.driver.memoryOverheadFactor: '0.25'}":                "5Gi",
		"sparkConf: {spark.driver.memory: 4g, spark.driver.minMemoryOverhead: 1g}, driver: {memory: 1g}": "2Gi",
	} {
		resources := driverOf(t, spec).Resources
		if request, limit := resources.Requests.Memory().String(), resources.Limits.Memory().String(); request != want || limit != want {
			t.Errorf("%s: got %s and the limit %s, want %s", spec, request, limit, want)
		}
	}
}

func TestExecutorsGetWhatTheyWouldInClusterMode(t *testing.T) {
	for _, test := range []struct {
		spec, setting string
		want          bool
	}{
		{"", "spark.executor.instances=1", true},
		{"sparkConf: {spark.executor.instances: '3'}", "spark.executor.instances=3", true},
		{"executor: {instances: 0}", "spark.executor.instances=0", true},
		{"sparkConf: {spark.dynamicAllocation.enabled: 'true'}", "spark.executor.instances=1", false},
		{"dynamicAllocation: {enabled: true}", "spark.dynamicAllocation.shuffleTracking.enabled=true", true},
		{"mainApplicationFile: a.py", "spark.kubernetes.memoryOverheadFactor=0.4", true},
		{"type: Java", "spark.kubernetes.memoryOverheadFactor=0.4", false},
		{"deps: {jars: [b.jar]}, sparkConf: {spark.jars: c.jar}", "b.jar,c.jar,a.jar", true},
		{"mainApplicationFile: a.py", "--jars", false},
		{"mainApplicationFile: spark-internal", "--jars", false},
	} {
		if args := driverOf(t, test.spec).Args; slices.Contains(args, test.setting) != test.want {
			t.Errorf("%s: %s should be there: %t, got %q", test.spec, test.setting, test.want, args)
		}
	}
}

func TestRetries(t *testing.T) {
	for policy, want := range map[string]int32{
		"": 0, "type: Never, onFailureRetries: 3": 0, "type: OnFailure": 0, "type: OnFailure, onFailureRetries: 3": 3,
	} {
		if got := *workload[*batchv1.Job](t, "SparkApplication", required+"restartPolicy: {"+policy+"}").Spec.BackoffLimit; got != want {
			t.Errorf("%s: got %d retries, want %d", policy, got, want)
		}
	}
}

func TestScheduleAndZone(t *testing.T) {
	for spec, want := range map[string]string{
		"schedule: '@every 5m'":                                   "@every 5m in ",
		"schedule: '@daily', timeZone: Local":                     "@daily in ",
		"schedule: 'TZ=Asia/Tokyo @daily'":                        "@daily in Asia/Tokyo",
		"schedule: 'CRON_TZ=Asia/Tokyo 0 1 * * *', timeZone: UTC": "0 1 * * * in Asia/Tokyo",
	} {
		got := workload[*batchv1.CronJob](t, "ScheduledSparkApplication", spec+", template: {"+required+"}").Spec
		if got.Schedule+" in "+ptr.Deref(got.TimeZone, "") != want || *got.SuccessfulJobsHistoryLimit != 1 || *got.FailedJobsHistoryLimit != 1 {
			t.Errorf("%s: want %q and a history of 1, got %+v", spec, want, got)
		}
	}
}

func wantProblems(t *testing.T, kind, metadata, spec string, want ...string) {
	t.Helper()
	objects, problems := convertYAML(t, kind, metadata, spec)
	matches := func(problem error, start string) bool { return strings.HasPrefix(problem.Error(), start) }
	if objects != nil || !slices.EqualFunc(problems, want, matches) {
		t.Errorf("%s: want only %q, got %q", spec, want, problems)
	}
}

func TestWhatCannotBeCarriedOverIsNamed(t *testing.T) {
	for spec, want := range map[string]string{
		"mainClas: A":                       "spec.mainClas: unknown field",
		"Type: Java":                        "spec.Type: unknown field",
		"type: Go":                          `spec.type: "Go" is not one of`,
		"pythonVersion: '2'":                "spec.pythonVersion:",
		"sparkVersion: 4 beta":              "spec.sparkVersion:",
		"imagePullPolicy: always":           "spec.imagePullPolicy:",
		"restartPolicy: {type: Always}":     "spec.restartPolicy.type: cannot be carried over",
		"memoryOverheadFactor: NaN":         "spec.memoryOverheadFactor:",
		"driver: {memory: 2Gi}":             `spec.driver.memory: "2Gi" is not a size`,
		"driver: {memory: 999999999999t}":   "spec.driver.memory:",
		"executor: {memory: 1.5g}":          "spec.executor.memory:",
		"executor: {cores: 0}":              "spec.executor.cores:",
		"driver: {coreLimit: 500m}":         "spec.driver.coreLimit: 500m is below the request of 1",
		"driver: {memoryLimit: 1g}":         "spec.driver.memoryLimit: is below the 1408 MiB",
		"driver: {gpu: {name: a.b/gpu}}":    "spec.driver.gpu:",
		"driver: {cores: two}":              "spec.driver.cores: must be a whole number",
		"sparkConf: {spark.a: true}":        "spec.sparkConf[spark.a]: must be a string",
		"executor: {hostNetwork: true}":     "spec.executor.hostNetwork: cannot be carried over",
		"executor: {labels: {a: b c}}":      "spec.executor.labels[a]:",
		"driver: {labels: {spark-role: a}}": "spec.driver.labels[spark-role]:",
		"hadoopConf: {a=b: c}":              "spec.hadoopConf[a=b]:",
		"sparkConf: {spark.master: local}":  "spec.sparkConf[spark.master]: cannot be carried over",

		"driver: {annotations: {id: '{{APP_ID}}'}}":                "spec.driver.annotations[id]: cannot be carried over",
		"driver: {volumeMounts: [{name: a, mountPath: /a}]}":       `spec.driver: mounts "a"`,
		"volumes: [{name: a, emptyDir: {}}]":                       `spec.volumes[0]: no container mounts "a"`,
		"executor: {env: [{name: SPARK_EXECUTOR_ID, value: a}]}":   "spec.executor.env[0]",
		"sparkConf: {spark.kubernetes.driver.podTemplateFile: /a}": "spec.sparkConf[spark.kubernetes.driver.podTemplateFile]: cannot be carried over",
		"sparkConf: {spark.kubernetes.namespace: other}":           "spec.sparkConf[spark.kubernetes.namespace]: cannot be carried over",
	} {
		wantProblems(t, "SparkApplication", "name: a", required+spec, want)
	}
}

func TestEveryRemedyIsReachedInBothKinds(t *testing.T) {
	for path, remedy := range remedies {
		spec := required + strings.ReplaceAll(path, ".", ": {") + ": 1" + strings.Repeat("}", strings.Count(path, "."))
		want := path + ": cannot be carried over: " + remedy
		wantProblems(t, "SparkApplication", "name: a", spec, "spec."+want)
		wantProblems(t, "ScheduledSparkApplication", "name: a", "schedule: '@daily', template: {"+spec+"}", "spec.template."+want)
	}
}

func TestAllProblemsComeAtOnce(t *testing.T) {
	wantProblems(t, "ScheduledSparkApplication", "finalizers: [a], name: "+strings.Repeat("a", maxCronJobName+1), "concurrencyPolicy: Skip, template: {}",
		"metadata.finalizers:", "metadata.name:", "spec.concurrencyPolicy:", "spec.schedule:",
		"spec.template.driver.image:", "spec.template.executor.image:", "spec.template.mainApplicationFile:")
}
