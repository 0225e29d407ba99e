package convert

import (
	"cmp"
	"maps"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
)

// sparkSize is a size as every Spark version reads it. Without a unit it is in MiB.
var sparkSize = regexp.MustCompile(`^(\d{1,12})(?:([kmgt])b?|(b))?$`)

// maxMebibytes is a pebibyte: past any machine, and far from overflow.
const maxMebibytes = 1 << 30

// driverResources gives the driver what Spark would in cluster mode.
func (c *converter) driverResources(extra *v1alpha1.Resources) corev1.ResourceRequirements {
	memory := c.driverMemory()
	resources := corev1.ResourceRequirements{
		Requests: corev1.ResourceList{
			corev1.ResourceCPU:    c.cores(cmp.Or(c.take(k8s+"driver.request.cores"), c.conf["spark.driver.cores"], setting{value: "1"})),
			corev1.ResourceMemory: asQuantity(memory),
		},
		Limits: corev1.ResourceList{corev1.ResourceMemory: asQuantity(memory)},
	}
	if limit := c.take(k8s + "driver.limit.cores"); limit.value != "" {
		cores := c.cores(limit)
		if !cores.IsZero() && cores.Cmp(*resources.Requests.Cpu()) < 0 {
			c.refuse(limit.from, "%s is below the request of %s", limit.value, resources.Requests.Cpu())
		}
		resources.Limits[corev1.ResourceCPU] = cores
	}
	if limit := c.app.Driver.MemoryLimit; limit != "" {
		resources.Limits[corev1.ResourceMemory] = c.memoryLimit(setting{limit, c.path.Child("driver", "memoryLimit")}, memory)
	}
	if extra != nil {
		maps.Copy(resources.Limits, extra.Limits)
	}
	return resources
}

// driverMemory is the heap plus Spark's overhead, in MiB.
func (c *converter) driverMemory() int64 {
	heap := c.mebibytes(cmp.Or(c.conf["spark.driver.memory"], setting{value: "1g"}))
	if overhead, given := c.conf["spark.driver.memoryOverhead"]; given {
		return heap + c.mebibytes(overhead)
	}
	given := cmp.Or(c.conf["spark.driver.memoryOverheadFactor"], c.conf[k8s+"memoryOverheadFactor"], setting{value: "0.1"})
	factor, err := strconv.ParseFloat(strings.TrimSpace(given.value), 64)
	if valid := err == nil && factor >= 0 && factor <= 100; !valid {
		c.refuse(given.from, "%q is not a factor such as 0.1", given.value)
		factor = 0
	}
	return heap + max(int64(factor*float64(heap)), c.mebibytes(cmp.Or(c.conf["spark.driver.minMemoryOverhead"], setting{value: "384m"})))
}

// memoryLimit reads the one size for which the operator also takes Kubernetes' units.
func (c *converter) memoryLimit(given setting, request int64) resource.Quantity {
	given.value = strings.TrimSuffix(given.value, "i")
	limit := c.mebibytes(given)
	if limit > 0 && limit < request {
		c.refuse(given.from, "is below the %d MiB of memory and overhead", request)
	}
	return asQuantity(limit)
}

func (c *converter) mebibytes(size setting) int64 {
	if parts := sparkSize.FindStringSubmatch(strings.ToLower(strings.TrimSpace(size.value))); parts != nil {
		number, _ := strconv.ParseFloat(parts[1], 64) // the pattern allows only digits
		bytesPerUnit := 1 << (10 * strings.Index("bkmgt", cmp.Or(parts[2], parts[3], "m")))
		if mebibytes := number * float64(bytesPerUnit) / (1 << 20); mebibytes <= maxMebibytes {
			return int64(mebibytes)
		}
	}
	c.refuse(size.from, "%q is not a size that Spark reads, such as 512m or 4g", size.value)
	return 0
}

func (c *converter) cores(given setting) resource.Quantity {
	cores, err := resource.ParseQuantity(given.value)
	if err != nil || cores.Sign() <= 0 {
		c.refuse(given.from, "%q is not a number of cores, such as 2 or 500m", given.value)
		return resource.Quantity{}
	}
	return cores
}

func asQuantity(mebibytes int64) resource.Quantity {
	return *resource.NewQuantity(mebibytes<<20, resource.BinarySI)
}
