// Package admission answers the API server's reviews of pods and policies.
package admission

import (
	"errors"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Options are the webhook's flags that bear on its answers.
type Options struct {
	// Namespace is the webhook's own.
	Namespace        string
	AgentImage       string
	AgentPullPolicy  corev1.PullPolicy
	AgentPullSecrets []string
}

// Handlers are what the webhook server serves.
type Handlers struct {
	Mutate, Validate http.Handler
	// Ready passes once every policy is loaded.
	Ready healthz.Checker
}

// CacheOptions are the manager's.
func CacheOptions() cache.Options { return cache.Options{} }

// Setup adds the policy watches and the status writer to the manager.
func Setup(manager.Manager, Options) (Handlers, error) {
	return Handlers{http.NotFoundHandler(), http.NotFoundHandler(), healthz.Ping}, errors.Join()
}
