package mutate

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/sparkwarden/sparkwarden/pkg/conflict"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

const tokenPath = "/var/run/secrets/kubernetes.io/serviceaccount"

// CloudIdentityAnnotations bind an account to an identity at AWS, Google or Azure.
var CloudIdentityAnnotations = []string{"eks.amazonaws.com/role-arn", "iam.gke.io/gcp-service-account", "azure.workload.identity/client-id"}

func serviceAccount(p *pod, s section) []*setting {
	if s.ServiceAccountName == "" {
		return nil
	}
	lookUp := func(name string) *corev1.ServiceAccount { return p.Cluster.ServiceAccount(p.namespace.Name, name) }
	var account *corev1.ServiceAccount
	return mergeValue(s, "serviceAccountName", &p.Spec.ServiceAccountName, s.ServiceAccountName, valueRule[string]{
		isDefault: func(have string) bool { return have == "default" && !hasCloudIdentity(lookUp(have)) },
		check: func() *conflict.Conflict {
			if account = lookUp(s.ServiceAccountName); account == nil {
				return missing("namespace " + p.namespace.Name + " has no such ServiceAccount")
			}
			return nil
		},
		after: func(old string) { switchAccount(p, lookUp(cmp.Or(old, "default")), account) },
	})
}

func missing(cause string) *conflict.Conflict {
	return conflict.New(cause, "create it, or correct the policy")
}

func hasCloudIdentity(account *corev1.ServiceAccount) bool {
	return account != nil && slices.ContainsFunc(CloudIdentityAnnotations, func(key string) bool { return account.Annotations[key] != "" })
}

// switchAccount undoes what Kubernetes did for the old account before we were called, as if the user had named the new one.
func switchAccount(p *pod, old, account *corev1.ServiceAccount) {
	if len(p.Spec.ImagePullSecrets) == 0 || old != nil && slices.Equal(p.Spec.ImagePullSecrets, old.ImagePullSecrets) {
		p.Spec.ImagePullSecrets = slices.Clone(account.ImagePullSecrets)
	}
	if p.Spec.AutomountServiceAccountToken != nil || ptr.Deref(account.AutomountServiceAccountToken, true) {
		return
	}
	isToken := func(name string) bool { return strings.HasPrefix(name, "kube-api-access-") }
	for c := range spark.Containers(&p.Spec) {
		c.VolumeMounts = slices.DeleteFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return isToken(m.Name) })
	}
	p.Spec.Volumes = slices.DeleteFunc(p.Spec.Volumes, func(v corev1.Volume) bool { return isToken(v.Name) })
}
