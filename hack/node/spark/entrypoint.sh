#!/bin/bash
# Keeps the contract of the official Spark image's entrypoint, which the pyspark packages lack.
set -e

case $1 in
driver | driver-py)
  exec tini -s -- "$SPARK_HOME/bin/spark-submit" --deploy-mode client --conf "spark.driver.bindAddress=$SPARK_DRIVER_BIND_ADDRESS" "${@:2}"
  ;;
executor)
  # Line by line, as the older official images do. It is the less forgiving way.
  mapfile -t options < <(env | grep SPARK_JAVA_OPT_ | sort -t_ -k4 -n | cut -d= -f2-)
  backend=(org.apache.spark.executor.CoarseGrainedExecutorBackend)
  if [[ -n $SPARK_EXECUTOR_POD_NAME ]]; then
    backend=(org.apache.spark.scheduler.cluster.k8s.KubernetesExecutorBackend
      --resourceProfileId "$SPARK_RESOURCE_PROFILE_ID" --podName "$SPARK_EXECUTOR_POD_NAME")
  fi
  exec tini -s -- java "${options[@]}" "-Xms$SPARK_EXECUTOR_MEMORY" "-Xmx$SPARK_EXECUTOR_MEMORY" \
    -cp "$SPARK_CONF_DIR:$SPARK_HOME/jars/*:$PWD" "${backend[@]}" \
    --driver-url "$SPARK_DRIVER_URL" --executor-id "$SPARK_EXECUTOR_ID" --cores "$SPARK_EXECUTOR_CORES" \
    --app-id "$SPARK_APPLICATION_ID" --hostname "$SPARK_EXECUTOR_POD_IP"
  ;;
*)
  exec "$@"
  ;;
esac
