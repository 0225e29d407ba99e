# A Spark job that is declared in YAML and retried twice. The driver runs in the Job's own pod.
# Apply it in one of the chart's jobNamespaces, whose policy gives it an account and its client-mode wiring.
apiVersion: batch/v1
kind: Job
metadata:
  name: pi
spec:
  backoffLimit: 2
  podReplacementPolicy: Failed
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels:
        spark-role: driver # all that sparkwarden needs
    spec:
      restartPolicy: Never
      containers:
        - name: driver
          image: apache/spark:4.1.2
          args:
            - /opt/spark/bin/spark-submit
            - --master=k8s://https://kubernetes.default.svc
            - --name=pi
            - --class=org.apache.spark.examples.SparkPi
            - --conf=spark.kubernetes.container.image=apache/spark:4.1.2
            - --conf=spark.kubernetes.executor.request.cores=250m
            - --conf=spark.executor.instances=1
            - local:///opt/spark/examples/jars/spark-examples.jar
            - "100"
          # Spark's default heap of 1 GiB, plus its overhead of 384 MiB.
          resources:
            requests: {cpu: 250m, memory: 1408Mi}
            limits: {memory: 1408Mi}
