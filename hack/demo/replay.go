package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
	"github.com/sparkwarden/sparkwarden/test/harness"
	"github.com/sparkwarden/sparkwarden/test/recorded"
)

// replay plays Spark and the kubelet: it creates a recorded job's pods, writes their status, and deletes them.
func replay(ctx context.Context, cluster *harness.Cluster, job string) (err error) {
	stored := map[string]*corev1.Pod{}
	for _, event := range recorded.Events(job) {
		switch name := event.Object.Name; event.Type {
		case watch.Added:
			stored[name], err = submit(ctx, cluster, event.Object, stored)
		case watch.Modified:
			stored[name].Status = event.Object.Status
			moveToNow(&stored[name].Status)
			err = cluster.Client.Status().Update(ctx, stored[name])
		default:
			err = cluster.Client.Delete(ctx, stored[name])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func submit(ctx context.Context, cluster *harness.Cluster, seen *corev1.Pod, stored map[string]*corev1.Pod) (*corev1.Pod, error) {
	pod := recorded.AsSubmitted(seen, namespace)
	for i, owner := range pod.OwnerReferences {
		pod.OwnerReferences[i].UID = stored[owner.Name].UID
	}
	before := parts(pod)
	if err := cluster.Client.Create(ctx, pod); err != nil {
		return nil, err
	}
	fmt.Printf("  %s got:\n", pod.Name)
	for _, part := range parts(pod) {
		if !slices.Contains(before, part) {
			fmt.Println("    +", part)
		}
	}
	return pod, nil
}

// moveToNow keeps a replayed container from ending before its pod was created.
func moveToNow(status *corev1.PodStatus) {
	now := metav1.NewTime(time.Now())
	for _, container := range status.ContainerStatuses {
		if running := container.State.Running; running != nil {
			running.StartedAt = now
		}
		if ended := container.State.Terminated; ended != nil {
			ended.StartedAt, ended.FinishedAt = now, now
		}
	}
}

// parts lists what a policy may have given a pod, a line each.
func parts(pod *corev1.Pod) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if name := pod.Spec.ServiceAccountName; name != "" && name != "default" {
		add("account    %s", name)
	}
	for _, key := range slices.Sorted(maps.Keys(pod.Labels)) {
		add("label      %s=%s", key, pod.Labels[key])
	}
	own := pod.Spec.Containers[spark.Container(pod)]
	for _, mount := range own.VolumeMounts {
		if !strings.HasPrefix(mount.Name, "kube-api-access-") {
			add("volume     %s at %s", mount.Name, mount.MountPath)
		}
	}
	for _, port := range own.Ports {
		add("port       %s %d", port.Name, port.ContainerPort)
	}
	options := strings.Fields(pod.Annotations[v1alpha1.JavaOptionsAnnotation])
	for _, variable := range own.Env {
		options = append(options, variable.Value)
	}
	for _, option := range options {
		if strings.HasPrefix(option, "-javaagent") {
			add("JVM option %s", option)
		}
	}
	return lines
}
