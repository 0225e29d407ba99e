package admission

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// The property test's own reading of Enforce, written from docs/policy.md. It calls nothing in pkg/mutate.

// demand is one enforced key. force puts it into a pod without a thought for what that breaks.
type demand struct {
	name  string
	holds func(*corev1.Pod) bool
	force func(*corev1.Pod)
}

func enforcedIn(namespace *corev1.Namespace, p *policy.Policy) bool {
	return p.Enforces() && !p.Spec.DryRun && namespace.Labels[v1alpha1.NamespaceModeLabel] == ""
}

// demands returns each key once, from the policy that wins it, for a pod with some labels.
func demands(policies []*policy.Policy, namespace *corev1.Namespace, selects func(*policy.Policy) bool, role spark.Role) (won []demand) {
	policies = slices.DeleteFunc(slices.Clone(policies), func(p *policy.Policy) bool { return !enforcedIn(namespace, p) || !selects(p) })
	slices.SortFunc(policies, func(a, b *policy.Policy) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(b.Spec.Priority, a.Spec.Priority), cmp.Compare(a.Name, b.Name))
	})
	var binding []*v1alpha1.RoleFields
	for _, p := range policies {
		var all []demand
		for _, f := range p.Sections(role) {
			all = slices.Concat(all, plainDemands(f, namespace), contextDemands(f), storageDemands(f, p.Sections(role), binding))
		}
		for _, key := range slices.Sorted(maps.Keys(p.Spec.SparkConf)) {
			if role == spark.Driver {
				all = append(all, confDemand(key, p.Spec.SparkConf[key]))
			}
		}
		for name, content := range p.Spec.ConfFiles {
			all = append(all, fileDemand(name, content))
		}
		for _, d := range all {
			if !slices.ContainsFunc(won, func(earlier demand) bool { return earlier.name == d.name }) {
				won = append(won, d)
			}
		}
		if p.Kind == v1alpha1.KindClusterSparkPolicy {
			binding = append(binding, p.Sections(role)...)
		}
	}
	return won
}

// includes allows for the defaults that the API server adds.
func includes[T any](have, want T) bool {
	var haveFields, wantFields any
	haveText, _ := json.Marshal(have)
	wantText, _ := json.Marshal(want)
	return json.Unmarshal(haveText, &haveFields) == nil && json.Unmarshal(wantText, &wantFields) == nil && equality.Semantic.DeepDerivative(wantFields, haveFields)
}

func one[T any](name string, want T, at func(*corev1.Pod) *T) []demand {
	if reflect.ValueOf(&want).Elem().IsZero() {
		return nil
	}
	return []demand{{name, func(p *corev1.Pod) bool { return includes(*at(p), want) }, func(p *corev1.Pod) { *at(p) = want }}}
}

func entries[M ~map[K]V, K ~string, V any](field string, want M, at func(*corev1.Pod) *M) (all []demand) {
	for _, key := range slices.Sorted(maps.Keys(want)) {
		all = append(all, demand{fmt.Sprintf("%s[%s]", field, key),
			func(p *corev1.Pod) bool { return equality.Semantic.DeepEqual((*at(p))[key], want[key]) },
			func(p *corev1.Pod) {
				have := at(p)
				if *have == nil {
					*have = M{}
				}
				(*have)[key] = want[key]
			}})
	}
	return all
}

func items[T any](field string, want []T, key func(*T) string, at func(*corev1.Pod) *[]T) (all []demand) {
	for _, item := range want {
		rivals := func(have T) bool { return key(&have) == key(&item) }
		all = append(all, demand{fmt.Sprintf("%s[%s]", field, key(&item)),
			func(p *corev1.Pod) (holds bool) {
				for _, have := range *at(p) {
					if rivals(have) {
						holds = includes(have, item)
					}
				}
				return holds
			},
			func(p *corev1.Pod) { *at(p) = append(slices.DeleteFunc(*at(p), rivals), item) }})
	}
	return all
}

func fields[T any](field string, want *T, at func(*corev1.Pod) **T) (all []demand) {
	if want == nil {
		return nil
	}
	for member, value := range reflect.ValueOf(want).Elem().Fields() {
		own := func(p *corev1.Pod) reflect.Value {
			object := at(p)
			*object = cmp.Or(*object, new(T))
			return reflect.ValueOf(*object).Elem().FieldByName(member.Name)
		}
		if name, _, _ := strings.Cut(member.Tag.Get("json"), ","); !value.IsZero() && name != "options" {
			all = append(all, demand{field + "[" + name + "]",
				func(p *corev1.Pod) bool { return includes(own(p).Interface(), value.Interface()) }, func(p *corev1.Pod) { own(p).Set(value) }})
		}
	}
	return all
}

