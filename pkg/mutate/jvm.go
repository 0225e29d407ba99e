package mutate

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

const (
	javaOptsFile = "java-opts"
	// submitVariable is read by Spark's launcher, and ourVariable is what we put in front of its value.
	submitVariable = "SPARK_SUBMIT_OPTS"
	ourVariable    = "SPARKWARDEN_JAVA_OPTS"
	// Entrypoints sort SPARK_JAVA_OPT_n as numbers or as text. From here on comes last both ways.
	firstExecutorOption = 99990
	// maxOptionBytes keeps a driver's options inside what Linux allows one variable.
	maxOptionBytes = 100 << 10
)

// jvm gives Spark's JVM its options: the agent, a driver's Spark defaults, and client mode's wiring.
func (r *run) jvm(policies []*policy.Policy) {
	if r.role == spark.Executor {
		r.executorOptions(r.agent(policies))
		return
	}
	r.wire(policies[0])
	r.driverOptions(policies[0], append(r.agent(policies), r.sparkConf(policies)...))
}

func (r *run) variable(name string) int { return lastIndex(r.main.Env, policy.EnvKey, name) }

// setVariable replaces the variable at i, or appends one if i is negative.
func (r *run) setVariable(i int, v corev1.EnvVar) {
	place(&r.patch, r.pointer(env.target), &r.main.Env, i, v)
}

// literal keeps the kubelet from expanding $(NAME) in a variable or an argument.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

func (r *run) executorOptions(options []string) {
	for n := firstExecutorOption; len(options) > 0; n++ {
		if name := "SPARK_JAVA_OPT_" + strconv.Itoa(n); r.variable(name) < 0 {
			r.setVariable(-1, corev1.EnvVar{Name: name, Value: options[0]})
			options = options[1:]
		}
	}
}

// wire tells a driver that Spark did not create where it is, so that executors reach it and end with it.
func (r *run) wire(by *policy.Policy) {
	if !r.selfMade {
		return
	}
	s := setting{slot: slot{field: "client mode's address and pod name"}, policy: by}
	if r.mainPath == "" {
		r.note(s, LeftOut, noMain.cause+"; "+noMain.remedy)
		return
	}
	if r.variable(ourVariable) >= 0 {
		return
	}
	r.note(s, Set, "")
	var options []string
	for _, own := range [][3]string{
		{"spark.driver.host", "SPARKWARDEN_POD_IP", "status.podIP"},
		{"spark.kubernetes.driver.pod.name", "SPARKWARDEN_POD_NAME", "metadata.name"},
		{"spark.kubernetes.namespace", "SPARKWARDEN_POD_NAMESPACE", "metadata.namespace"},
	} {
		r.setVariable(r.variable(own[1]), corev1.EnvVar{Name: own[1], ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: own[2]}}})
		options = append(options, "-D"+own[0]+"=$("+own[1]+")")
	}
	r.throughVariable(by, options)
	// The pod must still tell its Spark container after another webhook has added one.
	if _, named := r.pod.Annotations[spark.DefaultContainerAnnotation]; !named && r.annotationRoom(spark.DefaultContainerAnnotation, r.main.Name, 0) == nil {
		r.annotate(spark.DefaultContainerAnnotation, r.main.Name)
	}
}

// driverOptions prefers the java-opts file, which hides nothing of the user's. It is read line by
// line, so an option with a line break must take the variable.
func (r *run) driverOptions(by *policy.Policy, options []string) {
	conf := r.confVolume()
	if conf >= 0 && r.annotationRoom(v1alpha1.JavaOptionsAnnotation, strings.Join(options, "\n"), 3*maxRecordBytes+maxOptionBytes/2) != nil {
		conf = -1
	}
	var inFile, inVariable []string
	for _, option := range options {
		if conf >= 0 && !strings.ContainsAny(option, "\r\n") {
			inFile = append(inFile, option)
		} else {
			inVariable = append(inVariable, literal(option))
		}
	}
	r.throughFile(conf, inFile)
	r.throughVariable(by, inVariable)
}

// quote makes one word for Spark's launcher, which splits options as a shell does.
func quote(option string) string {
	if !strings.ContainsFunc(option, func(c rune) bool { return c <= ' ' || c > '~' || c == '"' || c == '\'' || c == '\\' }) {
		return option
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(option) + `"`
}

// prepend puts the options that are new before those that are there, which therefore win.
func prepend(have, separator string, options []string) string {
	var parts []string
	for _, option := range options {
		if !strings.Contains(have, option) {
			parts = append(parts, option)
		}
	}
	if have != "" {
		parts = append(parts, have)
	}
	return strings.Join(parts, separator)
}

// confVolume returns the index of Spark's conf volume, or -1 if it has none or the user ships a java-opts in it.
func (r *run) confVolume() int {
	for i, v := range r.pod.Spec.Volumes {
		if !strings.HasPrefix(v.Name, "spark-conf-volume") || r.selfMade {
			continue
		}
		if v.ConfigMap != nil && lastIndex(v.ConfigMap.Items, func(item *corev1.KeyToPath) string { return item.Path }, javaOptsFile) < 0 {
			return i
		}
		if v.Projected != nil && r.pod.Annotations[v1alpha1.JavaOptionsAnnotation] != "" {
			return i
		}
	}
	return -1
}

func (r *run) throughFile(conf int, options []string) {
	if len(options) == 0 {
		return
	}
	have := r.pod.Annotations[v1alpha1.JavaOptionsAnnotation]
	if want := prepend(have, "\n", options); want != have {
		r.annotate(v1alpha1.JavaOptionsAnnotation, want)
	}
	volume, path := &r.pod.Spec.Volumes[conf], volumesPath+"/"+strconv.Itoa(conf)
	own := volume.ConfigMap
	if own == nil {
		return
	}
	annotation := &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + v1alpha1.JavaOptionsAnnotation + "']"}
	volume.ConfigMap = nil
	r.patch.remove(path + "/configMap")
	put(&r.patch, path+"/projected", &volume.Projected, &corev1.ProjectedVolumeSource{DefaultMode: own.DefaultMode, Sources: []corev1.VolumeProjection{
		{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: own.LocalObjectReference, Items: own.Items, Optional: own.Optional}},
		{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{{Path: javaOptsFile, FieldRef: annotation}}}},
	}})
}

// throughVariable defines SPARK_SUBMIT_OPTS again in terms of the user's, which also works for one from valueFrom.
func (r *run) throughVariable(by *policy.Policy, options []string) {
	ours, have := r.variable(ourVariable), ""
	if ours >= 0 {
		have = r.main.Env[ours].Value
	}
	want := prepend(have, " ", options)
	if want == "" {
		return
	}
	if want != have {
		r.setVariable(ours, corev1.EnvVar{Name: ourVariable, Value: want})
	}
	value := "$(" + ourVariable + ")"
	if i := r.variable(submitVariable); i >= 0 {
		if strings.Contains(r.main.Env[i].Value, value) {
			return
		}
		value += " $(" + submitVariable + ")"
		if r.main.Env[i].ValueFrom != nil { // an optional source that is missing would leave the reference as text, and the JVM dies on that
			insert(&r.patch, r.pointer(env.target), &r.main.Env, i, corev1.EnvVar{Name: submitVariable})
		}
	} else if len(r.main.EnvFrom) > 0 || !r.selfMade { // for other self-made drivers this is the documented way
		r.note(setting{slot: slot{"env", submitVariable}, policy: by}, Caution, "it hides a value that the image or envFrom may give it")
	}
	r.setVariable(-1, corev1.EnvVar{Name: submitVariable, Value: value})
}
