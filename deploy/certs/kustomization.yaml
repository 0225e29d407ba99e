# The webhook, with a certificate from cert-manager. Apply ../crds first, and this in place of ../webhook.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../webhook, certificates.yaml]
patches:
  - path: webhook-patch.yaml
