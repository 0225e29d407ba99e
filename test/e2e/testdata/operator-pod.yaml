# What the Kubeflow operator adds to the pods of an application with monitoring, as a pod template.
apiVersion: v1
kind: Pod
metadata:
  labels:
    sparkoperator.k8s.io/app-name: report
    sparkoperator.k8s.io/launched-by-spark-operator: "true"
    sparkoperator.k8s.io/mutated-by-spark-operator: "true"
  annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8090", prometheus.io/path: /metrics}
spec:
  containers:
    - name: spark
      ports: [{name: jmx-exporter, containerPort: 8090, protocol: TCP}]
      volumeMounts: [{name: report-prom-conf-vol, mountPath: /etc/metrics/conf, readOnly: true}]
  volumes: [{name: report-prom-conf-vol, configMap: {name: report-prom-conf}}]
