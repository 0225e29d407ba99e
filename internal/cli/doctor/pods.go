package doctor

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sparkwarden/sparkwarden/pkg/mutate"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// eachPod visits the Spark pods in scope a page at a time, since there may be very many.
func (d *doctor) eachPod(ctx context.Context, fieldSelector string, visit func(*corev1.Pod)) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page := &corev1.PodList{}
		return page, d.client.List(ctx, page, &client.ListOptions{Namespace: d.scope, Limit: options.Limit, Continue: options.Continue, Raw: &options})
	})
	pages.PageBufferSize = 1
	return pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: spark.Selector, FieldSelector: fieldSelector}, func(pod runtime.Object) error {
		visit(pod.(*corev1.Pod))
		return nil
	})
}

func (d *doctor) checkAgentImage(ctx context.Context) (string, error) {
	var stuck []string
	var image string
	err := d.eachPod(ctx, "status.phase=Pending", func(pod *corev1.Pod) {
		for _, status := range pod.Status.InitContainerStatuses {
			if status.Name == mutate.AgentName && cannotPull(status) {
				stuck, image = append(stuck, pod.Namespace+"/"+pod.Name), status.Image
			}
		}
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
	var missed []string
	seen := 0
	err := d.eachPod(ctx, "status.phase!=Succeeded,status.phase!=Failed", func(pod *corev1.Pod) {
		seen++
		if pod.DeletionTimestamp != nil || touched(&pod.ObjectMeta) {
			return
		}
		if policy := d.selecting(&pod.ObjectMeta); policy != nil {
			missed = append(missed, fmt.Sprintf("%s/%s (%s)", pod.Namespace, pod.Name, policy.ID))
		}
	})
	if len(missed) > 0 {
		d.report.fail("resubmit those jobs if they need the policy: they began before it did, or while the webhook was away; webhook.failurePolicy=Fail prevents the latter",
			"a policy selects, but never touched: %s", some(missed))
	}
	return fmt.Sprintf("none among %d live Spark pods", seen), err
}
