package mutate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/pkg/conflict"
	"github.com/sparkwarden/sparkwarden/pkg/patch"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// containers merges init containers and sidecars, which share one list in the pod.
func containers(p *pod, s section) []*setting {
	want := slices.Concat(s.InitContainers, s.Sidecars)
	if len(want) == 0 {
		return nil
	}
	boundBy := map[string]string{}
	for i := range want {
		if i >= len(s.InitContainers) {
			want[i].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		boundBy[want[i].Name] = policy.BindContext(&want[i], p.role, s.above)
	}
	return mergeList(s, "containers", &p.Spec.InitContainers, want, listRule[corev1.Container]{
		key: policy.ContainerKey,
		same: func(have, want *corev1.Container) bool {
			renamed := want.DeepCopy()
			for i, mount := range want.VolumeMounts {
				if renamed.VolumeMounts[i] = p.storage.InScratch(mount); mount.Name != spark.FirstLocalDir {
					renamed.VolumeMounts[i].Name, _ = p.storage.NameFor(s.volume(mount.Name))
				}
			}
			return (have.RestartPolicy == nil) == (want.RestartPolicy == nil) && patch.Covers(have, renamed) &&
				slices.Equal(have.Command, want.Command) && slices.Equal(have.Args, want.Args)
		},
		check: func(want *corev1.Container) *conflict.Conflict { return containerConflict(p, s, want) },
		prepare: func(want *corev1.Container) corev1.Container {
			c := *want.DeepCopy()
			for i, mount := range c.VolumeMounts {
				if c.VolumeMounts[i] = p.storage.InScratch(mount); mount.Name != spark.FirstLocalDir {
					c.VolumeMounts[i].Name = addVolume(p, s, s.volume(mount.Name))
				}
			}
			for i := range c.Env {
				c.Env[i] = s.policy.Variable(&c.Env[i])
			}
			for i := range c.EnvFrom {
				c.EnvFrom[i] = s.policy.VariableSource(&c.EnvFrom[i])
			}
			if by := boundBy[c.Name]; by != "" {
				p.notes = append(p.notes, Note{Policy: s.policy, Kind: Caution, Field: "containers[" + c.Name + "]", Cause: "it has the security context that " + by + " enforces"})
			}
			return c
		},
	})
}

func containerConflict(p *pod, s section, want *corev1.Container) *conflict.Conflict {
	if policy.Find(p.Spec.Containers, policy.ContainerKey, want.Name) != nil {
		return conflict.New("the pod has a container of this name", "rename one of them")
	}
	found := cmp.Or(
		conflict.Ports(p.Pod, want), p.bounds().Container(&p.Spec, want), conflict.Sleep(want.Lifecycle, p.Spec.TerminationGracePeriodSeconds),
		conflict.PodSecurity(p.namespace, p.Pod, func(trial *corev1.PodSpec) {
			trial.Containers[0], trial.SecurityContext = *want, p.Spec.SecurityContext
		}),
		conflict.Context(p.Pod, want.Name, want.SecurityContext, p.Spec.SecurityContext),
	)
	for _, mount := range want.VolumeMounts {
		if found = cmp.Or(found, conflict.Propagation(&mount, want)); mount.Name != spark.FirstLocalDir {
			found = cmp.Or(found, sourceConflict(p, &s.volume(mount.Name).VolumeSource))
		} else if len(p.storage.LocalDirs()) == 0 {
			found = cmp.Or(found, conflict.New("the pod has no scratch volume to mount", "give it one with scratchVolume"))
		}
	}
	return found
}
