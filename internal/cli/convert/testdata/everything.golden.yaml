---
apiVersion: v1
data:
  a: b
kind: ConfigMap
metadata:
  name: settings
---
apiVersion: sparkwarden.dev/v1alpha1
kind: SparkPolicy
metadata:
  labels:
    kueue.x-k8s.io/queue-name: batch
    team: data
  name: etl.daily-cronjob
  namespace: data
spec:
  executor:
    env:
    - name: NODE
      valueFrom:
        fieldRef:
          fieldPath: spec.nodeName
    nodeSelector:
      capacity: spot
    resources:
      limits:
        nvidia.com/gpu: "1"
    sidecars:
    - image: example.com/ship
      name: ship
      resources: {}
      volumeMounts:
      - mountPath: /logs
        name: logs
    tolerations:
    - key: spot
      operator: Exists
    volumeMounts:
    - mountPath: /output
      name: output
    - mountPath: /etc/spark/conf
      name: configmap-1
    - mountPath: /etc/hadoop/conf
      name: configmap-2
    volumes:
    - emptyDir: {}
      name: logs
    - name: output
      persistentVolumeClaim:
        claimName: output
    - configMap:
        name: spark-conf
      name: configmap-1
    - configMap:
        name: hadoop-conf
      name: configmap-2
  mode: Enforce
  monitoring:
    exposeDriverMetrics: true
    exposeExecutorMetrics: false
    prometheus:
      configuration: 'rules: [{pattern: .*}]'
      jmxExporterJar: /prometheus/agent.jar
      port: 9404
      portName: jmx
  podSelector:
    matchLabels:
      sparkwarden.dev/cronjob: etl.daily
  priority: -1000000
---
apiVersion: batch/v1
kind: CronJob
metadata:
  annotations:
    owner: data
  labels:
    kueue.x-k8s.io/queue-name: batch
    team: data
  name: etl.daily
  namespace: data
