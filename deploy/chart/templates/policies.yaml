{{- /*
Helm resolves every kind before it creates anything, so a policy cannot be an ordinary resource in
the run that brings its CRD. In that run it is a hook with Helm's ownership marks, and the next run adopts it.
*/}}
{{- define "sparkwarden.policy" }}
---
apiVersion: sparkwarden.dev/v1alpha1
kind: ClusterSparkPolicy
{{ include "sparkwarden.metadata" (dict "name" .name "component" "policies" "labels" (dict "sparkwarden.dev/from-chart" "true" "app.kubernetes.io/managed-by" "Helm")) }}
  annotations:
    meta.helm.sh/release-name: {{ .release.Name | quote }}
    meta.helm.sh/release-namespace: {{ .release.Namespace | quote }}
    sparkwarden.dev/values-checksum: {{ toJson .spec | sha256sum | quote }}
    {{- if .hook }}
    helm.sh/hook: {{ .hook }}
    helm.sh/hook-weight: {{ ternary "0" "1" (eq .brief true) | quote }}
    helm.sh/hook-delete-policy: before-hook-creation{{ if .brief }},hook-succeeded{{ end }}
    {{- end }}
    {{- if not .brief }}
    helm.sh/resource-policy: keep
    {{- end }}
spec:
  {{- toYaml .spec | nindent 2 }}
{{- end }}

{{- $policies := dict }}
{{- range $name, $spec := .Values.policies }}
{{- if kindIs "map" $spec }}{{ $_ := set $policies $name $spec }}{{ end }}
{{- end }}
{{- with .Values.jobNamespaces }}
{{- $selector := dict "matchExpressions" (list (dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" .)) }}
{{- /* The low priority lets every other policy name another account. */}}
{{- $_ := set $policies "job-namespaces" (dict "priority" -1000 "namespaceSelector" $selector "driver" (dict "serviceAccountName" "spark")) }}
{{- end }}

{{- $known := .Capabilities.APIVersions.Has "sparkwarden.dev/v1alpha1/ClusterSparkPolicy" }}
{{- $stored := dict }}
{{- if and $known .Values.policyHooks }}
{{- range (lookup "sparkwarden.dev/v1alpha1" "ClusterSparkPolicy" "" "").items }}
{{- $marks := .metadata.annotations | default dict }}
{{- if and (hasKey (.metadata.labels | default dict) "sparkwarden.dev/from-chart") (eq (get $marks "meta.helm.sh/release-name") $.Release.Name) }}
{{- $_ := set $stored .metadata.name $marks }}
{{- end }}
{{- end }}
{{- end }}

{{- /*
The API server takes about a second to serve a new CRD, and only --wait makes Helm wait for that.
These hooks pass the time otherwise. Unlike a Job they need no node and no image, and they slow down with the server.
*/}}
{{- if and $policies .Values.policyHooks (not $known) (lookup "v1" "Namespace" "" "kube-system") }}
{{- range until 16 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: sparkwarden-await-crds-{{ . }}
  namespace: {{ $.Release.Namespace | quote }}
  annotations:
    helm.sh/hook: post-install,post-upgrade
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- end }}

{{- range $name, $spec := $policies }}
{{- $policy := dict "release" $.Release "name" $name "spec" $spec "brief" false }}
{{- if and $.Values.policyHooks (not $known) }}
{{- include "sparkwarden.policy" (set $policy "hook" "post-install,post-upgrade") }}
{{- else }}
{{- include "sparkwarden.policy" $policy }}
{{- /* Helm 3 adopts a custom resource without changing it. So replace it first, behind a copy that covers the gap. */}}
{{- $marks := get $stored $name }}
{{- if and $marks (hasPrefix "v3." $.Capabilities.HelmVersion.Version) (ne (get $marks "sparkwarden.dev/values-checksum") (toJson $spec | sha256sum)) }}
{{- $hook := $.Release.IsInstall | ternary "post-install" "pre-upgrade" }}
{{- include "sparkwarden.policy" (dict "release" $.Release "name" (print $name "-next") "spec" $spec "hook" $hook "brief" true) }}
{{- include "sparkwarden.policy" (set $policy "hook" $hook) }}
{{- end }}
{{- end }}
{{- end }}

{{- /* What an uninstall keeps, an upgrade does not prune. A brief hook of the same name deletes a policy that left the values. */}}
{{- range $name, $_ := $stored }}
{{- if not (hasKey $policies $name) }}
{{- include "sparkwarden.policy" (dict "release" $.Release "name" $name "spec" (dict "podSelector" (dict "matchLabels" (dict "spark-role" "none"))) "hook" "post-upgrade" "brief" true) }}
{{- end }}
{{- end }}
