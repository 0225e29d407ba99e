{{- if .Values.exporter.enabled }}
{{- $cluster := dict "name" "sparkwarden-exporter" "component" "exporter" }}
{{- $local := mustMerge (dict "namespace" .Release.Namespace) $cluster }}
apiVersion: v1
kind: ServiceAccount
{{ include "sparkwarden.metadata" $local }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "sparkwarden.metadata" $cluster }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
{{ include "sparkwarden.binding" (set (deepCopy $local) "kind" "ClusterRole") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "sparkwarden.metadata" $local }}
rules:
  # The exporter creates its checkpoint itself, so that an uninstall leaves the counts.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames:
      {{- range $shard, $_ := include "sparkwarden.shards" . | fromJson }}
      - {{ list "sparkwarden-checkpoint" $shard | compact | join "-" }}
      {{- end }}
    verbs: [get, update]
---
{{ include "sparkwarden.binding" (set (deepCopy $local) "kind" "Role") }}
{{- end }}
