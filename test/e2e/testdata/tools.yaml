# What the suite itself runs in the cluster.
apiVersion: v1
kind: ServiceAccount
metadata: {name: submitter}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: sparkwarden-e2e-submitter}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: ServiceAccount, name: submitter, namespace: sparkwarden-e2e}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: prometheus}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: sparkwarden-e2e-prometheus}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: prometheus, namespace: sparkwarden-e2e}]
---
apiVersion: v1
kind: Pod
metadata: {name: prometheus}
spec:
  serviceAccountName: prometheus
  containers:
    - name: prometheus
      image: local.test/prometheus:1
      args: [--config.file=/config/prometheus.yaml, --storage.tsdb.path=/tmp/data]
      readinessProbe: {httpGet: {path: /-/ready, port: 9090}, periodSeconds: 2, timeoutSeconds: 10}
      volumeMounts: [{name: config, mountPath: /config}]
  volumes: [{name: config, configMap: {name: prometheus}}]
---
# Empties the folders that jobs use as hostPath volumes, opens them to Spark's user, and lets tests read them.
apiVersion: v1
kind: Pod
metadata: {name: node-files}
spec:
  serviceAccountName: submitter
  automountServiceAccountToken: false
  containers:
    - name: shell
      image: local.test/pause:1
      command: [sh, -ec, "rm -rf /tmp/data/* /tmp/reports/*; chmod 1777 /tmp/data /tmp/reports; exec tini -- sleep inf"]
      securityContext: {runAsUser: 0}
      volumeMounts: [{name: data, mountPath: /tmp/data}, {name: reports, mountPath: /tmp/reports}]
  volumes:
    - {name: data, hostPath: {path: /tmp/data, type: DirectoryOrCreate}}
    - {name: reports, hostPath: {path: /tmp/reports, type: DirectoryOrCreate}}
