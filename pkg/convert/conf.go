package convert

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// k8s starts the keys of Spark's Kubernetes settings.
const k8s = "spark.kubernetes."

// setting is the value of a Spark setting, and the field that it came from.
type setting struct {
	value string
	from  *field.Path
}

// set leaves the setting alone if the field is empty. So a field wins over sparkConf, and sparkConf over a default.
func (c *converter) set(key, value string, from *field.Path) {
	if value != "" {
		c.conf[key] = setting{value, from}
	}
}

func (c *converter) setDefault(key, value string) {
	if _, given := c.conf[key]; !given {
		c.set(key, value, c.path)
	}
}

func (c *converter) setAll(prefix string, values map[string]string, from *field.Path) {
	for name, value := range values {
		if name == "" || strings.Contains(name, "=") {
			c.refuse(from.Key(name), `spark-submit takes no key that is empty or holds "="`)
		}
		c.conf[prefix+name] = setting{value, from.Key(name)}
	}
}

// text returns an optional field as a setting's value.
func text[T int64 | bool](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

// collectConf gathers the settings that the operator would hand to spark-submit.
func (c *converter) collectConf() {
	app, at := c.app, c.path.Child
	c.conf = map[string]setting{}
	c.set(k8s+"container.image", app.Image, at("image"))
	c.set(k8s+"container.image.pullPolicy", app.ImagePullPolicy, at("imagePullPolicy"))
	c.set(k8s+"container.image.pullSecrets", strings.Join(app.ImagePullSecrets, ","), at("imagePullSecrets"))
	c.set(k8s+"memoryOverheadFactor", app.MemoryOverheadFactor, at("memoryOverheadFactor"))
	c.setAll("", app.SparkConf, at("sparkConf"))
	c.setAll("spark.hadoop.", app.HadoopConf, at("hadoopConf"))
	c.setAll(k8s+"node.selector.", app.NodeSelector, at("nodeSelector"))
	c.set(k8s+"driver.master", app.Driver.KubernetesMaster, at("driver", "kubernetesMaster"))
	c.set("spark.executor.instances", text(app.Executor.Instances), at("executor", "instances"))
	c.set(k8s+"executor.deleteOnTermination", text(app.Executor.DeleteOnTermination), at("executor", "deleteOnTermination"))
	c.set("spark.metrics.conf", app.Monitoring.MetricsPropertiesFile, at("monitoring", "metricsPropertiesFile"))
	c.collectRoleConf(spark.Driver, &app.Driver.podSpec, k8s+"driverEnv.")
	c.collectRoleConf(spark.Executor, &app.Executor.podSpec, "spark.executorEnv.")
	c.collectAllocation()
	c.collectDefaults()
}

func (c *converter) collectRoleConf(role spark.Role, pod *podSpec, envPrefix string) {
	at, own, onK8s := c.path.Child(string(role)).Child, "spark."+string(role)+".", k8s+string(role)+"."
	c.set(own+"cores", text(pod.Cores), at("cores"))
	c.set(own+"memory", pod.Memory, at("memory"))
	c.set(own+"memoryOverhead", pod.MemoryOverhead, at("memoryOverhead"))
	c.set(own+"extraJavaOptions", pod.JavaOptions, at("javaOptions"))
	c.set(onK8s+"container.image", pod.Image, at("image"))
	c.set(onK8s+"request.cores", pod.CoreRequest, at("coreRequest"))
	c.set(onK8s+"limit.cores", pod.CoreLimit, at("coreLimit"))
	c.set(k8s+"authenticate."+string(role)+".serviceAccountName", pod.ServiceAccount, at("serviceAccount"))
	c.setAll(onK8s+"annotation.", pod.Annotations, at("annotations"))
	c.setAll(envPrefix, pod.EnvVars, at("envVars"))
	for name, secret := range pod.EnvSecretKeyRefs {
		c.set(onK8s+"secretKeyRef."+name, secret.Name+":"+secret.Key, at("envSecretKeyRefs").Key(name))
	}
	for i, secret := range pod.Secrets {
		from := at("secrets").Index(i)
		c.conf[onK8s+"secrets."+secret.Name] = setting{secret.Path, from}
		switch secret.SecretType {
		case "GCPServiceAccount":
			c.set(envPrefix+"GOOGLE_APPLICATION_CREDENTIALS", path.Join(secret.Path, "key.json"), from)
		case "HadoopDelegationToken":
			c.set(envPrefix+"HADOOP_TOKEN_FILE_LOCATION", path.Join(secret.Path, "hadoop.token"), from)
		default:
			c.oneOf(from.Child("secretType"), secret.SecretType, "Generic", "GCPServiceAccount", "HadoopDelegationToken")
		}
	}
	c.collectLabels(onK8s+"label.", pod.Labels, at("labels"))
	if cmp.Or(c.conf[onK8s+"container.image"].value, c.conf[k8s+"container.image"].value) == "" {
		c.refuse(at("image"), "is required, unless %s is set", c.path.Child("image"))
	}
}

func (c *converter) collectLabels(prefix string, labels map[string]string, from *field.Path) {
	inherited := maps.Clone(c.meta.Labels)
	// Kueue's labels queue the Job. On its pods they would queue each of them again.
	maps.DeleteFunc(inherited, func(key, _ string) bool { return strings.HasPrefix(key, "kueue.x-k8s.io/") })
	c.setAll(prefix, inherited, field.NewPath("metadata", "labels"))
	c.setAll(prefix, labels, from)
	c.checkLabels(prefix)
	c.set(prefix+c.ownLabel, c.meta.Name, c.path)
}

func (c *converter) collectAllocation() {
	const prefix = "spark.dynamicAllocation."
	allocation, at := c.app.DynamicAllocation, c.path.Child("dynamicAllocation").Child
	if allocation.Enabled {
		c.set(prefix+"enabled", "true", at("enabled"))
		allocation.ShuffleTrackingEnabled = cmp.Or(allocation.ShuffleTrackingEnabled, new(true))
	}
	c.set(prefix+"initialExecutors", text(allocation.InitialExecutors), at("initialExecutors"))
	c.set(prefix+"minExecutors", text(allocation.MinExecutors), at("minExecutors"))
	c.set(prefix+"maxExecutors", text(allocation.MaxExecutors), at("maxExecutors"))
	c.set(prefix+"shuffleTracking.enabled", text(allocation.ShuffleTrackingEnabled), at("shuffleTrackingEnabled"))
	c.set(prefix+"shuffleTracking.timeout", text(allocation.ShuffleTrackingTimeout), at("shuffleTrackingTimeout"))
	if !strings.EqualFold(c.conf[prefix+"enabled"].value, "true") {
		c.setDefault("spark.executor.instances", "1") // Spark's own default is 2.
	}
}

// collectDefaults adds what a driver would have been told in cluster mode.
func (c *converter) collectDefaults() {
	// With this, the driver finds the API server by itself and downloads dependencies to its working directory.
	c.setDefault(k8s+"submitInDriver", "true")
	if language := c.scriptLanguage(); language != "" {
		c.setDefault(k8s+"resource.type", language)
		c.setDefault(k8s+"memoryOverheadFactor", "0.4")
	}
	// Rules written for the operator expect its metrics namespace.
	if prometheus := c.app.Monitoring.Prometheus; prometheus != nil && prometheus.Configuration != "" {
		c.setDefault("spark.metrics.namespace", cmp.Or(c.meta.Namespace, "default")+"."+c.meta.Name)
	}
}

// scriptLanguage is "" for a JVM application. Like Spark, it goes by the main file's name and not by the type.
func (c *converter) scriptLanguage() string {
	return map[string]string{".py": "python", ".R": "r", ".r": "r"}[path.Ext(c.app.MainApplicationFile)]
}

// jars includes the main jar, as in cluster mode: a driver with submitInDriver does not send that to executors by itself.
func (c *converter) jars() []string {
	jars := c.app.Deps.Jars
	if fromConf := c.take("spark.jars").value; fromConf != "" {
		jars = append(jars, fromConf)
	}
	if main := c.app.MainApplicationFile; c.scriptLanguage() == "" && main != "spark-internal" {
		jars = append(jars, main)
	}
	return jars
}

// submitArguments is the command line that follows spark-submit.
func (c *converter) submitArguments() []string {
	app, deps := c.app, c.app.Deps
	args := []string{"--master", "k8s://https://kubernetes.default.svc", "--name", c.meta.Name}
	for _, option := range []struct {
		flag   string
		values []string
	}{
		{"--class", []string{app.MainClass}}, {"--proxy-user", []string{app.ProxyUser}},
		{"--jars", c.jars()}, {"--files", deps.Files}, {"--py-files", deps.PyFiles}, {"--archives", deps.Archives},
		{"--packages", deps.Packages}, {"--exclude-packages", deps.ExcludePackages}, {"--repositories", deps.Repositories},
	} {
		if value := strings.Join(option.values, ","); value != "" {
			args = append(args, option.flag, value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(c.conf)) {
		args = append(args, "--conf", key+"="+c.conf[key].value)
	}
	return slices.Concat(args, []string{app.MainApplicationFile}, app.Arguments)
}
