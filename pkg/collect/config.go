// Package collect turns pod events into counts, and counts into a checkpoint and Prometheus metrics. It does no I/O.
package collect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Limits. Together they keep a checkpoint within a ConfigMap's 1 MiB.
const (
	// MaxLabelSets is the most label sets that have their own series. Further ones share the value Overflow.
	MaxLabelSets = 2000
	// MaxOpenApps is the most apps that are followed at once. Further ones count as unknown at once.
	MaxOpenApps = 20000
	// MaxLabelKeys is the most pod labels that series carry.
	MaxLabelKeys = 10
	// maxLabelBytes bounds the text of all label sets together.
	maxLabelBytes = 192 << 10
)

// Overflow is the value of every label past MaxLabelSets. No namespace or pod label can have it.
const Overflow = "_overflow"

// Config says what to count.
type Config struct {
	// LabelKeys are the pod labels that every series carries.
	LabelKeys []string
	// Namespaces are those to count. None means all.
	Namespaces []string
	// IdleTime is how long an app with no driver pod may have no executors before it ends.
	IdleTime time.Duration
}

// Validate names the first problem, by its flag.
func (c Config) Validate() error {
	if err := validateLabelKeys(c.LabelKeys); err != nil {
		return fmt.Errorf("--metrics-labels: %w", err)
	}
	for _, namespace := range c.Namespaces {
		if problems := validation.IsDNS1123Label(namespace); len(problems) > 0 {
			return fmt.Errorf("--namespaces: %q is not a namespace name: %s", namespace, problems[0])
		}
	}
	if c.IdleTime <= 0 {
		return fmt.Errorf("--client-idle-time: %s is not above zero", c.IdleTime)
	}
	return nil
}

// Covers reports whether the namespace is one to count.
func (c Config) Covers(namespace string) bool { return covers(c.Namespaces, namespace) }

func covers(scope []string, namespace string) bool {
	return len(scope) == 0 || slices.Contains(scope, namespace)
}

var reservedLabels = []string{"namespace", "reason", "outcome", "role", "le", "quantile", "job", "instance"}

func validateLabelKeys(keys []string) error {
	if len(keys) > MaxLabelKeys {
		return fmt.Errorf("%d labels, but the limit is %d", len(keys), MaxLabelKeys)
	}
	keyOf := map[string]string{}
	for _, key := range keys {
		if problems := validation.IsQualifiedName(key); len(problems) > 0 {
			return fmt.Errorf("%q is not a label key: %s", key, problems[0])
		}
		name := labelName(key)
		if other, taken := keyOf[name]; taken {
			return fmt.Errorf("%q and %q would both become the Prometheus label %s", other, key, name)
		}
		keyOf[name] = key
	}
	return nil
}

var notInLabelName = regexp.MustCompile(`[^a-zA-Z0-9_]`)

// labelName turns a pod label's key into a Prometheus label name, with a prefix where it could not stand alone.
func labelName(key string) string {
	name := notInLabelName.ReplaceAllString(key, "_")
	if slices.Contains(reservedLabels, name) || strings.IndexAny(name, "0123456789") == 0 {
		return "label_" + name
	}
	return name
}
