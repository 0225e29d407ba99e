package policy

import "github.com/sparkwarden/sparkwarden/pkg/spark"

// AgentDir is where pods get the agent's files.
const AgentDir = "/opt/sparkwarden"

func reservedLabel(key string) bool {
	return spark.Matches(key, spark.RoleLabel, spark.AppIDLabel, spark.AppNameLabel, spark.VersionLabel, "spark-exec-*",
		"controller-uid", "job-name", "batch.kubernetes.io/*", "controller-revision-hash", "pod-template-hash", "statefulset.kubernetes.io/*")
}

func reservedAnnotation(key string) bool {
	return spark.Matches(key, "sparkwarden.dev/*", spark.DefaultContainerAnnotation, "kubernetes.io/config.mirror",
		"container.apparmor.security.beta.kubernetes.io/*",
		"seccomp.security.alpha.kubernetes.io/*", "container.seccomp.security.alpha.kubernetes.io/*")
}

// reservedName covers volumes and containers.
func reservedName(name string) bool {
	return spark.Matches(name, "sparkwarden-*", "spark-kubernetes-*", "spark-conf-volume*", spark.LocalDirPrefix+"*", "kube-api-access-*")
}

func reservedVariable(name string) bool {
	return spark.Matches(name, "SPARKWARDEN_*", "SPARK_JAVA_OPT_*", "SPARK_SUBMIT_OPTS", "SPARK_CONF_DIR", spark.LocalDirsVariable,
		"SPARK_APPLICATION_ID", "SPARK_RESOURCE_PROFILE_ID", "SPARK_DRIVER_BIND_ADDRESS", "SPARK_DRIVER_URL", "SPARK_DRIVER_POD_IP",
		"SPARK_EXECUTOR_ID", "SPARK_EXECUTOR_CORES", "SPARK_EXECUTOR_MEMORY", "SPARK_EXECUTOR_POD_IP", "SPARK_EXECUTOR_POD_NAME")
}

// reservedPath returns the directory that a mount would lie in or hide.
func reservedPath(path string) string {
	for _, dir := range []string{"/opt/spark/conf", "/opt/spark/pod-template", "/opt/hadoop/conf", "/mnt/secrets", AgentDir} {
		if path == dir || Under(path, dir) {
			return dir
		}
	}
	for _, dir := range []string{"/opt/spark/jars", "/opt/spark/bin"} {
		if path == dir || Under(dir, path) {
			return dir
		}
	}
	return ""
}
