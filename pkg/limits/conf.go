package limits

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// Conf checks the executors that a driver's settings ask for. If these are not its whole conf, Spark's defaults
// may not hold, and count for nothing. What cannot be parsed is left to the checks of each executor.
func Conf(l *v1alpha1.Limits, conf map[string]string, whole bool) []Breach {
	return slices.Concat(count(l, conf, whole), executorSize(l, conf, whole), executorImage(l, conf))
}

func count(l *v1alpha1.Limits, conf map[string]string, whole bool) []Breach {
	keys, defaults := []string{spark.ExecutorInstancesKey}, map[string]string{}
	if strings.EqualFold(strings.TrimSpace(conf[spark.DynamicAllocationKey]), "true") {
		keys = append(keys, spark.MinExecutorsKey, spark.InitialExecutorsKey, spark.MaxExecutorsKey)
	} else if whole {
		defaults[spark.ExecutorInstancesKey] = "2"
	}
	var asked int64
	var tooHigh []string
	for _, key := range keys {
		if value := cmp.Or(conf[key], defaults[key]); !AllowsCount(l, value) {
			number, _ := spark.ParseCount(value)
			asked, tooHigh = max(asked, number), append(tooHigh, key)
		}
	}
	if tooHigh == nil {
		return nil
	}
	return tooMany(l, fmt.Sprintf("it asks for %d executors; lower %s", asked, strings.Join(tooHigh, " and ")))
}

func executorSize(l *v1alpha1.Limits, conf map[string]string, whole bool) []Breach {
	asked, err := spark.SizeOf(spark.Executor, conf)
	if err != nil {
		return nil
	}
	requests := corev1.ResourceList{}
	if whole || conf[asked.CPUKey] != "" {
		requests[corev1.ResourceCPU] = asked.CPU
	}
	if whole || conf[asked.Heap.Key] != "" {
		requests[corev1.ResourceMemory] = asked.Memory()
	}
	largest := slices.MaxFunc([]spark.MemoryPart{asked.Heap, asked.Overhead, asked.OffHeap, asked.PySpark}, func(a, b spark.MemoryPart) int { return cmp.Compare(a.MiB, b.MiB) })
	return size(l, spark.Executor, requests, spark.RoleKey(asked.CPUKey), spark.RoleKey(largest.Key))
}

func executorImage(l *v1alpha1.Limits, conf map[string]string) []Breach {
	key := spark.ExecutorImageKey
	if conf[key] == "" {
		key = spark.ImageKey
	}
	if image := strings.TrimSpace(conf[key]); image != "" && !spark.IsReference(image) && !AllowsImage(l, image) {
		return []Breach{foreignImage(l, image, "its executor", key)}
	}
	return nil
}
