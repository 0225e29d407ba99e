package convert

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

var update = flag.Bool("update", false, "rewrite the golden file")

const good = `{apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: a}, spec: {image: i, mainApplicationFile: f}}`

func execute(stdin, namespace string, args ...string) (string, error) {
	streams, in, out, _ := genericiooptions.NewTestIOStreams()
	in.WriteString(stdin)
	command := Command(&genericclioptions.ConfigFlags{Namespace: &namespace}, streams)
	command.SetArgs(append([]string{}, args...))
	command.SilenceErrors, command.SilenceUsage = true, true
	err := command.Execute()
	return out.String(), err
}

func TestEveryFieldIsCarriedOver(t *testing.T) {
	const golden = "testdata/everything.golden.yaml"
	got, err := execute("", "", "-f", "testdata/everything.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(golden, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestNamespaceFlagFillsAGap(t *testing.T) {
	if got, err := execute(good, "team", "-f", "-"); err != nil || strings.Count(got, "\n  namespace: team\n") != 2 {
		t.Errorf("want the policy and the Job in team, got %v:\n%s", err, got)
	}
}

func TestNothingIsWrittenAfterAProblem(t *testing.T) {
	for name, test := range map[string]struct{ input, want string }{
		"one bad application": {good + "\n---\n" + strings.Replace(good, "image: i", "image: i, batchScheduler: volcano", 1),
			"-: SparkApplication a: spec.batchScheduler: cannot be carried over"},
		"broken YAML":        {good + "\n---\n[", "line 3"},
		"no application":     {"{apiVersion: v1, kind: ConfigMap}", "holds no SparkApplication"},
		"empty":              {"", "holds no object"},
		"old version":        {strings.Replace(good, "v1beta2", "v1beta1", 1), "not SparkApplication of sparkoperator.k8s.io/v1beta1"},
		"another operator":   {strings.Replace(good, "sparkoperator.k8s.io", "spark.apache.org", 1), "not SparkApplication of spark.apache.org"},
		"another namespace":  {strings.Replace(good, "name: a", "name: a, namespace: other", 1), `"other" differs from the namespace "team"`},
		"control characters": {strings.Replace(good, "image: i", `image: i, "\e[2J\n": 1`, 1), `spec.\x1b[2J\n: unknown field`},
	} {
		t.Run(name, func(t *testing.T) {
			if out, err := execute(test.input, "team", "-f", "-"); out != "" || err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("want only an error with %q, got %v and %q", test.want, err, out)
			}
		})
	}
}
