package policy

import (
	"slices"
	"strings"

	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// AgentDir is where pods get the agent's files.
const AgentDir = "/opt/sparkwarden"

// matches reports whether a name is in a list, where an entry that ends in * is a prefix.
func matches(name string, list ...string) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		prefix, open := strings.CutSuffix(entry, "*")
		return name == entry || open && strings.HasPrefix(name, prefix)
	})
}

func reservedLabel(key string) bool {
	return matches(key, spark.RoleLabel, spark.AppIDLabel, spark.AppNameLabel, spark.VersionLabel, "spark-exec-*",
		"controller-uid", "job-name", "batch.kubernetes.io/*", "controller-revision-hash", "pod-template-hash", "statefulset.kubernetes.io/*")
}

func reservedAnnotation(key string) bool {
	return matches(key, "sparkwarden.dev/*", spark.DefaultContainerAnnotation, "kubernetes.io/config.mirror",
		"container.apparmor.security.beta.kubernetes.io/*",
		"seccomp.security.alpha.kubernetes.io/*", "container.seccomp.security.alpha.kubernetes.io/*")
}

// reservedName covers volumes and containers.
func reservedName(name string) bool {
	return matches(name, "sparkwarden-*", "spark-kubernetes-*", "spark-conf-volume*", "spark-local-dir-*", "kube-api-access-*")
}

func reservedVariable(name string) bool {
	return matches(name, "SPARKWARDEN_*", "SPARK_JAVA_OPT_*", "SPARK_SUBMIT_OPTS", "SPARK_CONF_DIR", "SPARK_LOCAL_DIRS",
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

// shapesDriver reports whether spark-submit has used a setting by the time that the driver pod is admitted.
func shapesDriver(key string) bool {
	return matches(key, "spark.master", "spark.submit.deployMode", "spark.app.id", "spark.app.name", "spark.local.dir",
		"spark.driver.memory", "spark.driver.memoryOverhead*", "spark.driver.minMemoryOverhead", "spark.driver.cores", "spark.driver.resource.*",
		"spark.driver.host", "spark.driver.port", "spark.driver.bindAddress", "spark.driver.blockManager.port", "spark.blockManager.port", "spark.ui.port",
		"spark.driver.extraJavaOptions", "spark.driver.defaultJavaOptions",
		"spark.kubernetes.driver.annotation.*", "spark.kubernetes.driver.label.*", "spark.kubernetes.driver.limit.*", "spark.kubernetes.driver.request.*",
		"spark.kubernetes.driver.node.selector.*", "spark.kubernetes.driver.pod*", "spark.kubernetes.driver.secret*", "spark.kubernetes.driver.service.*",
		"spark.kubernetes.driver.volumes.*", "spark.kubernetes.driver.container.*", "spark.kubernetes.driver.scheduler.name", "spark.kubernetes.driver.master",
		"spark.kubernetes.driverEnv.*", "spark.kubernetes.authenticate.driver.*", "spark.kubernetes.authenticate.submission.*", "spark.kubernetes.submission.*",
		"spark.kubernetes.namespace", "spark.kubernetes.container.image*", "spark.kubernetes.node.selector.*", "spark.kubernetes.scheduler.name",
		"spark.kubernetes.memoryOverheadFactor", "spark.kubernetes.local.dirs.tmpfs", "spark.kubernetes.file.upload.path",
		"spark.kubernetes.hadoop.configMapName", "spark.kubernetes.kerberos.*", "spark.kubernetes.executor.podTemplateFile")
}

// readByLauncher reports whether spark-submit takes a setting only from its arguments and properties file,
// where a default cannot go.
func readByLauncher(key string) bool {
	return matches(key, "spark.jars", "spark.jars.*", "spark.files", "spark.archives", "spark.submit.pyFiles",
		"spark.driver.extraClassPath", "spark.driver.extraLibraryPath")
}
