# A Spark job that runs every night, and never twice at once. Apply it in one of the chart's jobNamespaces.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly-pi
spec:
  schedule: "30 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        metadata:
          labels:
            spark-role: driver
        spec:
          restartPolicy: Never
          containers:
            - name: driver
              image: apache/spark:4.1.2
              args:
                - /opt/spark/bin/spark-submit
                - --master=k8s://https://kubernetes.default.svc
                - --name=nightly-pi
                - --class=org.apache.spark.examples.SparkPi
                - --conf=spark.kubernetes.container.image=apache/spark:4.1.2
                - --conf=spark.kubernetes.executor.request.cores=250m
                - --conf=spark.executor.instances=1
                - local:///opt/spark/examples/jars/spark-examples.jar
                - "100"
              resources:
                requests: {cpu: 250m, memory: 1408Mi}
                limits: {memory: 1408Mi}
