// Package limits compares what a job asks for with a policy's limits. Each check is a plain function.
// A breach quotes only the values that its limit names, since a job's conf may hold passwords.
package limits

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// Breach is one limit that a job passes.
type Breach struct {
	// Limit is the field with its value, such as "limits.maxExecutors=50".
	Limit string
	// Cause has the job's value, and what to change.
	Cause string
}

// Size checks the request of a role's Spark container.
func Size(l *v1alpha1.Limits, role spark.Role, requests corev1.ResourceList) []Breach {
	return size(l, role, requests, spark.CoresKey+" or "+spark.RequestCoresKey, spark.MemoryKey+" or "+spark.OverheadKey)
}

func size(l *v1alpha1.Limits, role spark.Role, requests corev1.ResourceList, cpuKeys, memoryKeys spark.RoleKey) (breaches []Breach) {
	bound := sizeLimit(l, role)
	check := func(name corev1.ResourceName, most *resource.Quantity, what string, keys spark.RoleKey) {
		if asked := requests[name]; most != nil && asked.Cmp(*most) > 0 {
			shown := most.DeepCopy() // String writes to its receiver
			breaches = append(breaches, Breach{fmt.Sprintf("limits.%s.%s=%s", role, name, &shown), fmt.Sprintf("its %s requests %s %s; lower %s", role, &asked, what, keys.For(role))})
		}
	}
	check(corev1.ResourceCPU, bound.CPU, "CPU", cpuKeys)
	check(corev1.ResourceMemory, bound.Memory, "of memory, overhead included", memoryKeys)
	return breaches
}

func sizeLimit(l *v1alpha1.Limits, role spark.Role) v1alpha1.SizeLimit {
	if role == spark.Driver {
		return ptr.Deref(l.Driver, v1alpha1.SizeLimit{})
	}
	return ptr.Deref(l.Executor, v1alpha1.SizeLimit{})
}

// Largest returns the requests that a role may not pass.
func Largest(l *v1alpha1.Limits, role spark.Role) corev1.ResourceList {
	largest, bound := corev1.ResourceList{}, sizeLimit(l, role)
	for name, most := range map[corev1.ResourceName]*resource.Quantity{corev1.ResourceCPU: bound.CPU, corev1.ResourceMemory: bound.Memory} {
		if most != nil {
			largest[name] = most.DeepCopy()
		}
	}
	return largest
}

// Running checks one more executor of an app that has some.
func Running(l *v1alpha1.Limits, running int) []Breach {
	if l.MaxExecutors == nil || running < int(*l.MaxExecutors) {
		return nil
	}
	return tooMany(l, fmt.Sprintf("it asks for more executors than the %d that it has; lower %s or %s", running, spark.ExecutorInstancesKey, spark.MaxExecutorsKey))
}

func tooMany(l *v1alpha1.Limits, cause string) []Breach {
	return []Breach{{fmt.Sprint("limits.maxExecutors=", *l.MaxExecutors), cause}}
}

// AllowsCount reports whether a setting's value is within maxExecutors, or no number.
func AllowsCount(l *v1alpha1.Limits, value string) bool {
	count, ok := spark.ParseCount(value)
	return !ok || l.MaxExecutors == nil || count <= int64(*l.MaxExecutors)
}

// Labels checks a driver's.
func Labels(l *v1alpha1.Limits, labels map[string]string) (breaches []Breach) {
	for _, key := range l.RequiredLabels {
		if labels[key] == "" {
			breaches = append(breaches, Breach{"limits.requiredLabels[" + key + "]", "its driver lacks that label; set " + spark.LabelPrefix.For(spark.Driver) + key})
		}
	}
	return breaches
}

// AllowsImage reports whether an image matches one of the patterns, or there are none.
func AllowsImage(l *v1alpha1.Limits, image string) bool {
	return len(l.Images) == 0 || slices.ContainsFunc(l.Images, func(pattern string) bool { return matches(pattern, image) })
}

// foreignImage is the breach of an image that is not allowed. whose and where say what has it, and what sets it.
func foreignImage(l *v1alpha1.Limits, image, whose, where string) Breach {
	return Breach{fmt.Sprintf("limits.images=%.300s", strings.Join(l.Images, ",")), fmt.Sprintf("%s has the image %.300q; change %s", whose, image, where)}
}

// matches takes * for any text, slashes included, which path.Match does not.
func matches(pattern, text string) bool {
	head, rest, open := strings.Cut(pattern, "*")
	text, found := strings.CutPrefix(text, head)
	if !found || !open {
		return found && text == ""
	}
	for {
		part, more, open := strings.Cut(rest, "*")
		if !open {
			return strings.HasSuffix(text, part)
		}
		if _, text, found = strings.Cut(text, part); !found {
			return false
		}
		rest = more
	}
}
