# The webhook, with a certificate that it issues itself. Apply ../crds first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [webhook.yaml]
configurations: [images.yaml]
