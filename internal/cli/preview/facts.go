package preview

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sparkwarden/sparkwarden/pkg/policy"
)

// facts is a mutate.Cluster made of objects from files or from the cluster.
type facts struct {
	namespaces map[string]*corev1.Namespace
	accounts   map[types.NamespacedName]*corev1.ServiceAccount
	claims     map[types.NamespacedName]*corev1.PersistentVolumeClaim
	classes    map[string]*schedulingv1.PriorityClass
	runtimes   map[string]*nodev1.RuntimeClass
	executors  map[string]int
	ranges     map[string][]*corev1.LimitRange
	quotas     map[string][]*corev1.ResourceQuota
	// complete has the kinds of which every object is here. Any other is assumed to exist, aloud.
	complete map[string]bool
	assume   func(format string, args ...any)
}

func newFacts() *facts {
	return &facts{
		namespaces: map[string]*corev1.Namespace{}, accounts: map[types.NamespacedName]*corev1.ServiceAccount{},
		classes: map[string]*schedulingv1.PriorityClass{}, ranges: map[string][]*corev1.LimitRange{},
		quotas: map[string][]*corev1.ResourceQuota{}, complete: map[string]bool{},
		runtimes: map[string]*nodev1.RuntimeClass{}, executors: map[string]int{},
		claims: map[types.NamespacedName]*corev1.PersistentVolumeClaim{},
	}
}

func (f *facts) addNamespace(namespace *corev1.Namespace) {
	if namespace.Labels == nil {
		namespace.Labels = map[string]string{}
	}
	namespace.Labels[corev1.LabelMetadataName] = namespace.Name
	f.namespaces[namespace.Name] = namespace
}

func (f *facts) addAccount(account *corev1.ServiceAccount) {
	f.accounts[types.NamespacedName{Namespace: account.Namespace, Name: account.Name}] = account
}

func (f *facts) addClaim(claim *corev1.PersistentVolumeClaim) {
	f.claims[types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}] = claim
}

func (f *facts) addRange(r *corev1.LimitRange) {
	f.ranges[r.Namespace] = append(f.ranges[r.Namespace], r)
}

func (f *facts) addQuota(q *corev1.ResourceQuota) {
	f.quotas[q.Namespace] = append(f.quotas[q.Namespace], q)
}

func (f *facts) namespace(name string) *corev1.Namespace {
	if f.namespaces[name] == nil {
		f.assume("assumed: namespace %s has no labels, and so no Pod Security level", name)
		f.namespaces[name] = policy.BareNamespace(name)
	}
	return f.namespaces[name]
}

func (f *facts) ServiceAccount(namespace, name string) *corev1.ServiceAccount {
	account := f.accounts[types.NamespacedName{Namespace: namespace, Name: name}]
	if account == nil && !f.complete["ServiceAccount"] {
		f.assume("assumed: account %s/%s exists, with no pull secrets or cloud identity", namespace, name)
		return &corev1.ServiceAccount{}
	}
	return account
}

func (f *facts) HasClaim(namespace, name string) bool {
	claim := f.claims[types.NamespacedName{Namespace: namespace, Name: name}]
	if claim == nil && !f.complete["PersistentVolumeClaim"] {
		f.assume("assumed: claim %s/%s exists", namespace, name)
		return true
	}
	return claim != nil && claim.DeletionTimestamp == nil
}

func (f *facts) PriorityClass(name string) *schedulingv1.PriorityClass {
	if f.classes[name] == nil && !f.complete["PriorityClass"] {
		f.assume("assumed: PriorityClass %s exists, and is not the default", name)
		return &schedulingv1.PriorityClass{}
	}
	return f.classes[name]
}

func (f *facts) RuntimeClass(name string) *nodev1.RuntimeClass {
	if f.runtimes[name] == nil && !f.complete["RuntimeClass"] {
		f.assume("assumed: RuntimeClass %s exists, and asks for no node labels", name)
		return &nodev1.RuntimeClass{}
	}
	return f.runtimes[name]
}

func (f *facts) LimitRanges(namespace string) []*corev1.LimitRange {
	if f.ranges[namespace] == nil && !f.complete["LimitRange"] {
		f.assume("assumed: namespace %s has no LimitRange", namespace)
	}
	return f.ranges[namespace]
}

func (f *facts) Quotas(namespace string) []*corev1.ResourceQuota {
	if f.quotas[namespace] == nil && !f.complete["ResourceQuota"] {
		f.assume("assumed: namespace %s has no ResourceQuota", namespace)
	}
	return f.quotas[namespace]
}

// DriverCreated treats every pod as one of a new job.
func (f *facts) DriverCreated(string, *corev1.Pod) time.Time { return time.Time{} }
