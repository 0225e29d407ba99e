# Applications whose executors need more than Spark's settings can give them.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: rows}
spec:
  type: Java
  sparkVersion: 4.0.0
  image: CUSTOM_IMAGE
  mainClass: Job
  mainApplicationFile: local:///opt/spark/job.jar
  arguments: ["20", "write=/output/$(DAY)"] # Prometheus may need 12 s to find and scrape a pod
  proxyUser: analyst
  sparkConf: {spark.as.text: $(DAY)}
  volumes:
    - {name: output, hostPath: {path: /tmp/data/converted}}
    - {name: spark-local-dir-1, hostPath: {path: /tmp/data/converted/scratch, type: DirectoryOrCreate}}
  monitoring:
    exposeDriverMetrics: true
    exposeExecutorMetrics: true
    prometheus: {jmxExporterJar: /opt/own/agent.jar}
  driver:
    coreRequest: 100m
    memory: 512m
    serviceAccount: spark-sa
    volumeMounts: [{name: output, mountPath: /output}]
    template:
      spec:
        containers: [{name: spark-kubernetes-driver, env: [{name: DAY, value: monday}]}]
  executor:
    coreRequest: 100m
    memory: 512m
    deleteOnTermination: false
    volumeMounts: [{name: output, mountPath: /output}, {name: spark-local-dir-1, mountPath: /scratch}]
    initContainers:
      - name: prepare
        image: local.test/pause:1
        command: [sh, -c, "chmod 777 /scratch && echo prepared >/scratch/prepared"]
        securityContext: {runAsUser: 0}
        volumeMounts: [{name: spark-local-dir-1, mountPath: /scratch}]
    template:
      metadata: {labels: {from: template}}
      spec:
        containers: [{name: spark-kubernetes-executor}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: code}
data:
  main.py: |
    import os
    from pyspark import SparkContext
    with SparkContext() as spark:
        spark.parallelize([1], 1).foreach(lambda _: os.makedirs(os.environ["MARK"]))
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: python}
spec:
  type: Python
  sparkVersion: 3.5.5
  image: local.test/spark:3.5.5
  mainApplicationFile: local:///code/main.py
  volumes: [{name: output, hostPath: {path: /tmp/data/converted}}]
  driver:
    coreRequest: 100m
    memory: 512m
    serviceAccount: spark-sa
    configMaps: [{name: code, path: /code}]
  executor:
    coreRequest: 100m
    memory: 512m
    env: [{name: MARK, value: /output/python/executor-$(SPARK_EXECUTOR_ID)}]
    volumeMounts: [{name: output, mountPath: /output}]
