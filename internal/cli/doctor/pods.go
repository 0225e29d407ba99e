package doctor

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/internal/cli/connect"
	"github.com/sparkwarden/sparkwarden/pkg/agentpod"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

func (d *doctor) checkAgentImage(ctx context.Context) (string, error) {
	var stuck []string
	var image string
	err := connect.EachSparkPod(ctx, d.client, d.scope, "status.phase=Pending", func(pod *corev1.Pod) error {
		for _, status := range pod.Status.InitContainerStatuses {
			if status.Name == agentpod.Name && cannotPull(status) {
				stuck, image = append(stuck, pod.Namespace+"/"+pod.Name), status.Image
			}
		}
		if reference := unpulledVolume(pod); reference != "" {
			stuck, image = append(stuck, pod.Namespace+"/"+pod.Name), reference
		}
		return nil
	})
	if len(stuck) > 0 {
		d.report.fail("make the image available to every node, and copy the chart's image.pullSecrets to the job's namespace; if its name is wrong, correct it and resubmit",
			"the agent image %s cannot be pulled for %s", image, some(stuck))
	}
	return "no Spark pod fails to pull it", err
}

func (d *doctor) checkMissedPods(ctx context.Context) (string, error) {
	if d.inUse == nil || len(d.namespaces) == 0 {
		return "", skipped("needs the namespace and the policies")
	}
	if d.scope == "" {
		all := &corev1.NamespaceList{}
		if err := d.client.List(ctx, all); err != nil {
			return "", err
		}
		for i := range all.Items {
			d.namespaces[all.Items[i].Name] = &all.Items[i]
		}
	}
	var missed, spared []string
	seen := 0
	err := connect.EachSparkPod(ctx, d.client, d.scope, "status.phase!=Succeeded,status.phase!=Failed", func(pod *corev1.Pod) error {
		seen++
		if pod.DeletionTimestamp != nil || touched(&pod.ObjectMeta) {
			return nil
		}
		policies := d.selecting(&pod.ObjectMeta)
		if len(policies) == 0 {
			return nil
		}
		name := fmt.Sprintf("%s/%s (%s)", pod.Namespace, pod.Name, policies[0].ID)
		if spark.RoleOf(pod.Labels) == spark.Executor && !slices.ContainsFunc(policies, (*policy.Policy).NeededByExecutors) {
			spared = append(spared, name)
		} else {
			missed = append(missed, name)
		}
		return nil
	})
	if len(missed) > 0 {
		d.report.fail("resubmit those jobs if they need the policy: they began before it did, or while the webhook was away; webhook.failurePolicy=Fail prevents the latter",
			"a policy selects, but never touched: %s", some(missed))
	}
	if len(spared) > 0 {
		d.report.warn("they began while the webhook was away, or before the policy; their jobs run on, and later executors get it",
			"executors run without any labels, annotations and agent that their policy gives: %s", some(spared))
	}
	return fmt.Sprintf("none among %d live Spark pods", seen), err
}
