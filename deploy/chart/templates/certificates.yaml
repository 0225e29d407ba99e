{{- if and .Values.webhook.enabled .Values.webhook.certManager.enabled }}
{{- $base := dict "component" "webhook" "namespace" .Release.Namespace }}
{{- $issuer := .Values.webhook.certManager.issuerRef }}
{{- if not $issuer }}
{{- $issuer = dict "kind" "Issuer" "name" "sparkwarden-ca" }}
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "sparkwarden.metadata" (set $base "name" "sparkwarden-self-signed") }}
spec:
  selfSigned: {}
---
# A self-signed serving certificate would be its own CA: on renewal the API server would trust only
# the new one, while pods keep the old file for up to a minute. This CA keeps its key, so both verify.
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "sparkwarden.metadata" (set $base "name" "sparkwarden-ca") }}
spec:
  isCA: true
  commonName: sparkwarden CA
  secretName: sparkwarden-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: sparkwarden-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "sparkwarden.metadata" (set $base "name" "sparkwarden-ca") }}
spec:
  ca: {secretName: sparkwarden-ca}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "sparkwarden.metadata" (set $base "name" "sparkwarden-webhook") }}
spec:
  secretName: sparkwarden-webhook-cert
  dnsNames: [sparkwarden-webhook.{{ .Release.Namespace }}.svc]
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {{ toJson $issuer }}
{{- end }}
