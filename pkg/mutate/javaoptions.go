package mutate

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/pkg/conflict"
	"github.com/sparkwarden/sparkwarden/pkg/javaopts"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
	"github.com/sparkwarden/sparkwarden/pkg/storage"
)

const (
	javaOptsFile = "java-opts"
	// maxOptionBytes keeps a driver's options inside what Linux allows one variable.
	maxOptionBytes = 100 << 10
)

// deliverJavaOptions hands Spark's JVM the options that other rules have gathered in p.javaOptions.
func deliverJavaOptions(p *pod, selected []*policy.Policy) {
	options := p.javaOptions
	if p.javaOptions = nil; p.role == spark.Executor {
		javaopts.AddToExecutor(p.main, options)
		return
	}
	// The java-opts file hides nothing of the user's. It is read line by line, so a line break must take another route.
	route, chosen := routeOf(p, selected)
	conf := optionsVolume(p)
	if chosen || conflict.Annotation(p.Pod, v1alpha1.JavaOptionsAnnotation, strings.Join(options, "\n"), 3*maxRecordBytes+maxOptionBytes/2) != nil {
		conf = nil
	}
	var lines, words []string
	for _, option := range options {
		if conf != nil && !strings.ContainsAny(option, "\r\n") {
			lines = append(lines, javaopts.Quote(option))
		} else {
			words = append(words, route.Word(option))
		}
	}
	if len(lines) > 0 {
		// A ConfigMap that is mounted whole shows no keys. Spark 2.4's own holds only its properties.
		if conf.ConfigMap != nil && len(conf.ConfigMap.Items) == 0 && conf.Name != "spark-conf-volume" {
			p.caution(selected[0], "JVM options", "if ConfigMap "+conf.ConfigMap.Name+" has a key java-opts, that takes their place")
		}
		setKey(&p.Annotations, v1alpha1.JavaOptionsAnnotation, javaopts.Prepend(p.Annotations[v1alpha1.JavaOptionsAnnotation], "\n", lines))
		storage.ProjectFile(conf, storage.AnnotationFile(javaOptsFile, v1alpha1.JavaOptionsAnnotation), false)
	}
	addWords(p, selected[0], route, words)
}

// routeOf returns a driver's route other than the file, and whether it is known that the file would not be read.
func routeOf(p *pod, selected []*policy.Policy) (route javaopts.Route, chosen bool) {
	if javaopts.RunsJava(p.main) {
		return javaopts.Arguments, true
	}
	for _, one := range selected {
		if name := one.Spec.DriverOptionsVariable; name != "" && len(one.Problems) == 0 {
			return javaopts.Route(name), true
		}
	}
	return javaopts.SubmitOpts, false
}

func addWords(p *pod, by *policy.Policy, route javaopts.Route, words []string) {
	if mayHide := route.Add(p.main, words); mayHide {
		p.caution(by, "env["+string(route)+"]", "it hides a value that the image or envFrom may give it")
	}
}

func (p *pod) caution(by *policy.Policy, field, cause string) {
	p.notes = append(p.notes, Note{Policy: by, Kind: Caution, Field: field, Cause: cause})
}

// hasJavaOption reports whether a driver's JVM gets an option from us, or is about to.
func hasJavaOption(p *pod, option string) bool {
	conf := optionsVolume(p)
	return slices.Contains(p.javaOptions, option) || javaopts.Has(p.main, option) ||
		conf != nil && storage.ProjectsFile(conf, javaOptsFile) && javaopts.HasPart(p.Annotations[v1alpha1.JavaOptionsAnnotation], "\n", javaopts.Quote(option))
}

// optionsVolume returns the volume that can take our java-opts file, or nil.
func optionsVolume(p *pod) *corev1.Volume {
	if conf := p.storage.ConfVolume(); conf != nil && !p.selfMade && !storage.ListsFile(conf, javaOptsFile) {
		return conf
	}
	return nil
}
