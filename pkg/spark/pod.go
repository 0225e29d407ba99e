// Package spark knows what a Spark pod is: its role, main container, app and state. It does no I/O.
package spark

import (
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Labels that Spark sets.
const (
	RoleLabel    = "spark-role"
	AppIDLabel   = "spark-app-selector"
	AppNameLabel = "spark-app-name"
	VersionLabel = "spark-version"
)

// Selector selects drivers and executors, and not the other roles that operators use.
const Selector = RoleLabel + " in (driver,executor)"

// DefaultContainerAnnotation names Spark's container in a pod that Spark did not create.
const DefaultContainerAnnotation = "kubectl.kubernetes.io/default-container"

// Spark's local directories are volumes with this prefix, and their paths are in this variable.
const (
	LocalDirPrefix    = "spark-local-dir-"
	FirstLocalDir     = LocalDirPrefix + "1"
	LocalDirsVariable = "SPARK_LOCAL_DIRS"
)

// Literal keeps the kubelet from expanding $(NAME) in a variable or an argument.
func Literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// Role is the part that a pod plays in an app.
type Role string

// The roles.
const (
	Driver   Role = "driver"
	Executor Role = "executor"
)

// RoleOf returns the role in a pod's labels, or "" if the pod is not a driver or an executor.
func RoleOf(labels map[string]string) Role {
	if role := Role(labels[RoleLabel]); role == Driver || role == Executor {
		return role
	}
	return ""
}

// Container returns the index of the container that runs Spark, or -1 if the pod does not tell.
// Neither name nor position is reliable: pod templates and other webhooks change both.
func Container(pod *corev1.Pod) int {
	containers := pod.Spec.Containers
	if len(containers) == 1 {
		return 0
	}
	role := RoleOf(pod.Labels)
	named := pod.Annotations[DefaultContainerAnnotation]
	for _, isSpark := range []func(*corev1.Container) bool{
		func(c *corev1.Container) bool {
			return hasMarker(c, role) && slices.ContainsFunc(c.Args, isEntrypointVerb)
		},
		func(c *corev1.Container) bool { return hasMarker(c, role) },
		func(c *corev1.Container) bool { return named != "" && c.Name == named },
		func(c *corev1.Container) bool {
			return slices.ContainsFunc(c.Command, isSubmit) || slices.ContainsFunc(c.Args, isSubmit)
		},
	} {
		for i := range containers {
			if isSpark(&containers[i]) {
				return i
			}
		}
	}
	return -1
}

// SelfMadeDriver reports whether the pod is a driver that Spark did not create, such as a notebook or a Job's pod.
func SelfMadeDriver(pod *corev1.Pod) bool {
	if RoleOf(pod.Labels) != Driver {
		return false
	}
	i := Container(pod)
	return pod.Labels[AppIDLabel] == "" || i < 0 || !hasMarker(&pod.Spec.Containers[i], Driver)
}

func isEntrypointVerb(word string) bool { return word == "executor" || isSubmit(word) }

// hasMarker looks for the variable that every Spark version sets on its own container.
func hasMarker(c *corev1.Container, role Role) bool {
	marker := "SPARK_EXECUTOR_ID"
	if role == Driver {
		marker = "SPARK_DRIVER_BIND_ADDRESS"
	}
	return slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == marker })
}

// Containers yields a pod's init containers, and then the others.
func Containers(spec *corev1.PodSpec) iter.Seq[*corev1.Container] {
	return func(yield func(*corev1.Container) bool) {
		for _, list := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
			for i := range list {
				if !yield(&list[i]) {
					return
				}
			}
		}
	}
}
