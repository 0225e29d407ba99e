// Package convert is `kubectl sparkwarden convert`.
package convert

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	"github.com/sparkwarden/sparkwarden/internal/cli/term"
	"github.com/sparkwarden/sparkwarden/internal/manifest"
	"github.com/sparkwarden/sparkwarden/pkg/convert"
)

// Command returns the subcommand.
func Command(flags *genericclioptions.ConfigFlags, streams genericiooptions.IOStreams) *cobra.Command {
	var files []string
	command := &cobra.Command{
		Use:   "convert -f FILE",
		Short: "Turn the Kubeflow operator's applications into Jobs and CronJobs",
		Long: `Turn each SparkApplication into a Job, and each ScheduledSparkApplication into a CronJob, with a
SparkPolicy that selects only its pods. Objects of other kinds are copied. No cluster is needed.

If any field cannot be carried over, all such fields are named, nothing is written, and the exit status is 1.`,
		Example: `  kubectl sparkwarden convert -f application.yaml | kubectl apply -f -
  kubectl get scheduledsparkapplications -o yaml | kubectl sparkwarden convert -f - > cronjobs.yaml`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if len(files) == 0 {
				return errors.New("name a file with -f, or standard input with -f -")
			}
			return run(files, *flags.Namespace, streams)
		},
	}
	command.Flags().StringArrayVarP(&files, "filename", "f", nil, "a YAML or JSON file, a folder of them, or - for standard input; may be repeated")
	return command
}

// run writes all or nothing, since its output is often piped to `kubectl apply`.
func run(files []string, namespace string, streams genericiooptions.IOStreams) error {
	objects, err := manifest.Read(files, streams.In)
	problems, found := []error{err}, false
	var output bytes.Buffer
	for _, object := range objects {
		if !convert.Handles(object.TypeMeta) {
			problems = append(problems, write(&output, object.JSON))
			continue
		}
		found = true
		converted, refusals := convert.Convert(object.TypeMeta, object.JSON, namespace)
		for _, refusal := range refusals {
			problems = append(problems, errors.New(term.Text(fmt.Sprintf("%s: %s %s: %v", object.File, object.Kind, nameOf(object), refusal))))
		}
		for _, result := range converted {
			problems = append(problems, writeWithoutStatus(&output, result))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	if !found {
		return errors.New("the input holds no SparkApplication or ScheduledSparkApplication")
	}
	_, err = output.WriteTo(streams.Out)
	return err
}

func nameOf(object manifest.Object) string {
	var head metav1.PartialObjectMetadata
	_ = json.Unmarshal(object.JSON, &head) // Convert reports broken metadata
	return head.Name
}

func writeWithoutStatus(output io.Writer, object runtime.Object) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	delete(fields, "status")
	document, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return write(output, document)
}

func write(output io.Writer, document []byte) error {
	text, err := yaml.JSONToYAML(document)
	if err == nil {
		_, err = fmt.Fprintf(output, "---\n%s", text)
	}
	return err
}
