# Generated from deploy/chart by `make generate`.
# A self-signed serving certificate would be its own CA: on renewal the API server would trust only
# the new one, while pods keep the old file for up to a minute. This CA keeps its key, so both verify.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: "sparkwarden-ca"
  namespace: "sparkwarden"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: sparkwarden
spec:
  isCA: true
  commonName: sparkwarden CA
  secretName: sparkwarden-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: sparkwarden-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: "sparkwarden-webhook"
  namespace: "sparkwarden"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: sparkwarden
spec:
  secretName: sparkwarden-webhook-cert
  dnsNames: [sparkwarden-webhook.sparkwarden.svc]
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {"kind":"Issuer","name":"sparkwarden-ca"}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: "sparkwarden-self-signed"
  namespace: "sparkwarden"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: sparkwarden
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: "sparkwarden-ca"
  namespace: "sparkwarden"
  labels:
    app.kubernetes.io/component: webhook
    app.kubernetes.io/name: sparkwarden
spec:
  ca: {secretName: sparkwarden-ca}
