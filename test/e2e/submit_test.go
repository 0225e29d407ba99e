//go:build e2e

package e2e

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// The policy covers the whole cluster, so this test runs alone.
func TestBareSubmitGetsAccountVolumeMetricsAndIsCounted(t *testing.T) {
	namespace := newNamespace(t, "bare", nil)
	command := func(name string) job {
		return job{namespace: namespace, name: name, args: []string{untilReleased, "write=/tmp/data/output"},
			conf: map[string]string{"spark.executor.instances": "2"}}
	}

	before := submit(t, command("before"))
	before.wantPhase(corev1.PodFailed)
	if log := before.log(before.driverPod()); !strings.Contains(log, `is forbidden: User "system:serviceaccount:bare:default"`) {
		t.Fatalf("without a policy the job should lack rights:\n%s", log)
	}

	kubectl(t, "apply", "--filename", "testdata/policy.yaml")
	t.Cleanup(func() { kubectl(t, "delete", "--filename", "testdata/policy.yaml") })
	kubectl(t, "wait", "--for=condition=Ready", "--timeout=1m", "--filename", "testdata/policy.yaml")

	after := submit(t, command("after"))
	throws := submit(t, job{namespace: namespace, name: "throws", args: []string{"0", "throw"}})
	after.waitHolding()
	after.wantScraped(2)
	if pods := listPods(t, namespace, map[string]string{appLabel: "after", "team": "data"}); len(pods) != 3 {
		t.Errorf("%d pods have the policy's label, want 3", len(pods))
	}
	after.finish()
	if rows := onNode(t, "cat /tmp/data/output/part-*.json | sort -u | wc -l"); rows != "1000\n" {
		t.Errorf("the node has %q rows of output, want 1000", rows)
	}

	throws.wantPhase(corev1.PodFailed)
	wantCounts(t, namespace, 1, 2)
}

func TestBareSubmitSucceedsInAJobNamespace(t *testing.T) {
	t.Parallel()
	describeOnFailure(t, "spark-bare")
	submit(t, job{namespace: "spark-bare", name: "bare"}).wantPhase(corev1.PodSucceeded)
}
