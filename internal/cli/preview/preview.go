// Package preview is `kubectl sparkwarden preview`.
package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/sparkwarden/sparkwarden/internal/cli/term"
	"github.com/sparkwarden/sparkwarden/internal/version"
	"github.com/sparkwarden/sparkwarden/pkg/agentpod"
	"github.com/sparkwarden/sparkwarden/pkg/mutate"
	"github.com/sparkwarden/sparkwarden/pkg/policy"
)

var formats = []string{"diff", "yaml", "json", "patch"}

type preview struct {
	genericiooptions.IOStreams
	flags               *genericclioptions.ConfigFlags
	files               []string
	format, agentImage  string
	live, allNamespaces bool

	said map[string]bool
}

// Command returns `kubectl sparkwarden preview`.
func Command(flags *genericclioptions.ConfigFlags, streams genericiooptions.IOStreams) *cobra.Command {
	p := &preview{IOStreams: streams, flags: flags, said: map[string]bool{}}
	command := &cobra.Command{
		Use:   "preview -f FILE...",
		Short: "Show what policies would do to pods, with the webhook's own code",
		Long: `Show what policies would do to pods, with the webhook's own code. Nothing is stored.

Files hold policies and pods, in YAML or JSON. They may also hold Namespaces, ServiceAccounts,
claims, classes, LimitRanges, ResourceQuotas and a driver's conf ConfigMap; what is assumed in their
place is printed on stderr, with the notes. The exit status is 1 for a bad policy or a refused pod.

With --live the facts come from the cluster, and the files' policies join the stored ones or
replace those of their names. Unless the files hold pods, the cluster's Spark pods are tried.`,
		Example: `  kubectl sparkwarden preview -f policy.yaml -f driver.yaml
  kubectl sparkwarden preview -f policy.yaml --live -A`,
		RunE: func(command *cobra.Command, more []string) error {
			p.files = append(p.files, more...) // the rest of `-f *.yaml`
			return p.run(command.Context())
		},
	}
	set := command.Flags()
	set.StringArrayVarP(&p.files, "filename", "f", nil, "a file, a folder of files, or - for stdin")
	set.StringVarP(&p.format, "output", "o", "", "diff, yaml, json or patch (default diff; for the cluster's pods, a summary)")
	set.BoolVar(&p.live, "live", false, "use the cluster's facts, policies and pods")
	set.BoolVarP(&p.allNamespaces, "all-namespaces", "A", false, "with --live, try the pods of every namespace")
	set.StringVar(&p.agentImage, "agent-image", "sparkwarden:"+version.Release, "the image to show in the agent's init container")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)))
	return command
}

func (p *preview) run(ctx context.Context) error {
	switch {
	case p.format != "" && !slices.Contains(formats, p.format):
		return fmt.Errorf("--output is %q, but must be diff, yaml, json or patch", p.format)
	case p.allNamespaces && !p.live:
		return errors.New("--all-namespaces needs --live")
	case len(p.files) == 0 && !p.live:
		return errors.New("name files of policies and pods with -f")
	}
	namespace, err := p.namespace()
	if err != nil {
		return err
	}
	in, err := p.read(namespace)
	if err != nil {
		return err
	}
	if p.live {
		return p.runLive(ctx, in, namespace)
	}
	if len(in.policies) == 0 {
		return errors.New("the files hold no SparkPolicy or ClusterSparkPolicy")
	}
	if len(in.pods) == 0 {
		p.say("the policies are valid, as far as can be told without a cluster; add a pod with -f, or use --live")
		return nil
	}
	in.facts.assume = p.say
	return p.show(in, in.eachPod, nil)
}

// namespace is for objects that name none. Offline it does not depend on the kubeconfig.
func (p *preview) namespace() (string, error) {
	if !p.live && *p.flags.Namespace == "" {
		return "default", nil
	} else if !p.live {
		return *p.flags.Namespace, nil
	}
	namespace, _, err := p.flags.ToRawKubeConfigLoader().Namespace()
	return namespace, err
}

// show decides on each pod and prints the results. seen, if not nil, gets each result too.
func (p *preview) show(in *input, eachPod func(func(pod) error) error, seen func(namespace string, result mutate.Result)) error {
	set := policy.NewSet(in.policies)
	mutator := mutate.Mutator{Cluster: in.facts, Agent: agentpod.Source{Image: p.agentImage, PullPolicy: "IfNotPresent"}}
	out := p.printer(len(in.pods))
	if in.hasLimits() {
		if err := eachPod(in.facts.countExecutors); err != nil {
			return err
		}
	}
	refused := 0
	err := eachPod(func(subject pod) error {
		result := p.withConf(in, &mutator, set, subject, mutator.Mutate(subject.Pod, in.facts.namespace(subject.Namespace), set))
		if len(result.Refusals) > 0 {
			refused++
		}
		if seen != nil {
			seen(subject.Namespace, result)
		}
		return out.add(subject, result)
	})
	if err = errors.Join(err, out.finish()); err == nil && refused > 0 {
		err = fmt.Errorf("%d of the pods would be refused", refused)
	}
	return err
}

// say prints a remark on stderr, once.
func (p *preview) say(format string, args ...any) {
	if line := term.Text(fmt.Sprintf(format, args...)); !p.said[line] {
		p.said[line] = true
		fmt.Fprintln(p.ErrOut, line)
	}
}
