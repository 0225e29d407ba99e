package install

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sparkwarden/sparkwarden/internal/certs"
	"github.com/sparkwarden/sparkwarden/test/harness"
)

const (
	serviceHost = "sparkwarden-webhook.sparkwarden.svc"
	policyYAML  = `
apiVersion: sparkwarden.dev/v1alpha1
kind: ClusterSparkPolicy
metadata: {name: platform}
spec:
  pods: {labels: {team: data}}
  driver: {serviceAccountName: spark}
`
)

// installation is deploy/webhook, with processes for its pods and a loopback proxy for its Service.
type installation struct {
	t          *testing.T
	program    string
	kubeconfig string
	proxy      net.Listener

	mutex     sync.Mutex
	endpoints []*replica
	turn      int
}

type replica struct {
	*harness.Process
	address, probes, metrics string
}

// install stores a policy and the manifests, and starts no replica.
func install(t *testing.T) *installation {
	t.Helper()
	must(t, cluster.CreateNamespace(ctx, home, map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}))
	must(t, cluster.CreateNamespace(ctx, jobs, nil, "spark"))
	// The API server takes a moment to forget the last test's registration.
	eventually(t, func() error { return cluster.Client.Create(ctx, objects(t, policyYAML)[0]) })
	t.Cleanup(func() { remove(t, objects(t, policyYAML)[0]) })
	t.Cleanup(func() { remove(t, &corev1.Secret{ObjectMeta: named(home, certs.SecretName)}) })

	proxy, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = proxy.Close() })
	in := &installation{t: t, program: program(t, "webhook"), proxy: proxy}
	go in.forward()
	in.applyManifests("sparkwarden-webhook")
	in.kubeconfig = kubeconfigOf(t, home, "sparkwarden-webhook")
	return in
}

// applyManifests points the registrations at a Service of the given name, which leads to the proxy.
func (in *installation) applyManifests(service string) {
	documents := slices.DeleteFunc(strings.Split(shipped(in.t, "webhook/webhook.yaml"), "\n---\n"),
		func(document string) bool { return strings.Contains(document, "\nkind: Service\n") })
	apply(in.t, fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s, namespace: %s},
  spec: {type: ExternalName, externalName: localhost}}`, service, home))
	apply(in.t, strings.NewReplacer(
		"port: 443}", fmt.Sprintf("port: %d}", in.proxy.Addr().(*net.TCPAddr).Port),
		"service: {name: sparkwarden-webhook,", "service: {name: "+service+",",
	).Replace(strings.Join(documents, "\n---\n")))
}

// forward picks a replica for each connection, which then stays with it, as kube-proxy has it.
func (in *installation) forward() {
	for {
		caller, err := in.proxy.Accept()
		if err != nil {
			return
		}
		go func() {
			defer caller.Close()
			backend, err := net.Dial("tcp", in.pick())
			if err != nil {
				return
			}
			go func() {
				_, _ = io.Copy(backend, caller)
				_ = backend.Close()
			}()
			_, _ = io.Copy(caller, backend)
		}()
	}
}

func (in *installation) pick() string {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if len(in.endpoints) == 0 {
		return ""
	}
	in.turn++
	return in.endpoints[in.turn%len(in.endpoints)].address
}

func (in *installation) route(replicas ...*replica) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.endpoints = slices.Clone(replicas)
}

// launch starts a replica and does not wait for it.
func (in *installation) launch(flags ...string) *replica {
	r := &replica{address: harness.FreeAddress(), probes: harness.FreeAddress(), metrics: harness.FreeAddress()}
	r.Process = runBinary(in.t, in.program, append([]string{
		"--kubeconfig", in.kubeconfig, "--namespace", home, "--webhook-bind-address", r.address,
		"--health-probe-bind-address", r.probes, "--metrics-bind-address", r.metrics,
	}, flags...)...)
	return r
}

// start runs replicas at once, and waits until pods get their policy from them.
func (in *installation) start(count int, flags ...string) []*replica {
	in.t.Helper()
	var replicas []*replica
	for range count {
		replicas = append(replicas, in.launch(flags...))
	}
	for _, r := range replicas {
		must(in.t, r.waitReady())
	}
	in.route(replicas...)
	eventually(in.t, admit)
	return replicas
}

func program(t *testing.T, name string) string {
	t.Helper()
	path, err := harness.Program(name)
	must(t, err)
	return path
}

func runBinary(t *testing.T, path string, args ...string) *harness.Process {
	t.Helper()
	command := exec.Command(path, args...)
	command.Dir = t.TempDir()
	process, err := cluster.Exec(command)
	must(t, err)
	t.Cleanup(func() {
		process.Kill()
		if t.Failed() {
			t.Logf("%s:\n%s", path, process.Log())
		}
	})
	return process
}

func (r *replica) waitReady() error { return r.WaitReady("http://" + r.probes + "/readyz") }

// dial connects as a client that trusts the bundle.
func (r *replica) dial(bundle []*x509.Certificate, host string) (*tls.Conn, error) {
	roots := x509.NewCertPool()
	for _, ca := range bundle {
		roots.AddCert(ca)
	}
	return tls.DialWithDialer(&net.Dialer{Timeout: patience}, "tcp", r.address, &tls.Config{RootCAs: roots, ServerName: host})
}

// serves checks that a new connection gets the pair, and that the bundle vouches for it.
func (r *replica) serves(pair *certs.Pair, bundle []*x509.Certificate, host string) error {
	connection, err := r.dial(bundle, host)
	if err != nil {
		return err
	}
	defer connection.Close()
	if got := connection.ConnectionState().PeerCertificates[0]; !got.Equal(pair.Leaf) {
		return fmt.Errorf("%s serves a certificate from %s, want the one from %s", r.address, got.Issuer, pair.Leaf.Issuer)
	}
	return nil
}

func storedPair() (*certs.Pair, error) {
	secret := &corev1.Secret{}
	if err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: home, Name: certs.SecretName}, secret); err != nil {
		return nil, err
	}
	return certs.Load(secret.Data)
}

// underLoad admits pods from four clients while the action runs, and wants every one mutated.
func underLoad(t *testing.T, action func()) {
	t.Helper()
	done := make(chan struct{})
	var clients sync.WaitGroup
	defer clients.Wait()
	defer close(done)
	for range 4 {
		clients.Go(func() {
			for count := 1; ; count++ {
				if err := admit(); err != nil {
					t.Errorf("pod %d: %v", count, err)
					return
				}
				select {
				case <-done:
					return
				case <-time.After(50 * time.Millisecond):
				}
			}
		})
	}
	action()
}
