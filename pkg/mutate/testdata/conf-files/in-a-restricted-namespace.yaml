kind: ClusterSparkPolicy
metadata: {name: a}
spec:
  mode: Enforce
  confFiles: {hive-site.xml: <configuration/>}
---
kind: Namespace
metadata:
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
kind: Pod
metadata: {name: 2.4.5-executor}
