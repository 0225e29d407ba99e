# Lets a bare spark-submit run in namespaces whose Pod Security level is restricted.
apiVersion: sparkwarden.dev/v1alpha1
kind: ClusterSparkPolicy
metadata:
  name: restricted
spec:
  namespaceSelector:
    matchLabels:
      pod-security.kubernetes.io/enforce: restricted
  pods:
    podSecurityContext:
      runAsNonRoot: true
      # The official image names its user, and runAsNonRoot needs a number. On OpenShift, leave this out.
      runAsUser: 185
      seccompProfile:
        type: RuntimeDefault
    securityContext:
      allowPrivilegeEscalation: false
      capabilities:
        drop: [ALL]
