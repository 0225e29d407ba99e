groups:
  - name: spark-apps
    rules:
      - alert: SparkAppFailureRateHigh
        # Somebody wanted a killed app to stop. The least of five keeps one failure in a quiet hour from alerting.
        expr: |
          (sum by (namespace) (increase(spark_apps_failed_total{reason!="killed"}[1h])) >= 5)
          /
          (
            sum by (namespace) (increase(spark_apps_failed_total{reason!="killed"}[1h]))
            + sum by (namespace) (increase(spark_apps_succeeded_total[1h]))
          ) > 0.25
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the Spark apps in {{ $labels.namespace }} failed in the last hour."
          description: "Run `kubectl sparkwarden apps -n {{ $labels.namespace }}` for the reasons."
      - alert: SparkDriverStuck
        # A busy namespace always has a driver that is starting, so that counts only while none starts.
        expr: |
          sum by (namespace, reason) (spark_apps_pending{reason!="starting"}) > 0
          or
          (
            sum by (namespace, reason) (spark_apps_pending{reason="starting"}) > 0
            unless on (namespace) sum by (namespace) (increase(spark_apps_start_latency_seconds_count[5m])) > 0
          )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Spark drivers in {{ $labels.namespace }} have been pending for 15 minutes: {{ $labels.reason }}."
          description: "Find them with `kubectl sparkwarden apps -n {{ $labels.namespace }}`, then run `explain` on one."
      - alert: SparkAppWithoutExecutors
        expr: sum by (namespace) (spark_apps_without_executors) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "For 30 minutes, {{ $labels.namespace }} has had a running Spark app with no executor."
          description: "Its executors are refused or cannot start, or it is idle. Run `kubectl sparkwarden explain` on its driver."
  - name: sparkwarden
    rules:
      - alert: SparkwardenRefusingPods
        expr: sum by (role, result) (increase(sparkwarden_admissions_total{result=~"refused|error"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "The webhook turned down Spark {{ $labels.role }} pods in the last 10 minutes: {{ $labels.result }}."
          description: "Run `kubectl get events -A --field-selector reason=PodRefused`, and read the webhook's log."
      - alert: SparkwardenWebhookDown
        expr: absent(up{job="sparkwarden-webhook"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No sparkwarden webhook is up, so Spark pods are refused, or miss their policy."
          description: "Run `kubectl sparkwarden doctor`."
      - alert: SparkwardenCertificateExpiring
        expr: min(sparkwarden_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: "The sparkwarden webhook's certificate expires within a week and has not been renewed."
          description: "Run `kubectl sparkwarden doctor`."
      - alert: SparkwardenExporterDown
        expr: absent(up{job="sparkwarden-exporter"} == 1) or max by (instance) (up{job="sparkwarden-exporter"}) == 0
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "A sparkwarden exporter is down. Apps that come and go meanwhile may never be counted."
          description: "Run `kubectl sparkwarden doctor`."
      - alert: SparkwardenCheckpointStale
        expr: max by (instance) (sparkwarden_exporter_checkpoint_age_seconds) > 60
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The Spark counts of {{ $labels.instance }} stand still: it cannot watch pods or write its checkpoint."
          description: "The exporter's log names the cause."
      - alert: SparkwardenCountsOverflow
        expr: |
          max by (instance) (increase(sparkwarden_exporter_overflowed_apps_total[1h])) > 0
          or
          max by (instance) (increase(spark_apps_submitted_total{namespace="_overflow"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is past its limit of open apps or of label sets."
          description: "Drop a label with many values from --metrics-labels, or split the namespaces with --shard."
