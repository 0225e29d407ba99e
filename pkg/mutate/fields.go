package mutate

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

var (
	env         = list[corev1.EnvVar]{target: target{"env", "/env", true}, key: policy.EnvKey, same: sameVariable}
	pullSecrets = list[corev1.LocalObjectReference]{target: target{"imagePullSecrets", "/spec/imagePullSecrets", false}, key: policy.PullSecretKey}
	tolerations = list[corev1.Toleration]{target: target{"tolerations", "/spec/tolerations", false}, key: policy.TolerationKey, filledIn: isDefaultToleration}
	spread      = list[corev1.TopologySpreadConstraint]{target: target{"topologySpreadConstraints", "/spec/topologySpreadConstraints", false}, key: policy.SpreadKey}
	hostAliases = list[corev1.HostAlias]{target: target{"hostAliases", "/spec/hostAliases", false}, key: policy.HostAliasKey}
	dnsOptions  = list[corev1.PodDNSConfigOption]{target: target{"dnsConfig.options", "/spec/dnsConfig/options", false}, key: policy.DNSOptionKey}
	dns         = object[corev1.PodDNSConfig]{target: target{"dnsConfig", "/spec/dnsConfig", false}}
	affinity    = object[corev1.Affinity]{target: target{"affinity", "/spec/affinity", false}}
)

// merge applies every role field of a layer but the account. What others depend on comes first.
func (r *run) merge(l layer) {
	spec := &r.pod.Spec
	r.labels(l)
	r.annotations(l)
	r.security(l)
	r.resources(l)
	r.gracePeriod(l)
	r.lifecycle(l)
	env.merge(r, l, &r.main.Env, l.Env)
	r.envFrom(l)
	r.storage(l)
	r.containers(l)
	pullSecrets.merge(r, l, &spec.ImagePullSecrets, l.ImagePullSecrets)
	mergeMap(r, l, target{"nodeSelector", "/spec/nodeSelector", false}, &spec.NodeSelector, l.NodeSelector, func(_, _ string) *obstacle { return nil })
	tolerations.merge(r, l, &spec.Tolerations, l.Tolerations)
	affinity.merge(r, l, &spec.Affinity, l.Affinity)
	spread.merge(r, l, &spec.TopologySpreadConstraints, l.TopologySpreadConstraints)
	r.priorityClass(l)
	mergeName(r, l, target{"schedulerName", "/spec/schedulerName", false}, &spec.SchedulerName, l.SchedulerName,
		func() bool { return spec.SchedulerName == corev1.DefaultSchedulerName }, nil)
	hostAliases.merge(r, l, &spec.HostAliases, l.HostAliases)
	if want := l.DNSConfig; want != nil {
		dns.merge(r, l, &spec.DNSConfig, &corev1.PodDNSConfig{Nameservers: want.Nameservers, Searches: want.Searches})
		if len(want.Options) > 0 {
			dnsOptions.merge(r, l, &ensure(&r.patch, dns.path, &spec.DNSConfig).Options, want.Options)
		}
	}
}

func (r *run) labels(l layer) {
	labels := target{"labels", "/metadata/labels", false}
	mergeMap(r, l, labels, &r.pod.Labels, l.Labels, r.labelObstacle)
	for _, key := range l.LabelsFromNamespace {
		if value, present := r.namespace.Labels[key]; present {
			mergeMap(r, l, labels, &r.pod.Labels, map[string]string{key: value}, r.labelObstacle)
		} else if r.claims[slot{labels.field, key}] == nil {
			r.note(labels.setting(l, key, ""), LeftOut, "the namespace has no such label")
		}
	}
}

// labelObstacle protects labels that something else finds the pod by. Adding a label is always safe.
func (r *run) labelObstacle(key, _ string) *obstacle {
	current, present := r.pod.Labels[key]
	if !present || r.role != spark.Driver {
		return nil
	}
	remedy := "submit the job without the label " + key + ", or with the policy's value"
	if !r.selfMade {
		return &obstacle{"the driver's Service selects on its value " + strconv.Quote(current) + ", so a change would cut off the executors", remedy}
	}
	if owner := metav1.GetControllerOfNoCopy(r.pod); owner != nil && owner.Kind != "Job" {
		return &obstacle{"the pod's " + owner.Kind + " may select on its value " + strconv.Quote(current), remedy}
	}
	return nil
}

func (r *run) annotations(l layer) {
	mergeMap(r, l, target{"annotations", "/metadata/annotations", false}, &r.pod.Annotations, l.Annotations,
		func(key, value string) *obstacle { return r.annotationRoom(key, value, 2*maxRecordBytes+1024) })
}

func (r *run) annotate(key, value string) {
	putKey(&r.patch, "/metadata/annotations", &r.pod.Annotations, key, value)
}

func (r *run) annotationRoom(key, value string, reserve int) *obstacle {
	size := len(key) + len(value) + reserve
	for k, v := range r.pod.Annotations {
		if k != key {
			size += len(k) + len(v)
		}
	}
	if size > apivalidation.TotalAnnotationSizeLimitB {
		return &obstacle{"the pod's annotations would pass Kubernetes' 256 KiB", "shorten them"}
	}
	return nil
}

// envFrom places sources by who wins, since the last source that has a variable gives its value.
func (r *run) envFrom(l layer) {
	sources := list[corev1.EnvFromSource]{target: target{"envFrom", "/envFrom", true}, key: policy.EnvFromKey}
	sources.start = func() int {
		if !l.policy.Enforces() {
			return 0
		}
		higher := slices.IndexFunc(r.main.EnvFrom, func(s corev1.EnvFromSource) bool {
			return r.claims[slot{sources.field, policy.EnvFromKey(&s)}] != nil
		})
		if higher < 0 {
			return len(r.main.EnvFrom)
		}
		return higher
	}
	sources.merge(r, l, &r.main.EnvFrom, l.EnvFrom)
}

// sameVariable allows for the defaults that Kubernetes puts into valueFrom.
func sameVariable(have, want *corev1.EnvVar) bool {
	return have.Value == want.Value && (have.ValueFrom == nil) == (want.ValueFrom == nil) && (want.ValueFrom == nil || covers(have, want))
}

func isDefaultToleration(t *corev1.Toleration) bool {
	return (t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable) && t.Effect == corev1.TaintEffectNoExecute &&
		t.Operator == corev1.TolerationOpExists && t.TolerationSeconds != nil && *t.TolerationSeconds == 300
}

func (r *run) priorityClass(l layer) {
	spec := &r.pod.Spec
	isDefault := func() bool {
		class := r.Cluster.PriorityClass(spec.PriorityClassName)
		return class != nil && class.GlobalDefault
	}
	exists := func() *obstacle {
		if r.Cluster.PriorityClass(l.PriorityClassName) == nil {
			return &obstacle{"there is no such PriorityClass", "create it, or correct the policy"}
		}
		return nil
	}
	if !mergeName(r, l, target{"priorityClassName", "/spec/priorityClassName", false}, &spec.PriorityClassName, l.PriorityClassName, isDefault, exists) {
		return
	}
	// Kubernetes derived these from the old class, and refuses a pod where they do not fit the new one.
	if spec.Priority != nil {
		spec.Priority = nil
		r.patch.remove("/spec/priority")
	}
	if spec.PreemptionPolicy != nil {
		spec.PreemptionPolicy = nil
		r.patch.remove("/spec/preemptionPolicy")
	}
}
