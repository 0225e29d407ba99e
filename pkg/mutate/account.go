package mutate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const tokenPath = "/var/run/secrets/kubernetes.io/serviceaccount"

// CloudIdentityAnnotations bind an account to an identity at AWS, Google or Azure.
var CloudIdentityAnnotations = []string{"eks.amazonaws.com/role-arn", "iam.gke.io/gcp-service-account", "azure.workload.identity/client-id"}

func (r *run) account(l layer) {
	spec := &r.pod.Spec
	oldName := cmp.Or(spec.ServiceAccountName, "default")
	var account *corev1.ServiceAccount
	isDefault := func() bool {
		return oldName == "default" && !hasCloudIdentity(r.Cluster.ServiceAccount(r.namespace.Name, oldName))
	}
	exists := func() *obstacle {
		if account = r.Cluster.ServiceAccount(r.namespace.Name, l.ServiceAccountName); account == nil {
			return &obstacle{"namespace " + r.namespace.Name + " has no such ServiceAccount", "create it, or correct the policy"}
		}
		return nil
	}
	if !mergeName(r, l, target{"serviceAccountName", "/spec/serviceAccountName", false}, &spec.ServiceAccountName, l.ServiceAccountName, isDefault, exists) {
		return
	}
	// Kubernetes acted on the old account before we were called. Undo that, as if the user had named the new one.
	old := r.Cluster.ServiceAccount(r.namespace.Name, oldName)
	if len(spec.ImagePullSecrets) == 0 || old != nil && slices.Equal(spec.ImagePullSecrets, old.ImagePullSecrets) {
		drop(&r.patch, pullSecrets.path, &spec.ImagePullSecrets, func(*corev1.LocalObjectReference) bool { return true })
		for _, secret := range account.ImagePullSecrets {
			push(&r.patch, pullSecrets.path, &spec.ImagePullSecrets, secret)
		}
	}
	if automount := account.AutomountServiceAccountToken; spec.AutomountServiceAccountToken == nil && automount != nil && !*automount {
		r.dropToken()
	}
}

func hasCloudIdentity(account *corev1.ServiceAccount) bool {
	return account != nil && slices.ContainsFunc(CloudIdentityAnnotations, func(key string) bool { return account.Annotations[key] != "" })
}

func (r *run) dropToken() {
	spec := &r.pod.Spec
	isToken := func(name string) bool { return strings.HasPrefix(name, "kube-api-access-") }
	unmount := func(path string, containers []corev1.Container) {
		for i := range containers {
			drop(&r.patch, path+strconv.Itoa(i)+"/volumeMounts", &containers[i].VolumeMounts, func(m *corev1.VolumeMount) bool { return isToken(m.Name) })
		}
	}
	unmount("/spec/initContainers/", spec.InitContainers)
	unmount("/spec/containers/", spec.Containers)
	drop(&r.patch, volumesPath, &spec.Volumes, func(v *corev1.Volume) bool { return isToken(v.Name) })
}
