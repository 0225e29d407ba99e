package mutate

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	psaapi "k8s.io/pod-security-admission/api"
	psa "k8s.io/pod-security-admission/policy"
)

var containerContext = target{"securityContext", "/securityContext", true}

func (r *run) security(l layer) {
	spec := &r.pod.Spec
	if l.SecurityContext != nil {
		object[corev1.SecurityContext]{
			target: containerContext,
			check: func(name string, after *corev1.SecurityContext) *obstacle {
				return cmp.Or(r.contradiction(r.main.Name, after, spec.SecurityContext), r.podSecurity(func(probe *corev1.PodSpec) {
					copyField(probe.Containers[0].SecurityContext, after, name)
				}))
			},
			inherited: func(field reflect.StructField) reflect.Value { return fieldOf(spec.SecurityContext, field.Name) },
		}.merge(r, l, &r.main.SecurityContext, l.SecurityContext)
	}
	if l.PodSecurityContext == nil {
		return
	}
	if l.policy.Enforces() {
		r.unshadow(l)
	}
	object[corev1.PodSecurityContext]{
		target: target{"podSecurityContext", "/spec/securityContext", false},
		check: func(name string, after *corev1.PodSecurityContext) *obstacle {
			found := r.podSecurity(func(probe *corev1.PodSpec) { copyField(probe.SecurityContext, after, name) })
			if name == "sysctls" && (spec.HostNetwork || spec.HostIPC) {
				found = &obstacle{"the pod shares the host's network or IPC, where Kubernetes refuses sysctls", "run it without"}
			}
			for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
				found = cmp.Or(found, r.contradiction(c.Name, c.SecurityContext, after))
			}
			return found
		},
	}.merge(r, l, &spec.SecurityContext, l.PodSecurityContext)
}

// unshadow removes from Spark's container what would hide an enforced field of the pod's context.
func (r *run) unshadow(l layer) {
	for field, want := range reflect.ValueOf(l.PodSecurityContext).Elem().Fields() {
		name := jsonName(field)
		if isBlank(want) || r.claims[slot{containerContext.field, name}] != nil || r.claims[slot{"podSecurityContext", name}] != nil {
			continue
		}
		own := fieldOf(r.main.SecurityContext, field.Name)
		pod := stand(isBlank(own) || reflect.DeepEqual(own.Interface(), want.Interface()), false)
		if r.decide(containerContext.setting(l, name, ""), pod, nil) {
			own.SetZero()
			r.patch.remove(r.pointer(containerContext) + "/" + name)
		}
	}
}

func fieldOf[T corev1.SecurityContext | corev1.PodSecurityContext](context *T, name string) reflect.Value {
	if context == nil {
		return reflect.Value{}
	}
	return reflect.ValueOf(context).Elem().FieldByName(name)
}

func copyField[T corev1.SecurityContext | corev1.PodSecurityContext](to, from *T, name string) {
	for field, value := range reflect.ValueOf(from).Elem().Fields() {
		if jsonName(field) == name {
			fieldOf(to, field.Name).Set(value)
		}
	}
}

// contradiction finds settings that are valid alone, and that the API server or the kubelet refuses together.
func (r *run) contradiction(container string, own *corev1.SecurityContext, pod *corev1.PodSecurityContext) *obstacle {
	own, pod = cmp.Or(own, &corev1.SecurityContext{}), cmp.Or(pod, &corev1.PodSecurityContext{})
	cause := ""
	privileged := is(own.Privileged, true) || own.Capabilities != nil && slices.Contains(own.Capabilities.Add, "CAP_SYS_ADMIN")
	switch {
	case r.onWindows():
		cause = "the pod runs on Windows"
	case privileged && is(own.AllowPrivilegeEscalation, false):
		cause = "container " + container + " would be both privileged and barred from privilege escalation"
	case is(cmp.Or(own.RunAsNonRoot, pod.RunAsNonRoot), true) && is(cmp.Or(own.RunAsUser, pod.RunAsUser), 0):
		cause = "container " + container + " would have both runAsNonRoot and user 0"
	case is(own.ProcMount, corev1.UnmaskedProcMount) && !is(r.pod.Spec.HostUsers, false):
		cause = "an unmasked /proc needs hostUsers: false"
	case own.AppArmorProfile != nil && !r.appArmorAgrees(container, own.AppArmorProfile):
		cause = "container " + container + " names another AppArmor profile in an annotation"
	default:
		return nil
	}
	return &obstacle{cause, "change the pod's security context, or the policy's"}
}

func (r *run) appArmorAgrees(container string, profile *corev1.AppArmorProfile) bool {
	annotated, present := r.pod.Annotations[corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix+container]
	if profile.LocalhostProfile != nil {
		return !present || annotated == "localhost/"+*profile.LocalhostProfile
	}
	return !present || strings.EqualFold(strings.ReplaceAll(annotated, "/", ""), string(profile.Type))
}

func (r *run) onWindows() bool { return r.pod.Spec.OS != nil && r.pod.Spec.OS.Name == corev1.Windows }

func is[T comparable](pointer *T, value T) bool { return pointer != nil && *pointer == value }

var evaluator = sync.OnceValue(func() psa.Evaluator {
	checks, err := psa.NewEvaluator(psa.DefaultChecks(), nil)
	if err != nil {
		panic(err) // the library's own checks
	}
	return checks
})

// podSecurity tries one change on a pod that meets every level. So the change is judged by itself,
// whatever else the real pod has, or still lacks.
func (r *run) podSecurity(change func(probe *corev1.PodSpec)) *obstacle {
	if level := r.namespace.Labels[psaapi.EnforceLevelLabel]; level == "" || level == string(psaapi.LevelPrivileged) {
		return nil
	}
	// On a bad label this gives the strictest level, as the API server does.
	levels, _ := psaapi.PolicyToEvaluate(r.namespace.Labels, psaapi.Policy{Enforce: psaapi.LevelVersion{Version: psaapi.LatestVersion()}})
	probe := restrictedPod()
	probe.HostUsers = r.pod.Spec.HostUsers
	change(&probe)
	result := psa.AggregateCheckResults(evaluator().EvaluatePod(levels.Enforce, &metav1.ObjectMeta{}, &probe))
	if result.Allowed {
		return nil
	}
	return &obstacle{
		"Pod Security level " + string(levels.Enforce.Level) + " of namespace " + r.namespace.Name + " forbids it: " + result.ForbiddenReason(),
		"change the policy, or keep it out of this namespace",
	}
}

func restrictedPod() corev1.PodSpec {
	context := restrictedContext()
	return corev1.PodSpec{
		SecurityContext: &corev1.PodSecurityContext{RunAsNonRoot: context.RunAsNonRoot, SeccompProfile: context.SeccompProfile},
		Containers:      []corev1.Container{{Name: "spark", SecurityContext: context}},
	}
}

// restrictedContext names no user, since OpenShift assigns one.
func restrictedContext() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		RunAsNonRoot:             new(true),
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
}
