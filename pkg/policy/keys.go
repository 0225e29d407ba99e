package policy

import (
	"path"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// The keys by which lists are merged. Validation refuses a list that has one twice.

// VolumeKey is the name.
func VolumeKey(v *corev1.Volume) string { return v.Name }

// MountKey is the path, however it is spelt.
func MountKey(m *corev1.VolumeMount) string { return path.Clean(m.MountPath) }

// EnvKey is the name.
func EnvKey(v *corev1.EnvVar) string { return v.Name }

// EnvFromKey is the source and the prefix.
func EnvFromKey(s *corev1.EnvFromSource) string {
	key := ""
	if s.ConfigMapRef != nil {
		key = "configmap/" + s.ConfigMapRef.Name
	} else if s.SecretRef != nil {
		key = "secret/" + s.SecretRef.Name
	}
	if s.Prefix != "" {
		key += " as " + s.Prefix
	}
	return key
}

// PullSecretKey is the name.
func PullSecretKey(s *corev1.LocalObjectReference) string { return s.Name }

// TolerationKey is the taint's key and effect.
func TolerationKey(t *corev1.Toleration) string { return t.Key + ":" + string(t.Effect) }

// SpreadKey is the pair that Kubernetes wants unique.
func SpreadKey(c *corev1.TopologySpreadConstraint) string {
	return c.TopologyKey + ":" + string(c.WhenUnsatisfiable)
}

// HostAliasKey is the address.
func HostAliasKey(a *corev1.HostAlias) string { return a.IP }

// DNSOptionKey is the name.
func DNSOptionKey(o *corev1.PodDNSConfigOption) string { return o.Name }

// ContainerKey is the name.
func ContainerKey(c *corev1.Container) string { return c.Name }

// Volume finds a volume in a policy's sections for one role. It returns nil if there is none.
func Volume(sections []*v1alpha1.RoleFields, name string) *corev1.Volume {
	for _, section := range sections {
		for i := range section.Volumes {
			if section.Volumes[i].Name == name {
				return &section.Volumes[i]
			}
		}
	}
	return nil
}

// CollectorKey is that of the options which pick a garbage collector. A JVM with two does not start.
const CollectorKey = "garbage collector"

var collector = regexp.MustCompile(`^-XX:\+Use(Serial|Parallel|ConcMarkSweep|G1|Z|Shenandoah|Epsilon)GC$`)

// JavaOptionKey is the option without its value, where the last value wins. Others, such as --add-opens, add up.
func JavaOptionKey(option *string) string {
	name, _, _ := strings.Cut(*option, "=")
	switch {
	case strings.HasPrefix(name, "-D"):
		return name
	case strings.HasPrefix(name, "-Xss"):
		return "-Xss"
	case !strings.HasPrefix(name, "-XX:"):
		return *option
	case collector.MatchString(name):
		return CollectorKey
	case spark.Matches(name, "-XX:CompileCommand", "-XX:OnError", "-XX:OnOutOfMemoryError"):
		return *option
	}
	return "-XX:" + strings.TrimLeft(name[len("-XX:"):], "+-")
}

// Find returns the last item with a key, or nil. Of two variables with one name, the last is the one in force.
func Find[T any](items []T, keyOf func(*T) string, key string) *T {
	for i := len(items) - 1; i >= 0; i-- {
		if keyOf(&items[i]) == key {
			return &items[i]
		}
	}
	return nil
}