func plainDemands(f *v1alpha1.RoleFields, namespace *corev1.Namespace) []demand {
	type pod = *corev1.Pod
	labels, resources, dns := map[string]string{}, ptr.Deref(f.Resources, v1alpha1.Resources{}), ptr.Deref(f.DNSConfig, corev1.PodDNSConfig{})
	for _, key := range f.LabelsFromNamespace {
		if value, present := namespace.Labels[key]; present {
			labels[key] = value
		}
	}
	maps.Copy(labels, f.Labels)
	return slices.Concat(
		one("serviceAccountName", f.ServiceAccountName, func(p pod) *string { return &p.Spec.ServiceAccountName }),
		one("priorityClassName", f.PriorityClassName, func(p pod) *string { return &p.Spec.PriorityClassName }),
		one("schedulerName", f.SchedulerName, func(p pod) *string { return &p.Spec.SchedulerName }),
		one("terminationGracePeriodSeconds", f.TerminationGracePeriodSeconds, func(p pod) **int64 { return &p.Spec.TerminationGracePeriodSeconds }),
		entries("labels", labels, func(p pod) *map[string]string { return &p.Labels }),
		entries("annotations", f.Annotations, func(p pod) *map[string]string { return &p.Annotations }),
		entries("nodeSelector", f.NodeSelector, func(p pod) *map[string]string { return &p.Spec.NodeSelector }),
		entries("resources.limits", resources.Limits, func(p pod) *corev1.ResourceList { return &sparkOf(p).Resources.Limits }),
		entries("resources.requests", resources.Requests, func(p pod) *corev1.ResourceList { return &sparkOf(p).Resources.Requests }),
		items("env", f.Env, policy.EnvKey, func(p pod) *[]corev1.EnvVar { return &sparkOf(p).Env }),
		items("envFrom", f.EnvFrom, policy.EnvFromKey, func(p pod) *[]corev1.EnvFromSource { return &sparkOf(p).EnvFrom }),
		items("imagePullSecrets", f.ImagePullSecrets, policy.PullSecretKey, func(p pod) *[]corev1.LocalObjectReference { return &p.Spec.ImagePullSecrets }),
		items("tolerations", f.Tolerations, policy.TolerationKey, func(p pod) *[]corev1.Toleration { return &p.Spec.Tolerations }),
		items("hostAliases", f.HostAliases, policy.HostAliasKey, func(p pod) *[]corev1.HostAlias { return &p.Spec.HostAliases }),
		items("topologySpreadConstraints", f.TopologySpreadConstraints, policy.SpreadKey, func(p pod) *[]corev1.TopologySpreadConstraint { return &p.Spec.TopologySpreadConstraints }),
		items("dnsConfig.options", dns.Options, policy.DNSOptionKey, func(p pod) *[]corev1.PodDNSConfigOption {
			p.Spec.DNSConfig = cmp.Or(p.Spec.DNSConfig, &corev1.PodDNSConfig{})
			return &p.Spec.DNSConfig.Options
		}),
		one("livenessProbe", f.LivenessProbe, func(p pod) **corev1.Probe { return &sparkOf(p).LivenessProbe }),
		memoryDemand(f.MemoryLimitPercent),
		optionDemands(f.JavaOptions),
		fields("dnsConfig", f.DNSConfig, func(p pod) **corev1.PodDNSConfig { return &p.Spec.DNSConfig }),
		fields("affinity", f.Affinity, func(p pod) **corev1.Affinity { return &p.Spec.Affinity }),
		fields("lifecycle", f.Lifecycle, func(p pod) **corev1.Lifecycle { return &sparkOf(p).Lifecycle }),
	)
}

func memoryDemand(percent *int32) []demand {
	if percent == nil {
		return nil
	}
	limit := func(p *corev1.Pod) int64 {
		return sparkOf(p).Resources.Requests.Memory().Value() * int64(*percent) / 100
	}
	return []demand{{"memoryLimitPercent",
		func(p *corev1.Pod) bool {
			return sparkOf(p).Resources.Limits.Memory().Value()>>20 == (limit(p)+1<<20-1)>>20
		},
		func(p *corev1.Pod) {
			if limits := sparkOf(p).Resources.Limits; limits != nil {
				limits["memory"] = *resource.NewQuantity(limit(p), resource.BinarySI)
			}
		}}}
}

func optionDemands(options []string) (all []demand) {
	for _, option := range options {
		name, _, _ := strings.Cut(option, "=")
		all = append(all, demand{"javaOptions[" + name + "]", func(p *corev1.Pod) bool {
			inVariable := func(v corev1.EnvVar) bool { return strings.Contains(v.Value, strings.ReplaceAll(option, "$", "$$")) }
			return strings.Contains(p.Annotations[v1alpha1.JavaOptionsAnnotation], option) || slices.ContainsFunc(sparkOf(p).Env, inVariable)
		}, func(*corev1.Pod) {}})
	}
	return all
}

