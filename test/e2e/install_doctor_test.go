//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/pkg/agentpod"
)

func wantDoctor(t *testing.T, namespace string, healthy bool, want string) {
	t.Helper()
	eventually(t, func() error {
		output, err := try("", "kubectl", "sparkwarden", "doctor", "--namespace", namespace)
		if (err == nil) != healthy || !strings.Contains(output, want) {
			return errors.Join(fmt.Errorf("want %q in:\n%s", want, output), err)
		}
		return nil
	})
}

// The API-server tests break an install in many more ways. These need a real kubelet or scheduler.
func TestInstallIsDiagnosedByDoctor(t *testing.T) {
	wantDoctor(t, jobNamespaces[1], true, "ok    driver account  spark has a driver's rights")
	namespace := newNamespace(t, "install-doctor", nil)
	applyPolicy(t, namespace, "account", "driver: {serviceAccountName: spark-sa}")
	wantDoctor(t, namespace, true, "ok    exporter")

	if long {
		restoreAfter(t)
		// With one replica on the host's network, the old pod leaves before its broken successor starts.
		const single = "--set=webhook.hostNetwork=true,webhook.replicas=1,webhook.ports.webhook=10260"
		must(t, installChart(single))
		wantDoctor(t, namespace, true, "has 1 ready")
		must(t, installChart(single, "--wait=hookOnly", "--set=webhook.nodeSelector.pool=absent"))
		wantDoctor(t, namespace, false, "cannot be scheduled")
		must(t, installChart(single, "--wait=hookOnly", "--set=image.tag=absent,image.pullPolicy=Never"))
		wantDoctor(t, namespace, false, "cannot pull the image "+imageRepository+":absent")
		must(t, installChart())
	}

	pod := lightPod(namespace, "executor")
	pod.Spec.InitContainers = []corev1.Container{{Name: agentpod.Name, Image: imageRepository + ":absent", ImagePullPolicy: corev1.PullNever}}
	eventually(t, func() error { return kube.Create(t.Context(), pod) })
	wantDoctor(t, namespace, false, "the agent image "+imageRepository+":absent cannot be pulled")
}
