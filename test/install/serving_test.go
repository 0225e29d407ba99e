package install

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/test/harness"
)

func TestRollingRestartLosesNoPod(t *testing.T) {
	in := install(t)
	const delay = "--shutdown-delay=2s"
	replicas := in.start(2, delay)
	underLoad(t, func() {
		for i, old := range replicas {
			replicas[i] = in.launch(delay)
			must(t, replicas[i].waitReady())
			// A Service learns of a pod's end only after the pod does.
			must(t, old.Cmd.Process.Signal(syscall.SIGTERM))
			time.Sleep(300 * time.Millisecond)
			in.route(replicas...)
			<-old.Done
			if !old.Cmd.ProcessState.Success() {
				t.Errorf("the old replica ended with %v", old.Cmd.ProcessState)
			}
		}
	})
}

func TestNotReadyUntilPoliciesAreLoaded(t *testing.T) {
	in := install(t)
	role := &rbacv1.ClusterRole{ObjectMeta: named("", "sparkwarden-webhook")}
	patch(t, role, `[{"op": "replace", "path": "/rules/0/resources", "value": ["sparkpolicies"]}]`)
	r := in.launch()
	in.route(r)
	eventually(t, func() error { return contains(r.Log(), "clustersparkpolicies.sparkwarden.dev is forbidden") })
	must(t, r.WaitReady("http://"+r.probes+"/healthz"))
	if _, err := harness.Get("http://" + r.probes + "/readyz"); err == nil {
		t.Error("ready without the cluster's policies")
	}
	if connection, err := net.Dial("tcp", r.address); err == nil {
		_ = connection.Close()
		t.Error("listening without the cluster's policies")
	}

	waiting := in.launch("--shutdown-delay=1h")
	must(t, waiting.WaitReady("http://"+waiting.probes+"/healthz"))
	must(t, waiting.Cmd.Process.Signal(syscall.SIGTERM))
	select {
	case <-waiting.Done:
	case <-time.After(20 * time.Second):
		t.Error("a replica that was never ready does not stop")
	}

	in.applyManifests("sparkwarden-webhook")
	must(t, r.waitReady())
	eventually(t, admit)
}

func TestDeadWebhookBlocksOnlySparkPods(t *testing.T) {
	install(t)
	eventually(t, func() error { return contains(fmt.Sprint(admit()), `failed calling webhook "pods.sparkwarden.dev"`) })

	must(t, cluster.CreateNamespace(ctx, "exempt", map[string]string{v1alpha1.NamespaceModeLabel: v1alpha1.NamespaceModeOff}))
	must(t, cluster.CreateNamespace(ctx, "kube-system", nil))
	deployment := &appsv1.Deployment{}
	must(t, cluster.Client.Get(ctx, client.ObjectKey{Namespace: home, Name: "sparkwarden-webhook"}, deployment))
	own := &corev1.Pod{ObjectMeta: named(home, "own"), Spec: deployment.Spec.Template.Spec}
	own.Labels = map[string]string{"spark-role": "driver"} // not even this brings it before the webhook
	plain, master := sparkPod("4.1.2-driver", jobs), sparkPod("4.1.2-driver", jobs)
	plain.Labels, master.Labels = nil, map[string]string{"spark-role": "master"}
	for name, pod := range map[string]*corev1.Pod{
		"a plain pod": plain, "another Spark role": master, "its own pod, in a restricted namespace": own,
		"an exempt namespace": sparkPod("4.1.2-driver", "exempt"), "kube-system": sparkPod("4.1.2-driver", "kube-system"),
	} {
		if err := cluster.Client.Create(ctx, pod, client.DryRunAll); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestStalledClientsStarveNobodyAndAreDropped(t *testing.T) {
	r := install(t).start(1)[0]
	var stalled []net.Conn
	for range 50 {
		silent, err := net.Dial("tcp", r.address)
		must(t, err)
		stalled = append(stalled, silent)
		for _, sent := range []string{
			"POST /mutate HTTP/1.1\r\nHost: x\r\n",
			"POST /mutate HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: 9999\r\n\r\n{",
			"POST /other HTTP/1.1\r\nHost: x\r\nContent-Length: 9999\r\n\r\n{",
		} {
			connection, err := r.dial(bundles()[0], serviceHost)
			must(t, err)
			_, err = io.WriteString(connection, sent)
			must(t, err)
			stalled = append(stalled, connection)
		}
	}
	must(t, admit())
	deadline := time.Now().Add(patience)
	for i, connection := range stalled {
		must(t, connection.SetReadDeadline(deadline))
		if _, err := io.Copy(io.Discard, connection); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("connection %d is still open", i)
		}
		_ = connection.Close()
	}
}

func TestBadFlagsNameTheirCause(t *testing.T) {
	path := program(t, "webhook")
	for flag, want := range map[string]string{
		"--agent-image-pull-policy=always":    "must be Always, IfNotPresent or Never",
		"--agent-image=":                      "no image name",
		"--agent-image-pull-secrets=a,B c":    `"B c", which is no Secret's name`,
		"--webhook-bind-address=9443":         "--webhook-bind-address: address 9443: missing port",
		"--cert-dir=" + t.TempDir():           "tls.crt: no such file",
		"--kubeconfig=" + t.TempDir() + "/no": "no such file",
	} {
		output, err := exec.Command(path, "--kubeconfig", cluster.Kubeconfig, "--metrics-bind-address=0", "--health-probe-bind-address=0", flag).CombinedOutput()
		if missing := contains(string(output), want); err == nil || missing != nil {
			t.Errorf("%s: exit %v: %v", flag, err, missing)
		}
	}
}
