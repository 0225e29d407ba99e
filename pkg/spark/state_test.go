package spark_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/pkg/spark"
	. "github.com/sparkwarden/sparkwarden/test/exporter/fixture"
)

func podReason(reason string) Change { return func(p *corev1.Pod) { p.Status.Reason = reason } }

func restarts(policy corev1.RestartPolicy) Change {
	return func(p *corev1.Pod) { p.Spec.RestartPolicy = policy }
}

func initExits(sidecar bool) Change {
	return func(p *corev1.Pod) {
		p.Spec.InitContainers = []corev1.Container{{Name: "init"}}
		if sidecar {
			p.Spec.InitContainers[0].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		p.Status.InitContainerStatuses = []corev1.ContainerStatus{{Name: "init", State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 2}}}}
	}
}

// Exits happen 10 seconds after creation.
func TestStateOfDriversAndExecutors(t *testing.T) {
	failed := Phase(corev1.PodFailed)
	silentNode := All(Condition(corev1.PodReady, corev1.ConditionFalse, ""), Condition(corev1.ContainersReady, corev1.ConditionTrue, ""))
	for _, c := range []struct {
		name             string
		pod              Change
		gone             bool
		driver, executor string // "" is the same as for the driver
	}{
		{name: "new", pod: All(), driver: "Pending starting"},
		{name: "no status at all", pod: func(p *corev1.Pod) { p.Status = corev1.PodStatus{} }, driver: "Pending starting"},
		{name: "no containers", pod: func(p *corev1.Pod) { Runs(p); p.Spec = corev1.PodSpec{} }, driver: "Running "},
		{name: "unschedulable", pod: Condition(corev1.PodScheduled, corev1.ConditionFalse, "Unschedulable"), driver: "Pending unschedulable"},
		{name: "gated by a queue", pod: Condition(corev1.PodScheduled, corev1.ConditionFalse, "SchedulingGated"), driver: "Pending unschedulable"},
		{name: "image cannot be pulled", pod: Waits("ImagePullBackOff"), driver: "Pending image_pull"},
		{name: "Secret is missing", pod: Waits("CreateContainerConfigError"), driver: "Pending config_error"},
		{name: "only the sidecar runs", pod: All(Proxy, ProxyRuns, Phase(corev1.PodRunning), Waits("ErrImagePull")), driver: "Pending image_pull"},
		{name: "runs", pod: Runs, driver: "Running "},
		{name: "success before the phase", pod: All(Runs, Exits(0, "Completed")), driver: "Succeeded "},
		{name: "main throws before the phase", pod: All(Runs, Exits(1, "Error")), driver: "Failed error"},
		{name: "success by the phase alone", pod: Phase(corev1.PodSucceeded), driver: "Succeeded "},
		{name: "failure by the phase alone", pod: failed, driver: "Failed error"},
		{name: "sidecar lingers", pod: All(Proxy, Runs, ProxyRuns, Exits(0, "")), driver: "Succeeded "},
		{name: "sidecar fails the pod", pod: All(Proxy, Runs, Exits(0, ""), ProxyDies), driver: "Succeeded "},
		{name: "sidecar lingers after a signal", pod: All(Proxy, Runs, ProxyRuns, Exits(137, "Error")), driver: "Failed error"},
		{name: "too many executor failures", pod: Ends(11, "Error"), driver: "Failed executors_failed", executor: "Failed error"},
		{name: "memory limit", pod: All(Runs, Exits(137, "OOMKilled")), driver: "Failed oom_killed"},
		{name: "Java out of memory", pod: Ends(52, "Error"), driver: "Failed oom_killed"},
		{name: "137 alone", pod: Ends(137, "Error"), driver: "Failed error"},
		{name: "lost container", pod: Ends(137, "ContainerStatusUnknown"), driver: "Failed error"},
		{name: "init container fails", pod: All(initExits(false), Waits("PodInitializing"), failed), driver: "Failed init_failed"},
		{name: "native sidecar is stopped", pod: All(initExits(true), failed), driver: "Failed error"},
		{name: "deletion begins", pod: All(Runs, Deleted(5, 30)), driver: "Failed killed", executor: "Running "},
		{name: "spark-submit --kill", pod: All(Deleted(9, 30), Ends(143, "Error")), driver: "Failed killed", executor: "Succeeded "},
		{name: "the kubelet's last delete", pod: All(Deleted(11, 0), Ends(143, "Error")), driver: "Failed killed", executor: "Succeeded "},
		{name: "clean exit after deletion", pod: All(Deleted(5, 30), Ends(0, "")), driver: "Failed killed", executor: "Succeeded "},
		{name: "out of memory while deleted", pod: All(Deleted(5, 30), Ends(52, "")), driver: "Failed killed", executor: "Failed oom_killed"},
		{name: "deleted in the second of its success", pod: All(Ends(0, ""), Deleted(10, 0)), gone: true, driver: "Succeeded "},
		{name: "deleted in the second of exit 1", pod: All(Ends(1, ""), Deleted(10, 30)), driver: "Failed error", executor: "Succeeded "},
		{name: "deleted after its failure", pod: All(Ends(1, ""), Deleted(20, 0)), gone: true, driver: "Failed error"},
		{name: "forced delete", pod: Runs, gone: true, driver: "Failed killed", executor: "Succeeded "},
		{name: "deleted while unscheduled", pod: Deleted(1, 0), gone: true, driver: "Failed killed", executor: "Succeeded "},
		{name: "deleted while starting", pod: All(Deleted(1, 30), initExits(false), failed), driver: "Failed killed", executor: "Succeeded "},
		{name: "drained", pod: All(Runs, Disrupted("EvictionByEvictionAPI"), Deleted(5, 30)), driver: "Failed evicted"},
		{name: "preempted", pod: All(Runs, Disrupted("PreemptionByScheduler"), Deleted(5, 30), Ends(0, "")), driver: "Failed preempted"},
		{name: "tainted", pod: All(Runs, Disrupted("DeletionByTaintManager"), Deleted(5, 30)), driver: "Failed evicted"},
		{name: "node unreachable", pod: All(Runs, silentNode, Disrupted("DeletionByTaintManager"), Deleted(5, 30)), driver: "Failed node_lost"},
		{name: "node pressure", pod: All(Disrupted("TerminationByKubelet"), podReason("Evicted"), Ends(137, "Error")), driver: "Failed evicted"},
		{name: "node shuts down", pod: All(Disrupted("TerminationByKubelet"), podReason("Terminated"), Ends(143, "Error")), driver: "Failed node_lost"},
		{name: "node removed", pod: All(Runs, Disrupted("DeletionByPodGC"), failed), driver: "Failed node_lost"},
		{name: "disruption is only announced", pod: All(Runs, Disrupted("EvictionByEvictionAPI")), driver: "Running "},
		{name: "success in spite of it", pod: All(Disrupted("EvictionByEvictionAPI"), Ends(0, "")), driver: "Succeeded "},
		{name: "disruption cleared", pod: All(Condition(corev1.DisruptionTarget, corev1.ConditionFalse, "PreemptionByScheduler"), Ends(1, "")), driver: "Failed error"},
		{name: "the kubelet holds its reason back", pod: All(Runs, Exits(143, "Error")), driver: "Running "},
		{name: "deadline", pod: All(podReason("DeadlineExceeded"), Ends(143, "Error")), driver: "Failed deadline"},
		{name: "will be restarted", pod: All(restarts(corev1.RestartPolicyAlways), Runs, Exits(0, "")), driver: "Running "},
		{name: "will be retried", pod: All(restarts(corev1.RestartPolicyOnFailure), Runs, Exits(1, "")), driver: "Running "},
		{name: "needs no retry", pod: All(restarts(corev1.RestartPolicyOnFailure), Runs, Exits(0, "")), driver: "Succeeded "},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.executor == "" {
				c.executor = c.driver
			}
			for pod, want := range map[*corev1.Pod]string{Driver("ns", "d", c.pod): c.driver, ClientExecutor("ns", "d", "e", c.pod): c.executor} {
				state := spark.StateOf(pod, c.gone)
				if got := string(state.Status) + " " + string(state.Reason); got != want {
					t.Errorf("%s is %q, want %q", spark.RoleOf(pod.Labels), got, want)
				}
				if state.Status == spark.Failed && state.Detail == "" {
					t.Errorf("%s failed with no detail", spark.RoleOf(pod.Labels))
				}
			}
		})
	}
}
