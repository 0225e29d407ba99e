// Package agentsource turns the webhook's agent flags, and the cluster's facts that they need, into an agentpod.Source.
package agentsource

import (
	"context"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sparkwarden/sparkwarden/internal/informer"
	"github.com/sparkwarden/sparkwarden/pkg/agentpod"
	"github.com/sparkwarden/sparkwarden/pkg/conflict"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// patience is how long the webhook's start waits for a watch. One that lacks its right must not keep the webhook down.
const patience = 10 * time.Second

// Source holds the agent that pods get.
type Source struct {
	// Agent is complete once Sync has returned true.
	Agent agentpod.Source

	api       client.WithWatch
	namespace string
	options   Options
}

// New returns a source that has not started. The namespace is the webhook's own.
func New(api client.WithWatch, namespace string, o Options) *Source {
	return &Source{api: api, namespace: namespace, options: o, Agent: agentpod.Source{
		Image: o.image, PullPolicy: corev1.PullPolicy(o.pullPolicy), PullSecrets: o.pullSecrets, ImageVolume: o.delivery == ImageVolume,
	}}
}

// Sync starts the watches, and completes the agent. It reports false if ctx ended first.
func (s *Source) Sync(ctx context.Context) bool {
	lacks := map[string]func(namespace string) bool{}
	for _, name := range s.options.pullSecrets {
		// With this selector, a right to that one name is enough.
		secrets := informer.New(s.api, &corev1.Secret{}, &corev1.SecretList{}, nameOnly, client.MatchingFields{metav1.ObjectNameField: name})
		listed := start(ctx, secrets)
		lacks[name] = func(namespace string) bool { return listed() && secrets.Get(namespace, name) == nil }
	}
	s.Agent.LacksSecret = func(namespace, name string) bool { return lacks[name](namespace) }
	if s.options.labelIsolated {
		policies := informer.New(s.api, &networkingv1.NetworkPolicy{}, &networkingv1.NetworkPolicyList{}, byApp, client.HasLabels{spark.AppIDLabel})
		start(ctx, policies)
		s.Agent.Isolated = func(namespace, appID string) bool { return policies.Get(namespace, appID) != nil }
	}
	return wait.PollUntilContextCancel(ctx, time.Second, true, s.settleDelivery) == nil
}

// start gives a watch some time for its first list, and returns a function that says whether that is in.
func start(ctx context.Context, watch informer.Starter) (listed func() bool) {
	synced := watch.Start(ctx)
	select {
	case <-synced:
	case <-ctx.Done():
	case <-time.After(patience):
	}
	return func() bool {
		select {
		case <-synced:
			return true
		default:
			return false
		}
	}
}

func nameOnly(secret *corev1.Secret) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: secret.Namespace, Name: secret.Name}}
}

// byApp keeps a NetworkPolicy of Spark's under the id of the app whose executors it selects.
func byApp(policy *networkingv1.NetworkPolicy) *networkingv1.NetworkPolicy {
	selector := policy.Spec.PodSelector
	return &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: policy.Namespace, Name: selector.MatchLabels[spark.AppIDLabel]},
		Spec:       networkingv1.NetworkPolicySpec{PodSelector: selector},
	}
}

// settleDelivery falls back on the init container where the volume would be dropped: a JVM dies on a missing agent.
func (s *Source) settleDelivery(ctx context.Context) (done bool, _ error) {
	if !s.Agent.ImageVolume {
		return true, nil
	}
	kept, err := KeepsImageVolumes(ctx, s.api, s.namespace)
	if err != nil {
		slog.Error("Cannot tell whether the API server keeps image volumes", "error", err)
		return false, nil
	}
	if s.Agent.ImageVolume = kept; !kept {
		slog.Warn("The API server drops image volumes, so an init container delivers the agent")
	}
	return true, nil
}

// KeepsImageVolumes asks with a dry run. An API server without the feature drops such a volume, and says nothing.
func KeepsImageVolumes(ctx context.Context, api client.Writer, namespace string) (bool, error) {
	spec := conflict.RestrictedPod() // so that Pod Security has nothing to warn of
	spec.Containers[0].Image = "spark"
	spec.Volumes = []corev1.Volume{{Name: "agent", VolumeSource: corev1.VolumeSource{Image: &corev1.ImageVolumeSource{Reference: "agent"}}}}
	template := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "sparkwarden-"}, Template: corev1.PodTemplateSpec{Spec: spec}}
	err := api.Create(ctx, template, client.DryRunAll)
	volumes := template.Template.Spec.Volumes
	return err == nil && len(volumes) == 1 && volumes[0].Image != nil, err
}
