package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Reference is a Secret, ConfigMap or PersistentVolumeClaim that a pod needs. The webhook may read none of them.
type Reference struct{ Kind, Name string }

func (r Reference) String() string { return r.Kind + " " + r.Name }

// Exists reads only the object's metadata.
func (r Reference) Exists(ctx context.Context, reader client.Reader, namespace string) (bool, error) {
	object := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: r.Kind}}
	err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: r.Name}, object)
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// References returns what the pods name and do not mark optional, each once.
func References(pods ...*corev1.Pod) []Reference {
	var found references
	for _, pod := range pods {
		for _, secret := range pod.Spec.ImagePullSecrets {
			found.add("Secret", secret.Name, nil)
		}
		for _, volume := range pod.Spec.Volumes {
			found.addVolume(volume.VolumeSource)
		}
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			found.addEnvironment(container)
		}
	}
	return found
}

type references []Reference

func (r *references) add(kind, name string, optional *bool) {
	if reference := (Reference{kind, name}); !ptr.Deref(optional, false) && !slices.Contains(*r, reference) {
		*r = append(*r, reference)
	}
}

func (r *references) addVolume(volume corev1.VolumeSource) {
	switch {
	case volume.Secret != nil:
		r.add("Secret", volume.Secret.SecretName, volume.Secret.Optional)
	case volume.ConfigMap != nil:
		r.add("ConfigMap", volume.ConfigMap.Name, volume.ConfigMap.Optional)
	case volume.PersistentVolumeClaim != nil:
		r.add("PersistentVolumeClaim", volume.PersistentVolumeClaim.ClaimName, nil)
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if source.Secret != nil {
				r.add("Secret", source.Secret.Name, source.Secret.Optional)
			}
			// Kubernetes mounts and provides this one itself.
			if source.ConfigMap != nil && source.ConfigMap.Name != "kube-root-ca.crt" {
				r.add("ConfigMap", source.ConfigMap.Name, source.ConfigMap.Optional)
			}
		}
	}
}

func (r *references) addEnvironment(container corev1.Container) {
	for _, source := range container.EnvFrom {
		if source.SecretRef != nil {
			r.add("Secret", source.SecretRef.Name, source.SecretRef.Optional)
		}
		if source.ConfigMapRef != nil {
			r.add("ConfigMap", source.ConfigMapRef.Name, source.ConfigMapRef.Optional)
		}
	}
	for _, variable := range container.Env {
		source := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if source.SecretKeyRef != nil {
			r.add("Secret", source.SecretKeyRef.Name, source.SecretKeyRef.Optional)
		}
		if source.ConfigMapKeyRef != nil {
			r.add("ConfigMap", source.ConfigMapKeyRef.Name, source.ConfigMapKeyRef.Optional)
		}
	}
}

func (d *doctor) checkReferences(ctx context.Context) (string, error) {
	if d.driver == nil || d.executor == nil {
		return "", noDryRun
	}
	var missing []string
	needed := References(d.driver, d.executor)
	for _, reference := range needed {
		if exists, err := reference.Exists(ctx, d.client, d.namespace); err != nil {
			return "", err
		} else if !exists {
			missing = append(missing, reference.String())
		}
	}
	if len(missing) > 0 {
		d.report.fail("create each there, or take it out of the policy, the account or the chart's image.pullSecrets",
			"Spark pods need what namespace %s lacks: %s", d.namespace, strings.Join(missing, ", "))
	}
	return fmt.Sprintf("none missing among the %d Secrets, ConfigMaps and claims that those pods need", len(needed)), nil
}
