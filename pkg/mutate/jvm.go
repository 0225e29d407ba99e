package mutate

import (
	"github.com/sparkwarden/sparkwarden/pkg/conflict"
	"github.com/sparkwarden/sparkwarden/pkg/javaopts"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// javaOptions go after an executor's own options, and so win. A driver's own come later, and the pod does not show them.
func javaOptions(p *pod, s section) (settings []*setting) {
	for _, option := range s.JavaOptions {
		name := policy.JavaOptionKey(&option)
		settings = append(settings, &setting{
			key: key{field: "javaOptions", name: name}, from: s, inMain: true,
			compare: func() comparison {
				if p.role == spark.Driver {
					return comparisonOf(hasJavaOption(p, option), true)
				}
				have := executorOption(p, name)
				return comparisonOf(have == spark.Literal(option), have == "")
			},
			check: func() *conflict.Conflict {
				if name == policy.CollectorKey && executorOption(p, name) != "" {
					return conflict.New("the job picks another, and a JVM with two does not start", "remove it from spark.executor.extraJavaOptions")
				}
				return optionConflict(p, option)
			},
			write: func() { p.javaOptions = append(p.javaOptions, option) },
		})
	}
	return settings
}

// executorOption returns the option of a name that an executor's JVM gets last, as its variable spells it, or "".
func executorOption(p *pod, name string) string {
	if waiting := policy.Find(p.javaOptions, policy.JavaOptionKey, name); waiting != nil {
		return spark.Literal(*waiting)
	}
	return javaopts.OfExecutor(p.main, name)
}

func optionConflict(p *pod, option string) *conflict.Conflict {
	size := len(javaopts.Quote(option))
	for _, other := range p.javaOptions {
		size += len(javaopts.Quote(other)) + 1
	}
	if size > maxOptionBytes {
		return conflict.New("the policies' JVM options together pass 100 KiB", "shorten them")
	}
	return nil
}
