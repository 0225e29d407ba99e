package mutate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sparkwarden/sparkwarden/pkg/conflict"
	"github.com/sparkwarden/sparkwarden/pkg/limits"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// sparkConf goes to the driver, which hands it on to its executors.
func sparkConf(p *pod, selected []*policy.Policy) (settings []*setting) {
	if p.role != spark.Driver {
		return nil
	}
	command, by := &submitCommand{pod: p}, limits.LowestMaximum(appLimits(p, selected))
	for _, one := range selected {
		for _, name := range sortedKeys(one.Spec.SparkConf) {
			s := asProperty(p, one, name, one.Spec.SparkConf[name])
			if one.Enforces() {
				s = enforceConf(command, s, one.Spec.SparkConf[name])
			} else if name == spark.MaxExecutorsKey && by != nil && !limits.AllowsCount(by.Spec.Limits, one.Spec.SparkConf[name]) {
				s = unmet(s.key, s.from, conflict.New("it is above the limit of "+by.ID, ""))
			}
			settings = append(settings, s)
		}
	}
	if by != nil { // for dynamic allocation without a maximum; Spark reads it for nothing else
		maximum := asProperty(p, by, spark.MaxExecutorsKey, strconv.Itoa(int(*by.Spec.Limits.MaxExecutors)))
		maximum.bestEffort, maximum.quiet = true, true
		settings = append(settings, maximum)
	}
	return settings
}

// asProperty gives a setting as a system property, which the user's conf beats.
func asProperty(p *pod, from *policy.Policy, name, value string) *setting {
	option := "-D" + name + "=" + value
	return &setting{
		key: key{field: "sparkConf", name: name}, from: section{policy: from}, inMain: true,
		compare: func() comparison { return comparisonOf(hasJavaOption(p, option), true) },
		check:   func() *conflict.Conflict { return optionConflict(p, option) },
		write:   func() { p.javaOptions = append(p.javaOptions, option) },
	}
}

// submitCommand reads a driver's command line again only after a change, since it may be long.
type submitCommand struct {
	*pod
	parsed *spark.Command
}

func (c *submitCommand) read() *spark.Command {
	if c.parsed == nil {
		c.parsed = new(spark.CommandOf(c.main))
	}
	return c.parsed
}

// enforceConf gives a setting as spark-submit's last --conf, which beats the user's. A notebook or
// a shell takes no such argument, and gets the property if its command gives no other value.
func enforceConf(c *submitCommand, property *setting, value string) *setting {
	s, name, command := new(*property), property.name, c.read()
	value, takesArguments := spark.Literal(value), command.End >= 0
	// In cluster mode the app's own jar reaches executors as one of spark.jars.
	replacesMainJar := name == spark.JarsKey && !c.selfMade
	if jar := command.MainJar(); replacesMainJar && jar != "" && !slices.Contains(strings.Split(value, ","), jar) {
		value = strings.TrimPrefix(value+","+jar, ",")
	}
	s.compare = func() comparison {
		have, given := c.read().Conf[name]
		if !given && !takesArguments {
			return property.compare()
		}
		return comparisonOf(given && have == value, !given)
	}
	s.check = func() *conflict.Conflict {
		_, given := command.Conf[name]
		isBuiltIn := strings.HasPrefix(command.Class, "org.apache.spark.") && !strings.HasPrefix(command.Class, "org.apache.spark.examples.")
		switch {
		case command.Flags[name] != "":
			return conflict.New("the job's "+command.Flags[name]+" would win", "drop that option")
		case replacesMainJar && command.Resource == spark.NoResource && !isBuiltIn:
			return conflict.New("the job's own jar was uploaded, and only its spark.jars says where", "name the jar by a URL, such as s3a:// or local://")
		case takesArguments:
			return nil
		case given:
			return conflict.New("the container's command or variables give another value", "remove that value")
		case spark.ReadByLauncher(name):
			return conflict.New("only spark-submit's arguments can give this, and the container's command is not spark-submit", "give the policy's value in the command, or run spark-submit without a shell")
		}
		return property.check()
	}
	s.write = func() {
		if !takesArguments {
			property.write()
			c.note(s, Caution, "the command is not spark-submit, so it is a system property, which a properties file or the job's code can override")
			return
		}
		words, end := &c.main.Command, c.read().End
		if end >= len(*words) {
			words, end = &c.main.Args, end-len(*words)
		}
		*words, c.parsed = slices.Insert(*words, end, "--conf", name+"="+value), nil
	}
	return s
}
