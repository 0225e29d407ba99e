apiVersion: v1
kind: Namespace
metadata:
  name: sparkwarden
  labels:
    pod-security.kubernetes.io/enforce: restricted
