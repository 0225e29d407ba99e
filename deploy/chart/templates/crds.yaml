{{- /* Templates, since Helm never upgrades a crds/ folder. Deleting a CRD would delete every policy, so they are kept. */}}
{{- if .Values.crds.enabled }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{- $_ := set $crd.metadata "labels" (include "sparkwarden.selector" "crds" | fromYaml) }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
