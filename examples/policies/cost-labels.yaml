# Copies each namespace's team and cost centre to its Spark pods. Give the exporter
# --metrics-labels=team,cost-center to count by them. A driver that claims another value is refused.
apiVersion: sparkwarden.dev/v1alpha1
kind: ClusterSparkPolicy
metadata:
  name: cost-labels
spec:
  mode: Enforce
  namespaceSelector:
    matchExpressions:
      - {key: cost-center, operator: Exists}
  pods:
    labelsFromNamespace: [team, cost-center]
