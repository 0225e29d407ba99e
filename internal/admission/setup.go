// Package admission answers the API server's reviews of pods and policies.
package admission

import (
	"context"
	"errors"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/sparkwarden/sparkwarden/internal/cluster"
	"github.com/sparkwarden/sparkwarden/pkg/mutate"
)

var errNotLoaded = errors.New("the policies are not loaded yet")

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
	// Policies counts those that are loaded.
	Policies func() int
}

// CacheOptions are the manager's.
func CacheOptions() cache.Options { return cache.Options{DefaultTransform: cluster.Slim} }

// Setup adds the watches and the status writer to the manager.
func Setup(mgr manager.Manager, o Options) (Handlers, error) {
	facts, err := cluster.NewFacts(context.Background(), mgr.GetCache(), mgr.GetAPIReader())
	if err != nil {
		return Handlers{}, err
	}
	policies, err := cluster.NewPolicies(context.Background(), mgr.GetCache(), mgr.GetClient(), facts, o.Namespace)
	if err != nil {
		return Handlers{}, err
	}
	return Handlers{
		Mutate: &podHandler{
			mutator:   mutate.Mutator{Cluster: facts, Agent: mutate.Agent{Image: o.AgentImage, PullPolicy: o.AgentPullPolicy, PullSecrets: o.AgentPullSecrets}},
			policies:  policies.Set,
			namespace: facts.Namespace,
			events:    mgr.GetEventRecorder("sparkwarden-webhook"),
			metrics:   newMetrics(metrics.Registry),
		},
		Validate: policyHandler{policies},
		Policies: policies.Count,
		Ready: func(*http.Request) error {
			if policies.Set() == nil {
				return errNotLoaded
			}
			return nil
		},
	}, mgr.Add(policies)
}
