{{- /* lookup finds nothing without a cluster, so `helm template` never renders a Namespace. */}}
{{- $live := and .Values.jobNamespaces (lookup "v1" "Namespace" "" "kube-system") }}
{{- range $namespace := .Values.jobNamespaces }}
{{- if has $namespace (concat (list "kube-system" $.Release.Namespace) $.Values.webhook.excludeNamespaces) }}
{{- fail (printf "jobNamespaces has %q, where the webhook reviews no pod (kube-system, the release's own namespace and webhook.excludeNamespaces): install into a namespace of its own, such as --namespace sparkwarden, and run jobs in others" $namespace) }}
{{- end }}
{{- if and $live (not (lookup "v1" "Namespace" "" $namespace)) }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $namespace | quote }}
  annotations: {helm.sh/resource-policy: keep}
{{- end }}
{{- /*
Running drivers need their account through an uninstall, yet a namespace that leaves the list must lose it.
The capital K gives both: Helm ignores case on uninstall, and does not when an upgrade prunes.
*/}}
{{- $kept := "\n  annotations: {helm.sh/resource-policy: Keep}" }}
{{- $role := include "sparkwarden.metadata" (dict "name" "sparkwarden-driver" "component" "jobs" "namespace" $namespace) }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "sparkwarden.metadata" (dict "name" "spark" "component" "jobs" "namespace" $namespace) }}{{ $kept }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ $role }}{{ $kept }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete, deletecollection]
  - apiGroups: [""]
    resources: [configmaps, services, persistentvolumeclaims]
    verbs: [get, list, create, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ $role }}{{ $kept }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: sparkwarden-driver}
subjects:
  - {kind: ServiceAccount, name: spark, namespace: {{ $namespace | quote }}}
{{- end }}
