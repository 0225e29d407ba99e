package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/goccy/go-json/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/internal/exporter/podfeed"
)

// requestTimeout stands in for --request-timeout, whose default is to wait for ever.
const requestTimeout = 20 * time.Second

// Cluster reads what a cluster knows about Spark apps. Unlike Client, it asks for no discovery.
type Cluster struct {
	corev1client.CoreV1Interface
	// Namespace is the one that was asked for, or "" for all.
	Namespace string
	// Feed lists the Spark pods. Watcher is the same feed without a time limit.
	Feed, Watcher podfeed.Feed
}

// With calls use with the cluster that kubectl's flags name, and puts a timeout into plain words.
func With(flags *genericclioptions.ConfigFlags, allNamespaces bool, use func(*Cluster) error) error {
	config, err := flags.ToRESTConfig()
	if err != nil {
		return err
	}
	namespace := ""
	if !allNamespaces {
		if namespace, _, err = flags.ToRawKubeConfigLoader().Namespace(); err != nil {
			return err
		}
	}
	watcher, err := podfeed.NewClient(config)
	if err != nil {
		return err
	}
	config.Timeout = cmp.Or(config.Timeout, requestTimeout)
	client, err := podfeed.NewClient(config)
	if err != nil {
		return err
	}
	err = use(&Cluster{
		CoreV1Interface: corev1client.New(client), Namespace: namespace,
		Feed: podfeed.Feed{Client: client, Namespace: namespace}, Watcher: podfeed.Feed{Client: watcher, Namespace: namespace},
	})
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return fmt.Errorf("the API server at %s did not answer in time; if it is only slow, raise --request-timeout from %s: %w", config.Host, config.Timeout, err)
	}
	return err
}

// Where is " in namespace NAME" for a message, or nothing for all namespaces.
func (c *Cluster) Where() string {
	if c.Namespace == "" {
		return ""
	}
	return " in namespace " + c.Namespace
}

// PodEvents returns the Events about pods that have a value in a field, oldest first.
func (c *Cluster) PodEvents(ctx context.Context, field, value string) ([]corev1.Event, error) {
	selector := fields.Set{"involvedObject.kind": "Pod", field: value}.AsSelector()
	list, err := c.Events(c.Namespace).List(ctx, metav1.ListOptions{FieldSelector: selector.String()})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(list.Items, func(a, b corev1.Event) int { return LastSeen(&a).Compare(LastSeen(&b)) })
	return list.Items, nil
}

// RefusalEventReason is the reason of the webhook's Event about a pod that it refused.
const RefusalEventReason = "PodRefused"

// LastSeen returns when an Event last happened, whichever API wrote it.
func LastSeen(e *corev1.Event) time.Time {
	if e.Series != nil {
		return e.Series.LastObservedTime.Time
	}
	return cmp.Or(e.LastTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time)
}

// Histories returns every app's history, by namespace and name. The exporter bounds their number,
// and without pages the API server answers from its cache.
func (c *Cluster) Histories(ctx context.Context) ([]v1alpha1.SparkAppHistory, error) {
	var list v1alpha1.SparkAppHistoryList
	err := decode(ctx, c.histories(c.Namespace), &list)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("the cluster keeps no history of apps: it lacks the CRD %s.%s, which comes with sparkwarden's chart", v1alpha1.HistoryResource, v1alpha1.GroupVersion.Group)
	}
	return list.Items, err
}

// History returns one app's history, which is empty if there is none.
func (c *Cluster) History(ctx context.Context, namespace, app string) (v1alpha1.HistoryStatus, error) {
	var history v1alpha1.SparkAppHistory
	err := decode(ctx, c.histories(namespace).Name(v1alpha1.HistoryName(app)), &history)
	if apierrors.IsNotFound(err) {
		err = nil
	}
	return history.Status, err
}

func (c *Cluster) histories(namespace string) *rest.Request {
	return c.RESTClient().Get().AbsPath("/apis", v1alpha1.GroupVersion.String()).
		NamespaceIfScoped(namespace, namespace != "").Resource(v1alpha1.HistoryResource).SetHeader("Accept", runtime.ContentTypeJSON)
}

func decode(ctx context.Context, request *rest.Request, into runtime.Object) error {
	body, err := request.Stream(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	return json.UnmarshalRead(body, into)
}
