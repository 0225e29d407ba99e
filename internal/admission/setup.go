// Package admission answers the API server's reviews of pods and policies.
package admission

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/sparkwarden/sparkwarden/internal/cluster"
	"github.com/sparkwarden/sparkwarden/internal/policystore"
	"github.com/sparkwarden/sparkwarden/pkg/agentpod"
)

var errNotLoaded = errors.New("the policies are not loaded yet; if that lasts, see that the CRDs are installed")

// Handlers are what the webhook server serves.
type Handlers struct {
	Mutate, Validate, ValidateConf http.Handler
	// Ready passes once every policy is loaded.
	Ready healthz.Checker
}

// NewHandlers answers from a store and facts. The store must not start before the facts and the agent are complete.
// The namespace is the webhook's own.
func NewHandlers(api client.Writer, store *policystore.Store, facts *cluster.Facts, recorder events.EventRecorder, agent *agentpod.Source, namespace string) Handlers {
	pods := &podHandler{
		agent:    agent,
		policies: store.Set,
		lookup:   func(r *http.Request, start time.Time) lookup { return facts.For(r.Context(), deadline(r, start)) },
		events:   recorder,
		metrics:  newMetrics(metrics.Registry),
	}
	return Handlers{
		Mutate:       pods,
		ValidateConf: confHandler{pods},
		Validate:     policyHandler{api, store, namespace},
		Ready: func(*http.Request) error {
			if store.Set() == nil {
				return errNotLoaded
			}
			return nil
		},
	}
}

// deadline is when a review that began at start must stop asking the API server, so that its answer
// still arrives. The API server puts the time that it waits into the URL, in whole seconds.
func deadline(r *http.Request, start time.Time) time.Time {
	timeout, err := time.ParseDuration(strings.TrimPrefix(r.URL.RawQuery, "timeout="))
	if err != nil {
		timeout = 5 * time.Second
	}
	return start.Add(timeout * 3 / 5)
}
