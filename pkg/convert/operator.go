package convert

import (
	"encoding/json"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
)

// These types hold the fields of sparkoperator.k8s.io/v1beta2 that can be carried over, and no others.
// Strict decoding therefore names all the rest, also fields that a later operator adds.

type resourceOf[Spec appSpec | scheduleSpec] struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            Spec              `json:"spec"`
	// Status is the record of past runs, which `kubectl get` includes.
	Status json.RawMessage `json:"status"`
}

type scheduleSpec struct {
	Schedule                  string                    `json:"schedule"`
	TimeZone                  string                    `json:"timeZone"`
	Suspend                   *bool                     `json:"suspend"`
	ConcurrencyPolicy         batchv1.ConcurrencyPolicy `json:"concurrencyPolicy"`
	SuccessfulRunHistoryLimit *int32                    `json:"successfulRunHistoryLimit"`
	FailedRunHistoryLimit     *int32                    `json:"failedRunHistoryLimit"`
	Template                  appSpec                   `json:"template"`
}

type appSpec struct {
	Type                 string            `json:"type"`
	Mode                 string            `json:"mode"`
	SparkVersion         string            `json:"sparkVersion"`
	PythonVersion        string            `json:"pythonVersion"`
	Image                string            `json:"image"`
	ImagePullPolicy      string            `json:"imagePullPolicy"`
	ImagePullSecrets     []string          `json:"imagePullSecrets"`
	MainClass            string            `json:"mainClass"`
	MainApplicationFile  string            `json:"mainApplicationFile"`
	Arguments            []string          `json:"arguments"`
	ProxyUser            string            `json:"proxyUser"`
	Deps                 dependencies      `json:"deps"`
	SparkConf            map[string]string `json:"sparkConf"`
	HadoopConf           map[string]string `json:"hadoopConf"`
	SparkConfigMap       string            `json:"sparkConfigMap"`
	HadoopConfigMap      string            `json:"hadoopConfigMap"`
	MemoryOverheadFactor string            `json:"memoryOverheadFactor"`
	NodeSelector         map[string]string `json:"nodeSelector"`
	Volumes              []corev1.Volume   `json:"volumes"`
	Driver               driverSpec        `json:"driver"`
	Executor             executorSpec      `json:"executor"`
	DynamicAllocation    dynamicAllocation `json:"dynamicAllocation"`
	Monitoring           monitoring        `json:"monitoring"`
	RestartPolicy        restartPolicy     `json:"restartPolicy"`
	TimeToLiveSeconds    *int32            `json:"timeToLiveSeconds"`
	Suspend              *bool             `json:"suspend"`
}

type dependencies struct {
	Jars            []string `json:"jars"`
	Files           []string `json:"files"`
	PyFiles         []string `json:"pyFiles"`
	Archives        []string `json:"archives"`
	Packages        []string `json:"packages"`
	ExcludePackages []string `json:"excludePackages"`
	Repositories    []string `json:"repositories"`
}

type dynamicAllocation struct {
	Enabled                bool   `json:"enabled"`
	InitialExecutors       *int64 `json:"initialExecutors"`
	MinExecutors           *int64 `json:"minExecutors"`
	MaxExecutors           *int64 `json:"maxExecutors"`
	ShuffleTrackingEnabled *bool  `json:"shuffleTrackingEnabled"`
	ShuffleTrackingTimeout *int64 `json:"shuffleTrackingTimeout"`
}

type monitoring struct {
	v1alpha1.Monitoring   `json:",inline"`
	MetricsPropertiesFile string `json:"metricsPropertiesFile"`
}

type restartPolicy struct {
	Type             string `json:"type"`
	OnFailureRetries int32  `json:"onFailureRetries"`
}

type driverSpec struct {
	podSpec          `json:",inline"`
	KubernetesMaster string                 `json:"kubernetesMaster"`
	MemoryLimit      string                 `json:"memoryLimit"`
	Ports            []corev1.ContainerPort `json:"ports"`
}

type executorSpec struct {
	podSpec             `json:",inline"`
	Instances           *int64 `json:"instances"`
	DeleteOnTermination *bool  `json:"deleteOnTermination"`
}

