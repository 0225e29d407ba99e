// Package references checks the Secrets, ConfigMaps and claims that policies name. The webhook
// may not read them, so the plugin does, with the user's own rights.
package references

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
)

// Reference is an object that a pod needs before it can start.
type Reference struct{ Kind, Name string }

func (r Reference) String() string { return strings.ToLower(r.Kind) + "/" + r.Name }

type list []Reference

func (l *list) add(kind, name string, optional *bool) {
	if r := (Reference{kind, name}); (optional == nil || !*optional) && !slices.Contains(*l, r) {
		*l = append(*l, r)
	}
}

// In returns what a policy names, each once, without what is optional.
func In(spec *v1alpha1.PolicySpec) []Reference {
	var found list
	for _, f := range []*v1alpha1.RoleFields{spec.Pods, spec.Driver, spec.Executor} {
		if f == nil {
			continue
		}
		for _, secret := range f.ImagePullSecrets {
			found.add("Secret", secret.Name, nil)
		}
		for i := range f.Volumes {
			found.volume(&f.Volumes[i].VolumeSource)
		}
		if f.ScratchVolume != nil {
			found.volume(f.ScratchVolume)
		}
		for _, c := range slices.Concat(f.InitContainers, f.Sidecars, []corev1.Container{{Env: f.Env, EnvFrom: f.EnvFrom}}) {
			found.container(&c)
		}
	}
	return found
}

func (l *list) volume(v *corev1.VolumeSource) {
	switch {
	case v.Secret != nil:
		l.add("Secret", v.Secret.SecretName, v.Secret.Optional)
	case v.ConfigMap != nil:
		l.add("ConfigMap", v.ConfigMap.Name, v.ConfigMap.Optional)
	case v.PersistentVolumeClaim != nil:
		l.add("PersistentVolumeClaim", v.PersistentVolumeClaim.ClaimName, nil)
	case v.Projected != nil:
		for _, source := range v.Projected.Sources {
			if source.Secret != nil {
				l.add("Secret", source.Secret.Name, source.Secret.Optional)
			} else if source.ConfigMap != nil {
				l.add("ConfigMap", source.ConfigMap.Name, source.ConfigMap.Optional)
			}
		}
	}
}

func (l *list) container(c *corev1.Container) {
	for _, v := range c.Env {
		if from := v.ValueFrom; from != nil && from.SecretKeyRef != nil {
			l.add("Secret", from.SecretKeyRef.Name, from.SecretKeyRef.Optional)
		} else if from != nil && from.ConfigMapKeyRef != nil {
			l.add("ConfigMap", from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional)
		}
	}
	for _, from := range c.EnvFrom {
		if from.SecretRef != nil {
			l.add("Secret", from.SecretRef.Name, from.SecretRef.Optional)
		} else if from.ConfigMapRef != nil {
			l.add("ConfigMap", from.ConfigMapRef.Name, from.ConfigMapRef.Optional)
		}
	}
}

// Exists reads only the metadata of the object.
func (r Reference) Exists(ctx context.Context, api client.Reader, namespace string) (bool, error) {
	object := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: r.Kind}}
	err := api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: r.Name}, object)
	if err != nil && !apierrors.IsNotFound(err) {
		return false, fmt.Errorf("checking %s in %s: %w", r, namespace, err)
	}
	return err == nil, nil
}
