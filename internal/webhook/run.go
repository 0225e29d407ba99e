package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/internal/admission"
	"github.com/sparkwarden/sparkwarden/internal/agentsource"
	"github.com/sparkwarden/sparkwarden/internal/certs"
	"github.com/sparkwarden/sparkwarden/internal/cluster"
	"github.com/sparkwarden/sparkwarden/internal/gctuning"
	"github.com/sparkwarden/sparkwarden/internal/policystatus"
	"github.com/sparkwarden/sparkwarden/internal/policystore"
	"github.com/sparkwarden/sparkwarden/internal/routing"
	"github.com/sparkwarden/sparkwarden/internal/version"
)

// certificateSource keeps a certificate current while it runs.
type certificateSource interface {
	manager.Runnable
	GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error)
}

// run serves until stop is done, and then for the shutdown delay.
func run(stop context.Context, o options) error {
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	logger := logr.FromSlogHandler(slog.Default().Handler())
	log.SetLogger(logger)
	klog.SetLogger(logger)

	tuneRuntime()

	server := newServer(o.address)
	mgr, err := newManager(o, server)
	if err != nil {
		return err
	}
	if err := wire(mgr, o, server); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	slog.Info("Starting the webhook", "version", version.String())
	ended := make(chan error, 1)
	go func() { ended <- mgr.Start(ctx) }()
	select {
	case err := <-ended:
		return err
	case <-stop.Done():
	}
	if !server.listening.Load() {
		return nil // there is nothing to drain
	}
	server.drain(o.shutdownDelay)
	cancel()
	return <-ended
}

// tuneRuntime sets what the environment leaves open.
func tuneRuntime() {
	if os.Getenv("GOMAXPROCS") == "" { // one core answers more pods than an API server creates, and a second one adds a tenth to each pod's CPU
		runtime.GOMAXPROCS(1)
	}
	gctuning.Apply(64) // the heap is only a few MiB, so the collector would otherwise run every hundred reviews
	// client-go takes these only from here. By default it needs 45 s to give up a connection that has gone silent.
	for _, name := range []string{"HTTP2_READ_IDLE_TIMEOUT_SECONDS", "HTTP2_PING_TIMEOUT_SECONDS"} {
		if os.Getenv(name) == "" {
			_ = os.Setenv(name, "5") // fails only on a bad name
		}
	}
}

func newManager(o options, server *server) (manager.Manager, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("finding the cluster (outside a pod, pass --kubeconfig): %w", err)
	}
	// Pod Security would warn about every dry run of a policy.
	config.WarningHandler = rest.NoWarnings{}
	config.QPS = -1 // a pod must not wait in a client-side queue; the API server has its own
	if err := v1alpha1.AddToScheme(scheme.Scheme); err != nil {
		return nil, err
	}
	return manager.New(config, manager.Options{
		Metrics:                metricsserver.Options{BindAddress: o.metricsAddress},
		HealthProbeBindAddress: o.probeAddress,
		WebhookServer:          server,
	})
}

// wire gives the server its certificate and handlers, and the manager its watches and probes.
func wire(mgr manager.Manager, o options, server *server) error {
	api, err := client.NewWithWatch(mgr.GetConfig(), client.Options{HTTPClient: mgr.GetHTTPClient(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return err
	}
	source, err := newCertificateSource(api, o)
	if err != nil {
		return err
	}
	facts, store := cluster.NewFacts(api), policystore.New(api, o.namespace)
	status, router := policystatus.NewWriter(api, store, facts, o.namespace), routing.NewRouter(api, store, facts)
	agent := agentsource.New(api, o.namespace, o.agent)
	follow := func(ctx context.Context) error {
		if facts.Sync(ctx) && agent.Sync(ctx) && store.Sync(ctx) {
			go status.Run(ctx)
			router.Run(ctx)
		}
		return nil
	}
	handlers := admission.NewHandlers(api, store, facts, mgr.GetEventRecorder("sparkwarden-webhook"), &agent.Agent, o.namespace)
	server.certificate = source.GetCertificate
	server.prerequisites = func(r *http.Request) error {
		_, err := source.GetCertificate(nil)
		return errors.Join(err, handlers.Ready(r))
	}
	server.handle("/mutate", handlers.Mutate)
	server.handle("/validate", handlers.Validate)
	server.handle("/validate-conf", handlers.ValidateConf)
	return errors.Join(
		mgr.Add(source),
		mgr.Add(manager.RunnableFunc(follow)),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("webhook", mgr.GetWebhookServer().StartedChecker()), // asking for the server is what makes the manager run it
		metrics.Registry.Register(expiryGauge(source)),
	)
}

func newCertificateSource(api client.WithWatch, o options) (certificateSource, error) {
	if o.certDir == "" {
		return certs.NewKeeper(api, o.namespace), nil
	}
	watcher, err := certwatcher.New(filepath.Join(o.certDir, corev1.TLSCertKey), filepath.Join(o.certDir, corev1.TLSPrivateKeyKey))
	if err != nil {
		return nil, fmt.Errorf("--cert-dir %s: %w", o.certDir, err)
	}
	// Swapping a symlink above the files raises no event on them, so only polling sees it.
	return watcher.WithWatchInterval(2 * time.Second), nil
}

func expiryGauge(source certificateSource) prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "sparkwarden_certificate_expiry_timestamp_seconds",
		Help: "When the certificate that this replica serves expires.",
	}, func() float64 {
		certificate, err := source.GetCertificate(nil)
		if err != nil {
			return math.NaN()
		}
		return float64(certificate.Leaf.NotAfter.Unix())
	})
}
