package mutate

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/pkg/policy"
)

const initContainersPath = "/spec/initContainers"

// containers merges init containers and sidecars, which share one list in the pod.
func (r *run) containers(l layer) {
	if len(l.InitContainers)+len(l.Sidecars) == 0 {
		return
	}
	want := slices.Concat(l.InitContainers, l.Sidecars)
	for i := len(l.InitContainers); i < len(want); i++ {
		want[i].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	}
	list[corev1.Container]{
		target: target{"containers", initContainersPath, false},
		key:    policy.ContainerKey,
		same: func(have, want *corev1.Container) bool {
			renamed := renameMounts(*want, func(mount corev1.VolumeMount) corev1.VolumeMount {
				mount.Name, _ = r.volumeName(policy.Volume(l.sections, mount.Name))
				return mount
			})
			return (have.RestartPolicy == nil) == (want.RestartPolicy == nil) && covers(have, &renamed) &&
				slices.Equal(have.Command, want.Command) && slices.Equal(have.Args, want.Args)
		},
		check: func(want *corev1.Container) *obstacle { return r.containerObstacle(l, want) },
		prepare: func(want *corev1.Container) corev1.Container {
			return renameMounts(*want, func(mount corev1.VolumeMount) corev1.VolumeMount { return r.withVolume(l, mount) })
		},
	}.merge(r, l, &r.pod.Spec.InitContainers, want)
}

func renameMounts(c corev1.Container, rename func(corev1.VolumeMount) corev1.VolumeMount) corev1.Container {
	c.VolumeMounts = slices.Clone(c.VolumeMounts)
	for i, mount := range c.VolumeMounts {
		c.VolumeMounts[i] = rename(mount)
	}
	return c
}

func (r *run) containerObstacle(l layer, want *corev1.Container) *obstacle {
	spec := &r.pod.Spec
	if lastIndex(spec.Containers, policy.ContainerKey, want.Name) >= 0 {
		return &obstacle{"the pod has a container of this name", "rename one of them"}
	}
	found := cmp.Or(
		r.portClash(want), r.newContainerBudget(want), oversleeps(want.Lifecycle, r.grace()),
		r.podSecurity(func(probe *corev1.PodSpec) {
			probe.Containers[0], probe.SecurityContext = *want, spec.SecurityContext
		}),
		r.contradiction(want.Name, want.SecurityContext, spec.SecurityContext),
	)
	for _, mount := range want.VolumeMounts {
		found = cmp.Or(found, r.sourceObstacle(&policy.Volume(l.sections, mount.Name).VolumeSource))
	}
	return found
}

func (r *run) portClash(want *corev1.Container) *obstacle {
	for _, port := range want.Ports {
		if r.pod.Spec.HostNetwork && port.HostPort != 0 && port.HostPort != port.ContainerPort {
			return &obstacle{"on the host's network, hostPort must equal containerPort", "drop the hostPort"}
		}
		if owner := r.portOwner(port, want.Name); owner != "" {
			return &obstacle{fmt.Sprintf("container %s has port %d, or its name or host port", owner, port.ContainerPort), "change one of the ports"}
		}
	}
	return nil
}

// portOwner returns the container, other than except, that has a port of this name or number.
func (r *run) portOwner(want corev1.ContainerPort, except string) string {
	clashes := func(have corev1.ContainerPort) bool {
		sameNumber := have.ContainerPort == want.ContainerPort || want.HostPort != 0 && have.HostPort == want.HostPort
		return want.Name != "" && have.Name == want.Name || sameNumber && cmp.Or(have.Protocol, "TCP") == cmp.Or(want.Protocol, "TCP")
	}
	for _, containers := range [][]corev1.Container{r.pod.Spec.Containers, r.pod.Spec.InitContainers} {
		for i := range containers {
			if containers[i].Name != except && slices.ContainsFunc(containers[i].Ports, clashes) {
				return containers[i].Name
			}
		}
	}
	return ""
}
