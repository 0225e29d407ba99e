// Package explain is `kubectl sparkwarden explain`.
package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/sparkwarden/sparkwarden/internal/exporter/podfeed"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// Command returns `kubectl sparkwarden explain`.
func Command(flags *genericclioptions.ConfigFlags, streams genericiooptions.IOStreams) *cobra.Command {
	return &cobra.Command{
		Use:   "explain POD",
		Short: "Say what policy did to a Spark pod, and why it waits or failed",
		Long: `Say what policy did to a driver or an executor, what it left out, and why the pod waits or failed.

Any name that "apps" shows will do: a Job's leads to its last attempt, an app id to its driver or last
executor. For a pod that is gone or was refused, its Events are shown; clusters keep those for an hour.`,
		Example: "  kubectl sparkwarden explain -n etl nightly-5cca899-driver",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			config, err := flags.ToRESTConfig()
			if err != nil {
				return err
			}
			client, err := podfeed.NewClient(config)
			if err != nil {
				return err
			}
			namespace, _, err := flags.ToRawKubeConfigLoader().Namespace()
			if err != nil {
				return err
			}
			name := strings.TrimPrefix(strings.TrimPrefix(args[0], "pod/"), "pods/")
			found, err := inquiry{corev1client.New(client), namespace}.find(command.Context(), name)
			if err != nil {
				return err
			}
			return found.print(streams.Out)
		},
	}
}

// findings are what the cluster knows about one pod.
type findings struct {
	namespace, name string
	// pod is nil if it is gone.
	pod       *corev1.Pod
	executors []corev1.Pod
	events    []corev1.Event
	// unread says what could not be read, for want of rights perhaps.
	unread []error
}

type inquiry struct {
	client    corev1client.CoreV1Interface
	namespace string
}

func (q inquiry) find(ctx context.Context, name string) (*findings, error) {
	pod, err := q.pod(ctx, name)
	if err != nil {
		return nil, err
	}
	f := &findings{namespace: q.namespace, name: name, pod: pod}
	if pod == nil {
		if f.events, err = q.events(ctx, name); err != nil {
			return nil, fmt.Errorf("no pod %q in namespace %s, and its Events cannot be read: %w", name, q.namespace, err)
		} else if len(f.events) == 0 {
			return nil, fmt.Errorf("no pod %q in namespace %s, and no Event about one; `kubectl sparkwarden apps -A` lists the apps", name, q.namespace)
		}
		return f, nil
	}
	role := spark.RoleOf(pod.Labels)
	if role == "" {
		return nil, fmt.Errorf("pod %q is not Spark's: it has no label %s=driver or %[2]s=executor, so no policy applies and nothing counts it", name, spark.RoleLabel)
	}
	f.name = pod.Name
	if f.events, err = q.events(ctx, pod.Name); err != nil {
		f.unread = append(f.unread, err)
	}
	// The Kubeflow operator's retries use the same name.
	f.events = slices.DeleteFunc(f.events, func(e corev1.Event) bool { return e.InvolvedObject.UID != "" && e.InvolvedObject.UID != pod.UID })
	if role == spark.Driver {
		if f.executors, err = q.executors(ctx, pod); err != nil {
			f.unread = append(f.unread, err)
		}
	}
	return f, nil
}

// pod finds a pod by its own name, its Job's, or its app id. It returns nil if there is none.
func (q inquiry) pod(ctx context.Context, name string) (*corev1.Pod, error) {
	pod, err := q.client.Pods(q.namespace).Get(ctx, name, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		return pod, err
	}
	for _, role := range []spark.Role{spark.Driver, spark.Executor} {
		pods, err := q.pods(ctx, role, func(p *corev1.Pod) bool {
			owner := metav1.GetControllerOfNoCopy(p)
			return p.Labels[spark.AppIDLabel] == name || owner != nil && owner.Kind == "Job" && owner.Name == name
		})
		if len(pods) > 0 {
			return &pods[len(pods)-1], nil
		} else if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
	}
	return nil, nil
}

func (q inquiry) executors(ctx context.Context, driver *corev1.Pod) ([]corev1.Pod, error) {
	app := spark.TiesOf(driver).App
	return q.pods(ctx, spark.Executor, func(p *corev1.Pod) bool {
		ties := spark.TiesOf(p)
		return ties.Owner == driver.UID || app != "" && ties.App == app
	})
}

// pods returns the namespace's pods of a role that match, oldest first.
func (q inquiry) pods(ctx context.Context, role spark.Role, match func(*corev1.Pod) bool) (pods []corev1.Pod, err error) {
	_, err = podfeed.Feed{Client: q.client.RESTClient(), Namespace: q.namespace}.List(ctx, "", func(p *corev1.Pod) {
		if spark.RoleOf(p.Labels) == role && match(p) {
			pods = append(pods, *p)
		}
	})
	slices.SortStableFunc(pods, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return pods, err
}

func (q inquiry) events(ctx context.Context, pod string) ([]corev1.Event, error) {
	about := fields.Set{"involvedObject.kind": "Pod", "involvedObject.name": pod}
	list, err := q.client.Events(q.namespace).List(ctx, metav1.ListOptions{FieldSelector: about.AsSelector().String()})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(list.Items, func(a, b corev1.Event) int { return lastSeen(&a).Compare(lastSeen(&b)) })
	return list.Items, nil
}

func lastSeen(e *corev1.Event) time.Time {
	if e.Series != nil {
		return e.Series.LastObservedTime.Time
	}
	return cmp.Or(e.LastTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time)
}
