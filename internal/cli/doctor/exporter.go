package doctor

import (
	"context"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sparkwarden/sparkwarden/internal/exporter"
)

// staleAfter is far above the exporter's second or two, since its clock and this machine's may differ.
const staleAfter = 2 * time.Minute

func (d *doctor) checkExporter(ctx context.Context) (string, error) {
	deployments := &appsv1.DeploymentList{}
	err := d.client.List(ctx, deployments, client.MatchingLabels{"app.kubernetes.io/name": "sparkwarden", "app.kubernetes.io/component": "exporter"})
	if err != nil {
		return "", err
	}
	if len(deployments.Items) == 0 {
		return "", skipped("it is not installed")
	}
	for i := range deployments.Items {
		if err := d.checkShard(ctx, &deployments.Items[i]); err != nil {
			return "", err
		}
	}
	return "running, with a current checkpoint", nil
}

func (d *doctor) checkShard(ctx context.Context, deployment *appsv1.Deployment) error {
	checkpoint, key := &corev1.ConfigMap{}, checkpointOf(deployment)
	err := d.client.Get(ctx, key, checkpoint)
	missing := apierrors.IsNotFound(err)
	if err != nil && !missing {
		return err
	}
	writtenAt, flaw := exporter.CheckCheckpoint(checkpoint)
	readLog := "read `kubectl logs -n " + deployment.Namespace + " deployment/" + deployment.Name + "`"
	switch {
	case !missing && flaw != nil: // before the pods, since this is what makes them exit
		d.report.fail("do one of those; the exporter then starts by itself", "%v", flaw)
	case deployment.Status.ReadyReplicas == 0:
		cause, remedy, err := d.whyDown(ctx, deployment.Namespace, deployment.Spec.Selector.MatchLabels)
		d.report.fail(remedy, "Deployment %s is down, so no app is counted: %s", client.ObjectKeyFromObject(deployment), cause)
		return err
	case missing:
		d.report.fail(readLog, "the checkpoint %s is missing", key)
	case time.Since(writtenAt) > staleAfter:
		d.report.fail(readLog, "the checkpoint %s was last written %s ago, so the counts stand still", key, time.Since(writtenAt).Round(time.Second))
	}
	return nil
}

func checkpointOf(deployment *appsv1.Deployment) client.ObjectKey {
	key := client.ObjectKey{Namespace: deployment.Namespace, Name: exporter.CheckpointName}
	for _, arg := range deployment.Spec.Template.Spec.Containers[0].Args {
		if shard, ok := strings.CutPrefix(arg, "--shard="); ok {
			key.Name += "-" + shard
		}
		if namespace, ok := strings.CutPrefix(arg, "--state-namespace="); ok {
			key.Namespace = namespace
		}
	}
	return key
}