func fileDemand(name, content string) demand {
	return demand{"confFiles[" + name + "]", func(p *corev1.Pod) bool {
		have, present := p.Annotations["sparkwarden.dev/file."+name]
		return present && have == content && slices.ContainsFunc(sparkOf(p).VolumeMounts, func(m corev1.VolumeMount) bool {
			return (m.MountPath == "/opt/spark/conf" || m.MountPath == "/opt/spark/conf/"+name) && strings.Contains(text(sourceOf(p, m)), "file."+name)
		})
	}, func(*corev1.Pod) {}}
}

// contextDemands also wants Spark's container not to hide a field of the pod's context.
func contextDemands(f *v1alpha1.RoleFields) []demand {
	own := func(p *corev1.Pod) **corev1.SecurityContext { return &sparkOf(p).SecurityContext }
	all := fields("securityContext", f.SecurityContext, own)
	for _, d := range fields("securityContext", asContainerContext(f.PodSecurityContext), own) {
		all = append(all, demand{d.name, func(p *corev1.Pod) bool {
			hiding := fields("securityContext", *own(p), own)
			return !slices.ContainsFunc(hiding, func(have demand) bool { return have.name == d.name }) || d.holds(p)
		}, d.force})
	}
	return append(all, fields("podSecurityContext", f.PodSecurityContext, func(p *corev1.Pod) **corev1.PodSecurityContext { return &p.Spec.SecurityContext })...)
}

func asContainerContext(shared *corev1.PodSecurityContext) (own *corev1.SecurityContext) {
	written, _ := json.Marshal(shared)
	_ = json.Unmarshal(written, &own) // it was just written
	return own
}

func sourceOf(p *corev1.Pod, mount corev1.VolumeMount) *corev1.VolumeSource {
	return &p.Spec.Volumes[slices.IndexFunc(p.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })].VolumeSource
}

// forceVolume uses the pod's own volume where that is the same claim.
func forceVolume(p *corev1.Pod, source corev1.VolumeSource) string {
	for _, v := range p.Spec.Volumes {
		if source.PersistentVolumeClaim != nil && reflect.DeepEqual(v.VolumeSource, source) {
			return v.Name
		}
	}
	name := fmt.Sprint("forced-", len(p.Spec.Volumes))
	p.Spec.Volumes = append(p.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	return name
}

func mounted(p *corev1.Pod, c *corev1.Container, at string, source corev1.VolumeSource) bool {
	return slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool {
		return path.Clean(m.MountPath) == path.Clean(at) && includes(*sourceOf(p, m), source)
	})
}

func storageDemands(f *v1alpha1.RoleFields, sections, binding []*v1alpha1.RoleFields) (all []demand) {
	source := func(m corev1.VolumeMount) corev1.VolumeSource { return policy.Volume(sections, m.Name).VolumeSource }
	mount := func(p *corev1.Pod, c *corev1.Container, m corev1.VolumeMount, source corev1.VolumeSource) {
		m.Name = forceVolume(p, source)
		c.VolumeMounts = append(slices.DeleteFunc(c.VolumeMounts, func(have corev1.VolumeMount) bool { return policy.MountKey(&have) == policy.MountKey(&m) }), m)
	}
	for _, m := range f.VolumeMounts {
		all = append(all, demand{"volumeMounts[" + policy.MountKey(&m) + "]",
			func(p *corev1.Pod) bool { return mounted(p, sparkOf(p), m.MountPath, source(m)) }, func(p *corev1.Pod) { mount(p, sparkOf(p), m, source(m)) }})
	}
	for _, v := range f.Volumes {
		isMounted := func(f *v1alpha1.RoleFields) bool {
			return strings.Contains(text([]any{f.VolumeMounts, f.InitContainers, f.Sidecars}), "name: "+v.Name+"\n")
		}
		if want := policy.Volume(sections, v.Name).VolumeSource; !slices.ContainsFunc(sections, isMounted) {
			all = append(all, demand{"volumes[" + v.Name + "] " + text(want), func(p *corev1.Pod) bool {
				return slices.ContainsFunc(p.Spec.Volumes, func(have corev1.Volume) bool { return includes(have.VolumeSource, want) })
			}, func(p *corev1.Pod) { forceVolume(p, want) }})
		}
	}
	if want := f.ScratchVolume; want != nil {
		dirs := func(p *corev1.Pod) []string {
			return strings.Split(cmp.Or(variable(p, "SPARK_LOCAL_DIRS"), "/scratch"), ",")
		}
		all = append(all, demand{"scratchVolume", func(p *corev1.Pod) bool {
			return !slices.ContainsFunc(dirs(p), func(dir string) bool { return !mounted(p, sparkOf(p), dir, *want) })
		}, func(p *corev1.Pod) {
			for _, dir := range dirs(p) {
				mount(p, sparkOf(p), corev1.VolumeMount{MountPath: dir}, *want)
			}
		}})
	}
	for i, c := range slices.Concat(f.InitContainers, f.Sidecars) {
		want := c.DeepCopy()
		c.VolumeMounts = slices.DeleteFunc(slices.Clone(c.VolumeMounts), func(m corev1.VolumeMount) bool { return m.Name == "spark-local-dir-1" })
		if want.VolumeMounts = nil; i >= len(f.InitContainers) {
			want.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		for _, higher := range slices.Backward(binding) {
			for _, context := range []*corev1.SecurityContext{asContainerContext(higher.PodSecurityContext), higher.SecurityContext} {
				for _, d := range fields("", context, func(*corev1.Pod) **corev1.SecurityContext { return &want.SecurityContext }) {
					if isOwn := strings.Contains(text(c.SecurityContext), strings.Trim(d.name, "[]")+":"); isOwn || context == higher.SecurityContext {
						d.force(nil)
					}
				}
			}
		}
		plain := items("containers", []corev1.Container{*want}, policy.ContainerKey, func(p *corev1.Pod) *[]corev1.Container { return &p.Spec.InitContainers })[0]
		in := func(p *corev1.Pod) *corev1.Container {
			return &p.Spec.InitContainers[slices.IndexFunc(p.Spec.InitContainers, func(have corev1.Container) bool { return have.Name == c.Name })]
		}
		all = append(all, demand{plain.name, func(p *corev1.Pod) bool {
			return plain.holds(p) && !slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return !mounted(p, in(p), m.MountPath, source(m)) })
		}, func(p *corev1.Pod) {
			plain.force(p)
			for _, m := range c.VolumeMounts {
				mount(p, in(p), m, source(m))
			}
		}})
	}
	return all
}

