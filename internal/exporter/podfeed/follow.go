package podfeed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/watch"
	restwatch "k8s.io/client-go/rest/watch"
)

const (
	// WatchTime is how long the server keeps one watch of Follow open. A quiet watch and a dead one look
	// the same until it is over, since the server sends no bookmark while nothing changes.
	WatchTime = 5 * time.Second
	// silenceLimit is when a watch that the server should have ended is given up.
	silenceLimit = WatchTime + 15*time.Second
	// cacheWait is less than the three seconds after which the server stops waiting for its cache, and asks etcd.
	cacheWait = 2500 * time.Millisecond
)

// CheckCache fails if the API server's watch cache is behind etcd, as an overloaded one can be by minutes. Its
// watches then look quiet. From Kubernetes 1.31 a list waits for that cache, so a quick answer shows that it is current.
func (f Feed) CheckCache(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, cacheWait)
	defer cancel()
	return f.Client.Get().Namespace(cmp.Or(f.Namespace, metav1.NamespaceDefault)).Resource("pods").Param("limit", "1").Do(ctx).Error()
}

// Follow calls visit with each event after a resourceVersion, for WatchTime. A bookmark's pod has only a
// resourceVersion. It returns nil only if the server ended the watch: client-go's hides a broken connection.
func (f Feed) Follow(ctx context.Context, after string, visit func(watch.EventType, *corev1.Pod)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, silenceLimit, errors.New("the watch went silent"))
	defer cancel()
	err := f.follow(ctx, after, visit)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("watching pods: %w", err)
	}
	return nil
}

func (f Feed) follow(ctx context.Context, after string, visit func(watch.EventType, *corev1.Pod)) error {
	body, err := f.request(metav1.ListOptions{
		Watch: true, ResourceVersion: after, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(WatchTime / time.Second)),
	}).Stream(ctx)
	if err != nil {
		return err
	}
	frames := streaming.NewDecoder(protobuf.LengthDelimitedFramer.NewFrameReader(body), protobuf.NewRawSerializer(scheme, scheme))
	events := restwatch.NewDecoder(frames, protobuf.NewSerializer(scheme, scheme))
	defer events.Close()
	for {
		kind, object, err := events.Decode()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		pod, err := Pod(watch.Event{Type: kind, Object: object})
		if err != nil {
			return err
		}
		visit(kind, pod)
	}
}