spec:
  concurrencyPolicy: Replace
  failedJobsHistoryLimit: 5
  jobTemplate:
    metadata:
      labels:
        kueue.x-k8s.io/queue-name: batch
        team: data
    spec:
      backoffLimit: 3
      podReplacementPolicy: Failed
      template:
        metadata:
          annotations:
            note: two words
          labels:
            from-conf: "yes"
            spark-app-name: etl-daily
            spark-role: driver
            spark-version: 3.5.5
            sparkwarden.dev/cronjob: etl.daily
            team: data
            tier: driver
        spec:
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - topologyKey: kubernetes.io/hostname
          containers:
          - args:
            - driver
            - --master
            - k8s://https://kubernetes.default.svc
            - --name
            - etl.daily
            - --proxy-user
            - etl
            - --jars
            - a.jar,b.jar
            - --files
            - c.txt
            - --py-files
            - d.zip
            - --archives
            - e.tgz#env
            - --packages
            - g:a:1
            - --exclude-packages
            - g:b
            - --repositories
            - https://example.com/maven
            - --conf
            - spark.driver.cores=2
            - --conf
            - spark.driver.extraJavaOptions=-Dfile.encoding=UTF-8 -XX:+UseG1GC
            - --conf
            - spark.driver.memory=2g
            - --conf
            - spark.dynamicAllocation.enabled=true
            - --conf
            - spark.dynamicAllocation.initialExecutors=2
            - --conf
            - spark.dynamicAllocation.maxExecutors=9
            - --conf
            - spark.dynamicAllocation.minExecutors=0
            - --conf
            - spark.dynamicAllocation.shuffleTracking.enabled=true
            - --conf
            - spark.dynamicAllocation.shuffleTracking.timeout=60000
            - --conf
            - spark.eventLog.dir=
            - --conf
            - spark.executor.cores=4
            - --conf
            - spark.executor.extraJavaOptions=-XX:+UseG1GC
            - --conf
            - spark.executor.memory=8g
            - --conf
            - spark.executor.memoryOverhead=2g
            - --conf
            - spark.executorEnv.HADOOP_CONF_DIR=/etc/hadoop/conf
            - --conf
            - spark.executorEnv.HADOOP_TOKEN_FILE_LOCATION=/mnt/secrets/hadoop.token
            - --conf
            - spark.executorEnv.OLD_STYLE=2
            - --conf
            - spark.hadoop.fs.s3a.path.style.access=true
            - --conf
            - spark.kubernetes.authenticate.driver.serviceAccountName=spark
            - --conf
            - spark.kubernetes.authenticate.executor.serviceAccountName=executor
            - --conf
            - spark.kubernetes.container.image=example.com/spark:3.5.5
            - --conf
            - spark.kubernetes.container.image.pullPolicy=Always
            - --conf
            - spark.kubernetes.container.image.pullSecrets=one,two
            - --conf
            - spark.kubernetes.driver.master=https://api.example.com
            - --conf
            - spark.kubernetes.driver.ownPersistentVolumeClaim=true
            - --conf
            - spark.kubernetes.executor.annotation.note=executor
            - --conf
            - spark.kubernetes.executor.container.image=example.com/spark-gpu:3.5.5
            - --conf
            - spark.kubernetes.executor.deleteOnTermination=false
            - --conf
            - spark.kubernetes.executor.label.id={{EXECUTOR_ID}}
            - --conf
            - spark.kubernetes.executor.label.sparkwarden.dev/cronjob=etl.daily
            - --conf
            - spark.kubernetes.executor.label.team=data
            - --conf
            - spark.kubernetes.executor.limit.cores=4
            - --conf
            - spark.kubernetes.executor.request.cores=3500m
            - --conf
            - spark.kubernetes.executor.secretKeyRef.PASSWORD=db:password
            - --conf
            - spark.kubernetes.executor.secrets.token=/mnt/secrets
            - --conf
            - spark.kubernetes.executor.volumes.hostPath.spark-local-dir-fast.mount.path=/fast
            - --conf
            - spark.kubernetes.executor.volumes.hostPath.spark-local-dir-fast.options.path=/mnt/nvme
            - --conf
            - spark.kubernetes.executor.volumes.hostPath.spark-local-dir-fast.options.type=Directory
            - --conf
            - spark.kubernetes.memoryOverheadFactor=0.4
            - --conf
            - spark.kubernetes.node.selector.pool=spark
            - --conf
            - spark.kubernetes.resource.type=python
            - --conf
            - spark.kubernetes.submitInDriver=true
            - --conf
            - spark.metrics.conf=/etc/spark/conf/metrics.properties
            - --conf
            - spark.metrics.namespace=data.etl.daily
            - --conf
            - spark.sql.shuffle.partitions=64
            - s3a://code/etl.py
            - --day
            - $$(DAY)
            - a b
            env:
            - name: SPARK_DRIVER_BIND_ADDRESS
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            - name: GOOGLE_APPLICATION_CREDENTIALS
              value: /mnt/secrets/key.json
            - name: HADOOP_CONF_DIR
              value: /etc/hadoop/conf
            - name: OLD_STYLE
              value: "1"
            - name: SPARK_CONF_DIR
              value: /etc/spark/conf
            - name: SPARK_LOCAL_DIRS
              value: /var/data/spark-local
            - name: PASSWORD
              valueFrom:
                secretKeyRef:
                  key: password
                  name: db
            - name: DAY
              value: monday
            envFrom:
            - configMapRef:
                name: settings
            image: example.com/spark:3.5.5
            imagePullPolicy: Always
            lifecycle:
              preStop:
                exec:
                  command:
                  - sync
            name: spark-kubernetes-driver
            ports:
            - containerPort: 5005
              name: debug
              protocol: TCP
            resources:
              limits:
                cpu: "3"
                memory: 4Gi
              requests:
                cpu: "2"
                memory: 2867Mi
            securityContext:
              runAsUser: 185
            volumeMounts:
            - mountPath: /output
              name: output
            - mountPath: /etc/settings
              name: configmap-1
            - mountPath: /etc/spark/conf
              name: configmap-2
            - mountPath: /etc/hadoop/conf
              name: configmap-3
            - mountPath: /mnt/secrets
              name: secret-1
            - mountPath: /var/data/spark-local
              name: spark-local-dir-1
          dnsConfig:
            options:
            - name: ndots
              value: "2"
          dnsPolicy: ClusterFirstWithHostNet
          hostAliases:
          - hostnames:
            - db
            ip: 192.0.2.1
          hostNetwork: true
          imagePullSecrets:
          - name: one
          - name: two
          initContainers:
          - image: example.com/wait
            name: wait
            resources: {}
          - image: example.com/ship
            name: ship
            resources: {}
            restartPolicy: Always
            volumeMounts:
            - mountPath: /logs
              name: logs
          nodeSelector:
            capacity: on-demand
            disk: ssd
            pool: spark
          priorityClassName: high
          restartPolicy: Never
          schedulerName: yunikorn
          securityContext:
            fsGroup: 185
          serviceAccountName: spark
          shareProcessNamespace: true
          terminationGracePeriodSeconds: 60
          volumes:
          - emptyDir: {}
            name: logs
          - name: output
            persistentVolumeClaim:
              claimName: output
          - configMap:
              name: settings
            name: configmap-1
          - configMap:
              name: spark-conf
            name: configmap-2
          - configMap:
              name: hadoop-conf
            name: configmap-3
          - name: secret-1
            secret:
              secretName: gcp.key
          - emptyDir: {}
            name: spark-local-dir-1
      ttlSecondsAfterFinished: 600
  schedule: 30 2 * * *
  successfulJobsHistoryLimit: 0
  suspend: true
  timeZone: Europe/Berlin
