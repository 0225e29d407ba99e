package spark

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Status is how far a driver or an executor has come.
type Status string

// The statuses. No pod is Unknown: it is the end of an app where no pod could tell how it went.
const (
	Pending   Status = "Pending"
	Running   Status = "Running"
	Succeeded Status = "Succeeded"
	Failed    Status = "Failed"
	Unknown   Status = "Unknown"
)

// Ended reports whether the status is final.
func (s Status) Ended() bool { return s != Pending && s != Running }

// Reason says why a pod waits or failed.
type Reason string

// Why a pod is Pending.
const (
	Starting      Reason = "starting"
	Unschedulable Reason = "unschedulable"
	ImagePull     Reason = "image_pull"
	ConfigError   Reason = "config_error"
)

// Why a pod has Failed.
const (
	Error           Reason = "error"
	OOMKilled       Reason = "oom_killed"
	InitFailed      Reason = "init_failed"
	Evicted         Reason = "evicted"
	Preempted       Reason = "preempted"
	NodeLost        Reason = "node_lost"
	Deadline        Reason = "deadline"
	ExecutorsFailed Reason = "executors_failed"
	Killed          Reason = "killed"
)

// State is what a pod says about the Spark process in it.
type State struct {
	Status Status
	Reason Reason
	// Detail is the evidence for Reason, in words. It may quote the cluster.
	Detail string
	// Started and Finished are zero where the pod does not tell.
	Started, Finished time.Time
}

// StateOf reads a driver's or an executor's state. gone says that the pod has been removed.
//
// Later versions of a pod say less about its end than the first one that shows it, because the
// kubelet's last delete rewrites deletionTimestamp. Whoever watches should keep the first ended state.
func StateOf(pod *corev1.Pod, gone bool) State {
	container := sparkStatus(pod)
	state, ended := ending(pod, finalExit(pod, container), gone)
	switch {
	case ended:
	case hasRun(pod, container):
		state = State{Status: Running}
	default:
		state = waiting(pod)
	}
	state.Started = startedAt(container)
	return state
}

// sparkStatus returns the status of Spark's container, which is empty if there is none yet.
func sparkStatus(pod *corev1.Pod) *corev1.ContainerStatus {
	if i := Container(pod); i >= 0 {
		for j := range pod.Status.ContainerStatuses {
			if status := &pod.Status.ContainerStatuses[j]; status.Name == pod.Spec.Containers[i].Name {
				return status
			}
		}
	}
	return &corev1.ContainerStatus{}
}

func hasRun(pod *corev1.Pod, c *corev1.ContainerStatus) bool {
	if c.State.Running != nil || c.State.Terminated != nil || c.LastTerminationState.Terminated != nil {
		return true
	}
	return c.State.Waiting == nil && pod.Status.Phase == corev1.PodRunning
}

func startedAt(c *corev1.ContainerStatus) time.Time {
	switch {
	case c.State.Running != nil:
		return c.State.Running.StartedAt.Time
	case c.State.Terminated != nil:
		return known(c.State.Terminated.StartedAt.Time)
	case c.LastTerminationState.Terminated != nil:
		return known(c.LastTerminationState.Terminated.StartedAt.Time)
	}
	return time.Time{}
}

// known drops the 1970 that container runtimes report for a container that could not start.
func known(t time.Time) time.Time {
	if t.Unix() <= 0 {
		return time.Time{}
	}
	return t
}

var waitingReasons = map[string]Reason{
	"ErrImagePull":               ImagePull,
	"ImagePullBackOff":           ImagePull,
	"ErrImageNeverPull":          ImagePull,
	"InvalidImageName":           ImagePull,
	"ImageInspectError":          ImagePull,
	"RegistryUnavailable":        ImagePull,
	"SignatureValidationFailed":  ImagePull,
	"CreateContainerConfigError": ConfigError,
	"CreateContainerError":       ConfigError,
	"RunContainerError":          ConfigError,
}

func waiting(pod *corev1.Pod) State {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if w := c.State.Waiting; w != nil && waitingReasons[w.Reason] != "" {
			return State{Status: Pending, Reason: waitingReasons[w.Reason], Detail: fmt.Sprintf("container %s: %s", c.Name, cmp.Or(w.Message, w.Reason))}
		}
	}
	if c := condition(pod, corev1.PodScheduled); c.Status == corev1.ConditionFalse {
		return State{Status: Pending, Reason: Unschedulable, Detail: cmp.Or(c.Message, c.Reason)}
	}
	return State{Status: Pending, Reason: Starting}
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}
