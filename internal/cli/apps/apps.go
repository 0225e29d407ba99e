// Package apps is `kubectl sparkwarden apps`.
package apps

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/sparkwarden/sparkwarden/internal/exporter/podfeed"
)

var formats = []string{"wide", "json", "yaml"}

type options struct {
	genericiooptions.IOStreams
	output, selector                string
	allNamespaces, watch, noHeaders bool
}

// Command returns `kubectl sparkwarden apps`.
func Command(flags *genericclioptions.ConfigFlags, streams genericiooptions.IOStreams) *cobra.Command {
	o := &options{IOStreams: streams}
	command := &cobra.Command{
		Use:   "apps [NAME...]",
		Short: "List Spark apps, and why they wait or failed",
		Long: `List the Spark apps whose pods exist, with the states and reasons that the exporter counts.

An app is named after its driver pod. The retries of a Job are one row, named after the Job, with the
state of the last attempt. Executors that have no driver pod are one row, named after their app id.
EXECUTORS is those that run, out of those that run or wait.`,
		Example: "  kubectl sparkwarden apps -A\n  kubectl sparkwarden apps -n etl -l team=data -w",
		RunE:    func(command *cobra.Command, names []string) error { return o.run(command.Context(), flags, names) },
	}
	command.Flags().BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "list the apps of all namespaces")
	command.Flags().BoolVarP(&o.watch, "watch", "w", false, "go on, and print each app again when it changes")
	command.Flags().BoolVar(&o.noHeaders, "no-headers", false, "print no header line")
	command.Flags().StringVarP(&o.output, "output", "o", "", "wide, json or yaml")
	command.Flags().StringVarP(&o.selector, "selector", "l", "", "list only apps whose driver, or else first executor, has these labels")
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return command
}

func (o *options) run(ctx context.Context, flags *genericclioptions.ConfigFlags, names []string) error {
	if o.output != "" && !slices.Contains(formats, o.output) {
		return fmt.Errorf("--output: %q is not wide, json or yaml", o.output)
	}
	selector, err := labels.Parse(o.selector)
	if err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	feed, err := o.feed(flags)
	if err != nil {
		return err
	}
	pods := &inventory{selector: selector, names: names}
	position, err := pods.fill(ctx, feed)
	if err != nil {
		return err
	}
	out, apps := newPrinter(o), pods.apps()
	if o.watch {
		return follow(ctx, feed, position, pods, out)
	}
	if len(apps) == 0 && len(names) == 0 && out.isTable() {
		fmt.Fprintln(o.ErrOut, "No Spark apps found"+in(feed.Namespace)+".")
		return nil
	}
	if err := out.list(apps); err != nil {
		return err
	}
	for _, name := range names {
		if !slices.ContainsFunc(apps, func(a App) bool { return a.answersTo(name) }) {
			return fmt.Errorf("no Spark app %q%s", name, in(feed.Namespace))
		}
	}
	return nil
}

func in(namespace string) string {
	if namespace == "" {
		return ""
	}
	return " in namespace " + namespace
}

func (o *options) feed(flags *genericclioptions.ConfigFlags) (feed podfeed.Feed, err error) {
	config, err := flags.ToRESTConfig()
	if err != nil {
		return feed, err
	}
	if !o.allNamespaces {
		if feed.Namespace, _, err = flags.ToRawKubeConfigLoader().Namespace(); err != nil {
			return feed, err
		}
	}
	feed.Client, err = podfeed.NewClient(config)
	return feed, err
}

// redrawDelay gathers a burst of executor events into one row.
const redrawDelay = 250 * time.Millisecond

// follow prints the apps and their changes until ctx ends.
func follow(ctx context.Context, feed podfeed.Feed, position string, pods *inventory, out *printer) (err error) {
	redraw := func() error {
		defer pods.sweep()
		return out.changes(pods.apps())
	}
	for err == nil && ctx.Err() == nil {
		if err = redraw(); err == nil {
			err = followOnce(ctx, feed, &position, pods.see, redraw)
		}
		if podfeed.Expired(err) {
			position, err = pods.fill(ctx, feed)
		}
		time.Sleep(redrawDelay)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func followOnce(ctx context.Context, feed podfeed.Feed, position *string, see func(*corev1.Pod, bool), redraw func() error) error {
	events, err := feed.Watch(ctx, *position)
	if err != nil {
		return err
	}
	defer events.Stop()
	var due <-chan time.Time
	for err == nil {
		select {
		case event, open := <-events.ResultChan():
			if !open {
				return nil
			}
			pod, err := podfeed.Pod(event)
			if err != nil {
				return err
			}
			see(pod, event.Type == watch.Deleted)
			if *position = pod.ResourceVersion; due == nil {
				due = time.After(redrawDelay)
			}
		case <-due:
			err, due = redraw(), nil
		}
	}
	return err
}