type podSpec struct {
	Image          string `json:"image"`
	Cores          *int64 `json:"cores"`
	CoreRequest    string `json:"coreRequest"`
	CoreLimit      string `json:"coreLimit"`
	Memory         string `json:"memory"`
	MemoryOverhead string `json:"memoryOverhead"`
	GPU            *gpu   `json:"gpu"`
	JavaOptions    string `json:"javaOptions"`
	ServiceAccount string `json:"serviceAccount"`

	Labels           map[string]string      `json:"labels"`
	Annotations      map[string]string      `json:"annotations"`
	Env              []corev1.EnvVar        `json:"env"`
	EnvFrom          []corev1.EnvFromSource `json:"envFrom"`
	EnvVars          map[string]string      `json:"envVars"`
	EnvSecretKeyRefs map[string]secretKey   `json:"envSecretKeyRefs"`
	VolumeMounts     []corev1.VolumeMount   `json:"volumeMounts"`
	ConfigMaps       []mountedObject        `json:"configMaps"`
	Secrets          []mountedSecret        `json:"secrets"`

	NodeSelector      map[string]string   `json:"nodeSelector"`
	Affinity          *corev1.Affinity    `json:"affinity"`
	Tolerations       []corev1.Toleration `json:"tolerations"`
	SchedulerName     string              `json:"schedulerName"`
	PriorityClassName string              `json:"priorityClassName"`

	PodSecurityContext            *corev1.PodSecurityContext `json:"podSecurityContext"`
	SecurityContext               *corev1.SecurityContext    `json:"securityContext"`
	InitContainers                []corev1.Container         `json:"initContainers"`
	Sidecars                      []corev1.Container         `json:"sidecars"`
	DNSConfig                     *corev1.PodDNSConfig       `json:"dnsConfig"`
	HostAliases                   []corev1.HostAlias         `json:"hostAliases"`
	HostNetwork                   bool                       `json:"hostNetwork"`
	ShareProcessNamespace         *bool                      `json:"shareProcessNamespace"`
	Lifecycle                     *corev1.Lifecycle          `json:"lifecycle"`
	TerminationGracePeriodSeconds *int64                     `json:"terminationGracePeriodSeconds"`
}

type gpu struct {
	Name     corev1.ResourceName `json:"name"`
	Quantity int64               `json:"quantity"`
}

type secretKey struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}

type mountedObject struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

type mountedSecret struct {
	mountedObject `json:",inline"`
	SecretType    string `json:"secretType"`
}

const (
	ownBackoff  = "a Job waits 10 s before a retry, and twice as long each time; remove it"
	noSubmitter = "there is no submission step, and a Job tries to create its pod until it can; remove it"
	noService   = "the driver gets no Service; write one that selects the Job's pod"
	noScheduler = "set schedulerName on the driver and the executor, and your scheduler's labels or annotations"
	notInPolicy = "a policy cannot set it on executors; use spark.kubernetes.executor.podTemplateFile"
)

// remedies explains the operator's fields that the types above leave out, by the end of their path.
var remedies = map[string]string{
	"restartPolicy.onFailureRetryInterval":           ownBackoff,
	"restartPolicy.onSubmissionFailureRetries":       noSubmitter,
	"restartPolicy.onSubmissionFailureRetryInterval": noSubmitter,
	"retryInterval":                    ownBackoff,
	"failureRetries":                   "use restartPolicy.onFailureRetries",
	"batchScheduler":                   noScheduler,
	"batchSchedulerOptions":            noScheduler,
	"sparkUIOptions":                   noService,
	"driverIngressOptions":             noService,
	"driver.serviceAnnotations":        noService,
	"driver.serviceLabels":             noService,
	"driverPodDisruptionBudget":        "write a PodDisruptionBudget that selects the Job's pod",
	"driver.podName":                   "a Job names its own pods; remove it",
	"driver.template":                  "remove it, and add its fields to the Job's pod template",
	"executor.template":                "remove it, and add its fields to the policy",
	"executor.memoryLimit":             "Spark sets an executor's limit to its request; raise memoryOverhead",
	"executor.ports":                   notInPolicy,
	"monitoring.metricsProperties":     "the JMX sink is set for you; give other lines as sparkConf keys that start with spark.metrics.conf.",
	"monitoring.prometheus.configFile": "put the file's content in monitoring.prometheus.configuration",
}
