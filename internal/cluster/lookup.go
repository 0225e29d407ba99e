package cluster

import (
	"context"
	"log/slog"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sparkwarden/sparkwarden/internal/informer"
	"github.com/sparkwarden/sparkwarden/pkg/mutate"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// Lookup answers one review from the watches. It asks the API server only about what seems missing,
// since a job is often submitted right after its namespace, account and claim were created.
type Lookup struct {
	facts *Facts
	ctx   context.Context
	// deadline ends every read. Those that only confirm what a watch says end at confirmBy, and so leave time for the others.
	deadline, confirmBy time.Time
	// confirmed has what was read already, with nil for what is missing.
	confirmed map[objectID]client.Object
}

type objectID struct {
	kind reflect.Type
	client.ObjectKey
}

var unfinished = client.MatchingFieldsSelector{Selector: fields.ParseSelectorOrDie("status.phase!=Succeeded,status.phase!=Failed")}

var _ mutate.Cluster = (*Lookup)(nil)

// For returns a Lookup whose reads end at the deadline.
func (f *Facts) For(ctx context.Context, deadline time.Time) *Lookup {
	return &Lookup{facts: f, ctx: ctx, deadline: deadline, confirmBy: deadline.Add(-time.Until(deadline) / 2)}
}

func (l *Lookup) get(deadline time.Time, key client.ObjectKey, object client.Object) error {
	ctx, cancel := context.WithDeadline(l.ctx, deadline)
	defer cancel()
	return l.facts.api.Get(ctx, key, object)
}

// find returns nil for an object that is missing. If the API server does not answer, it goes by the watch.
func find[T any, P interface {
	*T
	client.Object
}](l *Lookup, watched *informer.Informer[P], namespace, name string) P {
	if object := watched.Get(namespace, name); object != nil {
		return object
	}
	id := objectID{reflect.TypeFor[T](), client.ObjectKey{Namespace: namespace, Name: name}}
	if known, asked := l.confirmed[id]; asked {
		return known.(P)
	}
	object := P(new(T))
	if err := l.get(l.confirmBy, id.ObjectKey, object); err != nil {
		if object = watched.Get(namespace, name); !apierrors.IsNotFound(err) {
			slog.Warn("Could not confirm that an object is missing", "kind", id.kind.Name(), "namespace", namespace, "name", name, "cause", err)
		}
	}
	if l.confirmed == nil {
		l.confirmed = map[objectID]client.Object{}
	}
	l.confirmed[id] = object
	return object
}

// Namespace returns a namespace with its labels. One that does not exist has only its name: Kubernetes refuses the pod itself.
func (l *Lookup) Namespace(name string) (*corev1.Namespace, error) {
	if namespace := l.facts.Namespaces.Get("", name); namespace != nil {
		return namespace, nil
	}
	namespace := &corev1.Namespace{}
	err := l.get(l.deadline, client.ObjectKey{Name: name}, namespace)
	if apierrors.IsNotFound(err) {
		return policy.BareNamespace(name), nil
	}
	if arrived := l.facts.Namespaces.Get("", name); arrived != nil {
		return arrived, nil
	}
	return namespace, err
}

// ServiceAccount implements mutate.Cluster.
func (l *Lookup) ServiceAccount(namespace, name string) *corev1.ServiceAccount {
	return find(l, l.facts.Accounts, namespace, name)
}

// HasClaim implements mutate.Cluster.
func (l *Lookup) HasClaim(namespace, name string) bool {
	return Mountable(find(l, l.facts.Claims, namespace, name))
}

// PriorityClass implements mutate.Cluster.
func (l *Lookup) PriorityClass(name string) *schedulingv1.PriorityClass {
	return find(l, l.facts.Classes, "", name)
}

// RuntimeClass implements mutate.Cluster.
func (l *Lookup) RuntimeClass(name string) *nodev1.RuntimeClass {
	return find(l, l.facts.Runtimes, "", name)
}

// Executors implements mutate.Cluster. Until they are counted, every app is taken for one that is older than any limit.
func (l *Lookup) Executors(_ string, executor *corev1.Pod) (running int, first time.Time) {
	found, known := l.facts.executors.of(executor, l.confirmBy)
	if !known {
		slog.Warn("Admitted an executor before all were counted", "namespace", executor.Namespace, "pod", executor.Name)
		return 0, time.Unix(0, 0)
	}
	return found.running, found.first
}

// Pod reads a pod from the API server.
func (l *Lookup) Pod(namespace, name string) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	return pod, l.get(l.deadline, client.ObjectKey{Namespace: namespace, Name: name}, pod)
}

// LimitRanges implements mutate.Cluster.
func (l *Lookup) LimitRanges(namespace string) []*corev1.LimitRange {
	return l.facts.ranges.In(namespace)
}

// Quotas implements mutate.Cluster.
func (l *Lookup) Quotas(namespace string) []*corev1.ResourceQuota {
	return l.facts.quotas.In(namespace)
}

// DriverCreated implements mutate.Cluster. Drivers are not watched: this is asked only on the way to a refusal.
func (l *Lookup) DriverCreated(namespace string, executor *corev1.Pod) time.Time {
	ctx, cancel := context.WithDeadline(l.ctx, l.deadline)
	defer cancel()
	which := []client.ListOption{client.MatchingLabels{spark.RoleLabel: string(spark.Driver)}, unfinished}
	if owner := spark.OwnerPod(executor); owner != nil {
		which = []client.ListOption{client.MatchingFields{metav1.ObjectNameField: owner.Name}}
	}
	var drivers corev1.PodList
	if err := l.facts.api.List(ctx, &drivers, append(which, client.InNamespace(namespace))...); err != nil {
		slog.Warn("Could not find an executor's driver", "namespace", namespace, "cause", err)
	}
	if driver := spark.DriverOf(executor, drivers.Items); driver != nil {
		return driver.CreationTimestamp.Time
	}
	return time.Time{}
}
