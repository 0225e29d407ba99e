# Opt-in: the Kubeflow Spark operator's metric names, for dashboards that were written for it.
# Leave these out while that operator is scraped too, or its apps count twice.
groups:
  - name: sparkwarden-kubeflow
    rules:
      - {record: spark_application_count, expr: spark_apps_submitted_total}
      - {record: spark_application_submit_count, expr: spark_apps_submitted_total}
      - {record: spark_application_running_count, expr: spark_apps_running}
      - {record: spark_application_success_count, expr: spark_apps_succeeded_total}
      - {record: spark_application_failure_count, expr: sum without (reason) (spark_apps_failed_total)}
      - {record: spark_executor_running_count, expr: spark_executors_running}
      - {record: spark_executor_success_count, expr: spark_executors_succeeded_total}
      - {record: spark_executor_failure_count, expr: sum without (reason) (spark_executors_failed_total)}
  - name: sparkwarden-kubeflow-1.3
    rules:
      - {record: spark_app_count, expr: spark_apps_submitted_total}
      - {record: spark_app_submit_count, expr: spark_apps_submitted_total}
      - {record: spark_app_running_count, expr: spark_apps_running}
      - {record: spark_app_success_count, expr: spark_apps_succeeded_total}
      - {record: spark_app_failure_count, expr: sum without (reason) (spark_apps_failed_total)}
      - {record: spark_app_executor_running_count, expr: spark_executors_running}
      - {record: spark_app_executor_success_count, expr: spark_executors_succeeded_total}
      - {record: spark_app_executor_failure_count, expr: sum without (reason) (spark_executors_failed_total)}
      - {record: spark_app_start_latency_seconds_bucket, expr: spark_apps_start_latency_seconds_bucket}
      - {record: spark_app_start_latency_seconds_sum, expr: spark_apps_start_latency_seconds_sum}
      - {record: spark_app_start_latency_seconds_count, expr: spark_apps_start_latency_seconds_count}
      - record: spark_app_success_execution_time_microseconds_sum
        expr: 1e6 * sum without (outcome) (spark_apps_duration_seconds_sum{outcome="succeeded"})
      - record: spark_app_success_execution_time_microseconds_count
        expr: sum without (outcome) (spark_apps_duration_seconds_count{outcome="succeeded"})
      - record: spark_app_failure_execution_time_microseconds_sum
        expr: 1e6 * sum without (outcome) (spark_apps_duration_seconds_sum{outcome="failed"})
      - record: spark_app_failure_execution_time_microseconds_count
        expr: sum without (outcome) (spark_apps_duration_seconds_count{outcome="failed"})
