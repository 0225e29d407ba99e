// Package conflict foresees what the API server or the kubelet would refuse in a pod. Each check is a plain function
// of the pod and one change, and returns nil if the change is safe. It does no I/O.
package conflict

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/utils/ptr"

	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// Conflict is why a change would get a pod refused, or break it.
type Conflict struct{ Cause, Remedy string }

// New returns a Conflict. The remedy may be empty where no pod is refused over it.
func New(cause, remedy string) *Conflict { return &Conflict{cause, remedy} }

func (c *Conflict) String() string { return c.Cause + "; " + c.Remedy }

// Annotation checks that an annotation fits, with some bytes to spare for those that follow.
func Annotation(p *corev1.Pod, name, value string, spare int) *Conflict {
	size := len(name) + len(value) + spare
	for k, v := range p.Annotations {
		if k != name {
			size += len(k) + len(v)
		}
	}
	if size > apivalidation.TotalAnnotationSizeLimitB {
		return &Conflict{"the pod's annotations would pass Kubernetes' 256 KiB", "shorten them"}
	}
	return nil
}

// Sleep finds a sleep that is longer than the grace period, which Kubernetes refuses.
func Sleep(hooks *corev1.Lifecycle, gracePeriod *int64) *Conflict {
	if hooks == nil {
		return nil
	}
	grace := ptr.Deref(gracePeriod, corev1.DefaultTerminationGracePeriodSeconds)
	for _, hook := range []*corev1.LifecycleHandler{hooks.PostStart, hooks.PreStop} {
		if hook != nil && hook.Sleep != nil && hook.Sleep.Seconds > grace {
			return &Conflict{fmt.Sprintf("a hook sleeps %d s, and the grace period would be %d s", hook.Sleep.Seconds, grace), "raise terminationGracePeriodSeconds"}
		}
	}
	return nil
}

// Propagation checks a mount against its container.
func Propagation(mount *corev1.VolumeMount, c *corev1.Container) *Conflict {
	privileged := c.SecurityContext != nil && ptr.Deref(c.SecurityContext.Privileged, false)
	if ptr.Deref(mount.MountPropagation, "") == corev1.MountPropagationBidirectional && !privileged {
		return &Conflict{"Bidirectional propagation needs a privileged container", "use HostToContainer"}
	}
	return nil
}

// Ports checks those of a container that is to join the pod.
func Ports(p *corev1.Pod, want *corev1.Container) *Conflict {
	for _, port := range want.Ports {
		if p.Spec.HostNetwork && port.HostPort != 0 && port.HostPort != port.ContainerPort {
			return &Conflict{"on the host's network, hostPort must equal containerPort", "drop the hostPort"}
		}
		if owner := PortOwner(p, port, want.Name); owner != "" {
			return &Conflict{fmt.Sprintf("container %s has port %d, or its name or host port", owner, port.ContainerPort), "change one of the ports"}
		}
	}
	return nil
}

// PortOwner returns the container, other than except, that has a port of this name or number.
func PortOwner(p *corev1.Pod, want corev1.ContainerPort, except string) string {
	clashes := func(have corev1.ContainerPort) bool {
		sameNumber := have.ContainerPort == want.ContainerPort || want.HostPort != 0 && have.HostPort == want.HostPort
		return want.Name != "" && have.Name == want.Name || sameNumber && cmp.Or(have.Protocol, "TCP") == cmp.Or(want.Protocol, "TCP")
	}
	for c := range spark.Containers(&p.Spec) {
		if c.Name != except && slices.ContainsFunc(c.Ports, clashes) {
			return c.Name
		}
	}
	return ""
}
