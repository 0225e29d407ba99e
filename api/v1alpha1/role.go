package v1alpha1

import corev1 "k8s.io/api/core/v1"

// RoleFields is what a policy sets on a pod. Container fields go to Spark's container alone.
type RoleFields struct {
	// The pod's account, with its pull secrets and token setting. `default` counts as unset.
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// Pod labels, merged by key. Spark's own are refused.
	Labels map[string]string `json:"labels,omitempty"`
	// Keys of namespace labels to copy to the pod.
	LabelsFromNamespace []string `json:"labelsFromNamespace,omitempty"`
	// Pod annotations, merged by key.
	Annotations map[string]string `json:"annotations,omitempty"`

	// Volumes. One whose name is taken goes in under another name.
	Volumes []corev1.Volume `json:"volumes,omitempty"`
	// Mounts of this policy's volumes, merged by path.
	VolumeMounts []corev1.VolumeMount `json:"volumeMounts,omitempty"`
	// The volume source behind Spark's local directories. Spark's plain `emptyDir` counts as unset.
	ScratchVolume *corev1.VolumeSource `json:"scratchVolume,omitempty"`

	// Variables, merged by name. Spark's own are refused.
	Env []corev1.EnvVar `json:"env,omitempty"`
	// Sources of variables, merged by source and prefix. They go before the pod's own under Default, and after them under Enforce.
	EnvFrom []corev1.EnvFromSource `json:"envFrom,omitempty"`
	// Requests and limits, merged by resource. Memory is refused, since it sizes the JVM.
	Resources *Resources `json:"resources,omitempty"`
	// Pull secrets, merged by name.
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`

	// Node labels to require, merged by key.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Tolerations, merged by key and effect. The two that Kubernetes adds count as unset.
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// Affinity, merged by kind: node, pod and pod anti-affinity.
	Affinity *corev1.Affinity `json:"affinity,omitempty"`
	// Spread constraints, merged by `topologyKey` and `whenUnsatisfiable`.
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`
	// The priority class. The cluster's default class counts as unset.
	PriorityClassName string `json:"priorityClassName,omitempty"`
	// The scheduler. `default-scheduler` counts as unset.
	SchedulerName string `json:"schedulerName,omitempty"`

	// The pod's security context, merged by field.
	PodSecurityContext *corev1.PodSecurityContext `json:"podSecurityContext,omitempty"`
	// The Spark container's security context, merged by field.
	SecurityContext *corev1.SecurityContext `json:"securityContext,omitempty"`

	// Entries of `/etc/hosts`, merged by address.
	HostAliases []corev1.HostAlias `json:"hostAliases,omitempty"`
	// DNS settings. `nameservers` and `searches` are one key each; `options` are merged by name.
	DNSConfig *corev1.PodDNSConfig `json:"dnsConfig,omitempty"`

	// Containers that run before Spark, merged by name. They may mount this policy's volumes.
	InitContainers []corev1.Container `json:"initContainers,omitempty"`
	// Containers that run beside Spark and end with it (native sidecars), merged by name.
	Sidecars []corev1.Container `json:"sidecars,omitempty"`

	// The grace period. 30 counts as unset.
	// +kubebuilder:validation:Minimum=0
	TerminationGracePeriodSeconds *int64 `json:"terminationGracePeriodSeconds,omitempty"`
	// The Spark container's hooks, merged by hook.
	Lifecycle *corev1.Lifecycle `json:"lifecycle,omitempty"`
}

// Resources is the part of a container's resources that a policy may set.
type Resources struct {
	// Requests. Spark sets a CPU request on every pod that it creates, so only Enforce changes that one.
	Requests corev1.ResourceList `json:"requests,omitempty"`
	// Limits.
	Limits corev1.ResourceList `json:"limits,omitempty"`
}
