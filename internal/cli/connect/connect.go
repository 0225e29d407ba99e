// Package connect gives commands a client for the cluster that kubectl's flags name.
package connect

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// Client reaches the cluster, and knows Kubernetes' own types and any others given. The server's warnings go to the handler, or nowhere.
func Client(flags *genericclioptions.ConfigFlags, warnings rest.WarningHandler, others ...func(*runtime.Scheme) error) (client.Client, error) {
	config, err := flags.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	config.QPS, config.WarningHandler = -1, warnings
	if warnings == nil {
		config.WarningHandler = rest.NoWarnings{}
	}
	if config.Timeout == 0 {
		config.Timeout = time.Minute
	}
	log.SetLogger(logr.Discard())
	for _, add := range others {
		err = errors.Join(err, add(scheme.Scheme))
	}
	if err != nil {
		return nil, err
	}
	api, err := client.New(config, client.Options{})
	if err != nil {
		return nil, err
	}
	if _, err := api.RESTMapper().RESTMapping(corev1.SchemeGroupVersion.WithKind("Pod").GroupKind()); err != nil {
		return nil, fmt.Errorf("reaching the cluster: %w", err)
	}
	return api, nil
}

// EachSparkPod visits the Spark pods of a namespace, or of all, a page at a time, since there may be very many.
func EachSparkPod(ctx context.Context, api client.Reader, namespace, fieldSelector string, visit func(*corev1.Pod) error) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page := &corev1.PodList{}
		return page, api.List(ctx, page, &client.ListOptions{Namespace: namespace, Limit: options.Limit, Continue: options.Continue, Raw: &options})
	})
	pages.PageBufferSize = 1
	return pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: spark.Selector, FieldSelector: fieldSelector}, func(pod runtime.Object) error {
		return visit(pod.(*corev1.Pod))
	})
}
