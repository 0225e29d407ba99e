// Package javaopts gives the JVM of a Spark container further options through the container's spec.
// A driver's options go before its own, which therefore win.
package javaopts

import (
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// Entrypoints sort an executor's SPARK_JAVA_OPT_n as numbers or as text. From firstExecutorOption on comes last both ways.
const (
	executorPrefix      = "SPARK_JAVA_OPT_"
	firstExecutorOption = 99990
)

// AddToExecutor gives each option a variable of its own.
func AddToExecutor(c *corev1.Container, options []string) {
	for n := firstExecutorOption; len(options) > 0; n++ {
		if name := executorPrefix + strconv.Itoa(n); variable(c, name) < 0 {
			c.Env, options = append(c.Env, corev1.EnvVar{Name: name, Value: spark.Literal(options[0])}), options[1:]
		}
	}
}

// OfExecutor returns the option with a key that the JVM gets last, as its variable spells it, or "".
func OfExecutor(c *corev1.Container, key string) (option string) {
	last, key := -1, spark.Literal(key)
	for _, v := range c.Env {
		if suffix, isOption := strings.CutPrefix(v.Name, executorPrefix); isOption && policy.JavaOptionKey(&v.Value) == key {
			if position, _ := strconv.Atoi(suffix); position >= last {
				option, last = v.Value, position
			}
		}
	}
	return option
}

// Route is a way to a driver's JVM: the arguments of a java command, or a variable.
type Route string

// The routes.
const (
	Arguments   Route = "arguments"
	SubmitOpts  Route = "SPARK_SUBMIT_OPTS" // read by Spark's launcher
	ToolOptions Route = "JAVA_TOOL_OPTIONS" // read by every JVM in the container
)

// RunsJava reports whether a container's command is java itself, so that Arguments can be used.
func RunsJava(c *corev1.Container) bool { return javaAt(c) >= 0 }

func javaAt(c *corev1.Container) int {
	previous := "--" // an init program, such as tini, ends its own options so
	for i, word := range slices.Concat(c.Command, c.Args) {
		if previous == "--" && path.Base(word) == "java" && !strings.ContainsAny(word, " \t\n") {
			return i
		}
		previous = word
	}
	return -1
}

// ours is the variable that holds our options, and that the route's own variable refers to.
func (r Route) ours() string {
	if r == ToolOptions {
		return "SPARKWARDEN_TOOL_OPTIONS"
	}
	return "SPARKWARDEN_JAVA_OPTS"
}

// Word quotes an option, so that it reaches the JVM as it is.
func (r Route) Word(option string) string {
	switch {
	case r == SubmitOpts:
		option = Quote(option)
	case r == ToolOptions && Quote(option) != option: // the JVM knows both kinds of quote, but no backslash
		option = `"` + strings.ReplaceAll(option, `"`, `"'"'"`) + `"`
	}
	return spark.Literal(option)
}

// Quote makes one word for Spark's launcher, which splits options as a shell does.
func Quote(option string) string {
	if !strings.ContainsFunc(option, func(c rune) bool { return c <= ' ' || c > '~' || c == '"' || c == '\'' || c == '\\' }) {
		return option
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(option) + `"`
}

// Has reports whether a driver gets an option by any route.
func Has(c *corev1.Container, option string) bool {
	if i := javaAt(c); i >= 0 {
		return slices.Contains(slices.Concat(c.Command, c.Args)[i:], Arguments.Word(option))
	}
	return slices.ContainsFunc([]Route{SubmitOpts, ToolOptions}, func(r Route) bool {
		i := variable(c, r.ours())
		return i >= 0 && r.inUse(c) && HasPart(c.Env[i].Value, " ", r.Word(option))
	})
}

func (r Route) inUse(c *corev1.Container) bool {
	i := variable(c, string(r))
	return i >= 0 && strings.Contains(c.Env[i].Value, "$("+r.ours()+")")
}

// Add gives a driver words, in which the kubelet expands $(NAME). It reports whether it had to define
// the route's variable, which hides a value from the image or envFrom.
func (r Route) Add(c *corev1.Container, words []string) (mayHide bool) {
	if len(words) == 0 {
		return false
	}
	if r == Arguments {
		list, at := &c.Command, javaAt(c)+1
		if at > len(c.Command) {
			list, at = &c.Args, at-len(c.Command)
		}
		*list = slices.Insert(*list, at, words...)
		return false
	}
	if i := variable(c, r.ours()); i >= 0 {
		c.Env[i].Value = Prepend(c.Env[i].Value, " ", words)
	} else {
		c.Env = append(c.Env, corev1.EnvVar{Name: r.ours(), Value: Prepend("", " ", words)})
	}
	if r.inUse(c) {
		return false
	}
	// The variable is defined again in terms of the user's, which also works for one from valueFrom.
	name, value := string(r), "$("+r.ours()+")"
	own := variable(c, name)
	if own >= 0 {
		value += " $(" + name + ")"
		if c.Env[own].ValueFrom != nil { // an optional source that is missing would leave the reference as text, and the JVM dies on that
			c.Env = slices.Insert(c.Env, own, corev1.EnvVar{Name: name})
		}
	}
	c.Env = append(c.Env, corev1.EnvVar{Name: name, Value: value})
	return own < 0
}

// Prepend puts the words that are new before the text that is there.
func Prepend(have, separator string, words []string) string {
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return HasPart(have, separator, word) })
	if have != "" {
		words = append(words, have)
	}
	return strings.Join(words, separator)
}

// HasPart reports whether part is one of the parts of text.
func HasPart(text, separator, part string) bool {
	return strings.Contains(separator+text+separator, separator+part+separator)
}

// variable returns the index of the definition that is in force, or -1.
func variable(c *corev1.Container, name string) int {
	for i, v := range slices.Backward(c.Env) {
		if v.Name == name {
			return i
		}
	}
	return -1
}
