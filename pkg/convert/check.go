package convert

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

var (
	// clusterModeKey matches the settings with which spark-submit shapes the driver pod. A running driver ignores them.
	clusterModeKey = regexp.MustCompile(`^spark\.(driver\.resource\..*\.vendor|kubernetes\.(driver\.|authenticate\.driver\.|kerberos\.|hadoop\.configMapName))`)
	// runningDriverKey matches the exceptions, which the driver itself reads.
	runningDriverKey = regexp.MustCompile(`^spark\.kubernetes\.(driver\.(master|\w+PersistentVolumeClaim|\w+Timeout|scheduler\.name)$|authenticate\.driver\.(serviceAccountName|mounted\.))`)
	// wiringKeys follow from where the Job's pod runs.
	wiringKeys = []string{"spark.master", "spark.submit.deployMode", "spark.driver.host", "spark.driver.bindAddress"}
)

// checkRemainingConf runs once the driver pod has taken the settings that it can express.
func (c *converter) checkRemainingConf() {
	for key, setting := range c.conf {
		switch {
		case strings.HasPrefix(key, k8s+"driver.service."):
			c.refuse(setting.from, "cannot be carried over: "+noService)
		case clusterModeKey.MatchString(key) && !runningDriverKey.MatchString(key):
			c.refuse(setting.from, "cannot be carried over: it works only where spark-submit creates the driver pod; use the fields of %s", c.path.Child("driver"))
		case slices.Contains(wiringKeys, key), key == k8s+"namespace" && setting.value != c.meta.Namespace:
			c.refuse(setting.from, "cannot be carried over: it follows from the Job's pod; remove it")
		case key == "spark.executor.memory", key == "spark.executor.memoryOverhead":
			c.mebibytes(setting)
		case key == "spark.executor.cores", key == k8s+"executor.request.cores", key == k8s+"executor.limit.cores":
			c.cores(setting)
		}
	}
}

func (c *converter) checkLabels(prefix string) {
	for key := range c.under(prefix) {
		label := c.conf[prefix+key]
		if key == spark.RoleLabel || key == spark.AppIDLabel || key == c.ownLabel {
			c.refuse(label.from, "this label is set by Spark or sparkwarden; remove it")
		} else if !strings.Contains(label.value, "{{") { // Spark fills in {{APP_ID}} and {{EXECUTOR_ID}}.
			c.checkLabel(key, label)
		}
	}
}

func (c *converter) checkLabel(key string, label setting) {
	if faults := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(label.value)...); len(faults) > 0 {
		c.refuse(label.from, "%q is not a valid label: %s", key+"="+label.value, faults[0])
	}
}

func (c *converter) checkVolumesAreMounted() {
	mounted := append(mountedNames(&c.app.Driver.podSpec), mountedNames(&c.app.Executor.podSpec)...)
	for i, volume := range c.app.Volumes {
		path := c.path.Child("volumes").Index(i)
		if !slices.Contains(mounted, volume.Name) {
			c.refuse(path, "no container mounts %q; mount it or remove it", volume.Name)
		} else if volumeNamed(c.app.Volumes[:i], volume.Name) != nil {
			c.refuse(path, "the name %q is used twice", volume.Name)
		}
	}
}

// checkPolicy finds now what the cluster would refuse later, when the Job could already start without its policy.
func (c *converter) checkPolicy(made *v1alpha1.SparkPolicy) {
	checked := v1alpha1.SparkPolicy{TypeMeta: made.TypeMeta, Spec: made.Spec}
	checked.Name, checked.Spec.PodSelector = "converted", nil // The name has a check of its own.
	document, err := json.Marshal(checked)
	if err != nil {
		c.problems = append(c.problems, err)
		return
	}
	// A policy's fields have the names that they have in an application.
	for _, problem := range policy.Parse(made.Kind, document, "default").Problems {
		c.refuse(c.path.Child(strings.TrimPrefix(problem.Field, "spec.")), "%s", problem.ErrorBody())
	}
}
