package mutate

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
	"github.com/sparkwarden/sparkwarden/pkg/storage"
)

// pod is the copy that rules change, with what they need to know about it.
type pod struct {
	*corev1.Pod
	*Mutator
	namespace *corev1.Namespace
	role      spark.Role
	// selfMade is whether it is a driver that Spark did not create.
	selfMade bool
	// standIn is whether it stands for executors that do not exist yet.
	standIn bool
	// main is Spark's container. If the pod does not tell which that is, it is a blank and hasMain is false.
	main    *corev1.Container
	hasMain bool
	storage storage.Pod

	// candidates are the policies of its namespace, whether they select it or not.
	candidates []*policy.Policy
	// winners has the setting that has won each key so far, and written the keys whose values are not the pod's own.
	winners map[key]*setting
	written map[key]bool
	// javaOptions wait for deliverJavaOptions.
	javaOptions []string

	notes          []Note
	noteEverything bool
	driverCreated  *time.Time
}

func (m *Mutator) newPod(object *corev1.Pod, namespace *corev1.Namespace) *pod {
	p := &pod{Pod: object, Mutator: m, namespace: namespace, role: spark.RoleOf(object.Labels), selfMade: spark.SelfMadeDriver(object)}
	if i := spark.Container(object); i >= 0 {
		p.main, p.hasMain = &object.Spec.Containers[i], true
	} else {
		p.main = &corev1.Container{}
	}
	p.storage = storage.Pod{Spec: &object.Spec, Main: p.main}
	return p
}

// predates reports whether the pod is an executor of a driver that was admitted before the policy changed.
// Times have whole seconds, and a tie goes to the job.
func (p *pod) predates(changed *policy.Policy) bool {
	if p.role != spark.Executor || p.standIn {
		return false
	}
	return isBefore(p.driverTime(), changed)
}

func isBefore(t time.Time, changed *policy.Policy) bool {
	return !t.IsZero() && !t.After(changed.Changed)
}

func (p *pod) driverTime() time.Time {
	if p.driverCreated == nil {
		p.driverCreated = new(p.Cluster.DriverCreated(p.namespace.Name, p.Pod))
	}
	return *p.driverCreated
}

func (p *pod) variable(name string) *corev1.EnvVar {
	return policy.Find(p.main.Env, policy.EnvKey, name)
}

func (p *pod) setVariable(v corev1.EnvVar) {
	if have := p.variable(v.Name); have != nil {
		*have = v
	} else {
		p.main.Env = append(p.main.Env, v)
	}
}