func variable(p *corev1.Pod, name string) (value string) {
	for _, v := range sparkOf(p).Env {
		if v.Name == name {
			value = v.Value
		}
	}
	return value
}

// confDemand takes the last --conf, or a system property where the command is not spark-submit.
func confDemand(key, value string) demand {
	pair := key + "=" + strings.ReplaceAll(value, "$", "$$")
	return demand{"sparkConf[" + key + "]", func(p *corev1.Pod) (holds bool) {
		if slices.Contains(sparkOf(p).Command, "jupyter") {
			return strings.Contains(variable(p, "SPARKWARDEN_JAVA_OPTS"), "-D"+strings.ReplaceAll(pair, `"`, `\"`))
		}
		for _, word := range slices.Concat(sparkOf(p).Command, sparkOf(p).Args) {
			if strings.HasPrefix(word, key+"=") {
				holds = word == pair
			}
		}
		return holds && !beatenByFlag(p, key)
	}, func(*corev1.Pod) {}}
}

func beatenByFlag(p *corev1.Pod, key string) bool {
	return key == "spark.executor.cores" && slices.Contains(sparkOf(p).Command, "--executor-cores")
}

// breaksOnTheNode knows what the API server takes, and the scheduler, the kubelet or Spark then does not.
func breaksOnTheNode(submitted, p *corev1.Pod, hasClaim bool) bool {
	for key, value := range submitted.Labels { // the driver's Service selects on them
		if submitted.Labels[spark.RoleLabel] == "driver" && submitted.Labels[spark.AppIDLabel] != "" && p.Labels[key] != value {
			return true
		}
	}
	if isClaim := func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil }; !hasClaim && slices.ContainsFunc(p.Spec.Volumes, isClaim) {
		return true
	}
	ports, shared := map[int32]bool{}, ptr.Deref(p.Spec.SecurityContext, corev1.PodSecurityContext{})
	for _, c := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
		own := ptr.Deref(c.SecurityContext, corev1.SecurityContext{})
		if ptr.Deref(cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot), false) && ptr.Deref(cmp.Or(own.RunAsUser, shared.RunAsUser), 1) == 0 {
			return true
		}
		for _, port := range c.Ports {
			if ports[port.ContainerPort] {
				return true
			}
			ports[port.ContainerPort] = true
		}
		for _, outer := range c.VolumeMounts {
			source := sourceOf(p, outer)
			inside := func(inner corev1.VolumeMount) bool {
				return strings.HasPrefix(path.Clean(inner.MountPath), path.Clean(outer.MountPath)+"/")
			}
			if (outer.ReadOnly || source.ConfigMap != nil || source.Projected != nil) && slices.ContainsFunc(c.VolumeMounts, inside) {
				return true
			}
		}
	}
	return false
}
