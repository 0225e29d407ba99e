# One image serves the webhook, the exporter, and the JMX agent of Spark pods.
image:
  registry: ""
  repository: sparkwarden
  # The chart's appVersion if empty.
  tag: ""
  # sha256:..., which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets. Spark pods pull the image too, so they get the agent only in namespaces that have these.
  pullSecrets: []

agent:
  # initContainer works everywhere. imageVolume lets pods start sooner; `kubectl sparkwarden doctor` says if it would work.
  delivery: initContainer

# Each namespace gets the account `spark`, a driver's rights, and a policy that injects the account.
jobNamespaces: []

# ClusterSparkPolicies, as name: spec.
policies: {}
#  platform:
#    monitoring: {exposeDriverMetrics: true, exposeExecutorMetrics: true}

# After an install or upgrade with --wait, hooks have the webhook check each of `policies`.
policyHooks: true

crds:
  # Helm installs the CRDs, but never upgrades them; see docs/upgrade.md.
  enabled: true

webhook:
  enabled: true
  replicas: 2
  # While the webhook is down, Fail refuses drivers, and executors that need a policy. Ignore lets them run without it.
  failurePolicy: Fail
  timeoutSeconds: 5
  # Never reviewed, besides kube-system and the release's own namespace.
  excludeNamespaces: []
  # How long a stopping replica goes on answering. It must outlast the time that Services take to drop it.
  shutdownDelaySeconds: 10
  # For control planes that cannot reach pod addresses. Each replica then needs a node of its own.
  hostNetwork: false
  ports: {webhook: 9443, metrics: 8080, probes: 8081}
  podDisruptionBudget: true
  certManager:
    # Takes the certificate from cert-manager. Otherwise the webhook issues and renews its own.
    enabled: false
    # An issuer of yours, which must fill in ca.crt. If empty, the chart makes a private CA.
    issuerRef: {}
  resources:
    requests: {cpu: 50m, memory: 96Mi}
    limits: {memory: 256Mi}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # If empty, replicas prefer different nodes and zones.
  topologySpreadConstraints: []
  podLabels: {}
  podAnnotations: {}

exporter:
  enabled: true
  # Pod labels that become labels of every series.
  metricsLabels: []
  # All namespaces if empty.
  namespaces: []
  # One exporter for each entry, as name: [namespaces], in place of the single one.
  shards: {}
  # Keeps each app's last runs in a SparkAppHistory.
  history: true
  ports: {metrics: 10254, probes: 8081}
  extraArgs: []
  resources:
    requests: {cpu: 20m, memory: 64Mi}
    limits: {memory: 256Mi}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  podLabels: {}
  podAnnotations: {}

# The first three need the Prometheus operator's CRDs. Set the labels that your Prometheus or Grafana selects by.
monitoring:
  # Scrapes the exporter and the webhook.
  serviceMonitor: {enabled: false, interval: 30s, labels: {}}
  # Scrapes the JMX agents of drivers and executors, in every namespace.
  podMonitor: {enabled: false, interval: 30s, portName: jmx-exporter, labels: {}}
  # The alerts. kubeflowNames adds recording rules with the Kubeflow operator's metric names.
  prometheusRule: {enabled: false, kubeflowNames: false, labels: {}}
  dashboards:
    enabled: false
    labels: {grafana_dashboard: "1"}
    annotations: {}
  # From 4.2, Spark shuts its executors off with a NetworkPolicy. This one lets Prometheus reach those, and selects no others.
  networkPolicy:
    enabled: false
    # jobNamespaces if empty.
    namespaces: []
    from:
      - namespaceSelector:
          matchLabels: {kubernetes.io/metadata.name: monitoring}
