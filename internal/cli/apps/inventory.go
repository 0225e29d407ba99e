package apps

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sparkwarden/sparkwarden/internal/exporter/podfeed"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

// App is one row, and one item of the JSON and YAML output. Its state is that of its last attempt.
type App struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Attempt
	Executors Executors `json:"executors"`
	// Attempts counts a Job's pods, and restarts of Spark inside a pod.
	Attempts int `json:"attempts"`
	// History holds a Job's earlier attempts, oldest first.
	History []Attempt `json:"history,omitempty"`
	Created time.Time `json:"created"`
	AppName string    `json:"appName,omitempty"`
	AppID   string    `json:"appId,omitempty"`
	Version string    `json:"sparkVersion,omitempty"`
	Node    string    `json:"node,omitempty"`

	// key tells apps apart where a name is used again.
	key      string
	selected bool
}

// Attempt is the state of one driver pod.
type Attempt struct {
	Driver string       `json:"driver,omitempty"`
	Status spark.Status `json:"status"`
	Reason spark.Reason `json:"reason,omitempty"`
	Detail string       `json:"detail,omitempty"`
	Start  time.Time    `json:"start,omitzero"`
	Finish time.Time    `json:"finish,omitzero"`
}

// Executors counts the executor pods that exist.
type Executors struct {
	Pending   int `json:"pending"`
	Running   int `json:"running"`
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
}

func (e *Executors) add(status spark.Status) {
	switch status {
	case spark.Pending:
		e.Pending++
	case spark.Running:
		e.Running++
	case spark.Succeeded:
		e.Succeeded++
	default:
		e.Failed++
	}
}

func (a *App) answersTo(name string) bool { return a.Name == name || a.Driver == name }

// pod is what is kept of a pod.
type pod struct {
	spark.State
	spark.Ties
	uid                     types.UID
	namespace, name, node   string
	appName, appID, version string
	job, jobKey             string
	created                 time.Time
	restarts                int
	driver, selected, gone  bool
}

// inventory holds Spark's pods, and groups them into apps.
type inventory struct {
	selector labels.Selector
	names    []string
	pods     map[types.UID]*pod
}

func (v *inventory) fill(ctx context.Context, feed podfeed.Feed) (position string, err error) {
	v.pods = map[types.UID]*pod{}
	return feed.List(ctx, "", func(p *corev1.Pod) { v.see(p, false) })
}

func (v *inventory) see(p *corev1.Pod, gone bool) {
	role := spark.RoleOf(p.Labels)
	if role == "" {
		return
	}
	kept := &pod{
		State: spark.StateOf(p, gone), Ties: spark.TiesOf(p), uid: p.UID, namespace: p.Namespace, name: p.Name, node: p.Spec.NodeName,
		appName: p.Labels[spark.AppNameLabel], appID: p.Labels[spark.AppIDLabel], version: p.Labels[spark.VersionLabel],
		created: p.CreationTimestamp.UTC(), restarts: spark.Restarts(p),
		driver: role == spark.Driver, selected: v.selector.Matches(labels.Set(p.Labels)), gone: gone,
	}
	if owner := metav1.GetControllerOfNoCopy(p); owner != nil && owner.Kind == "Job" {
		kept.job, kept.jobKey = owner.Name, string(owner.UID)+"/"+p.Annotations[batchv1.JobCompletionIndexAnnotation]
	}
	if before := v.pods[p.UID]; before != nil && before.Status.Ended() {
		kept.State = before.State
	}
	v.pods[p.UID] = kept
}

// sweep drops the pods that are gone, now that their end has been shown. A driver stays while an
// executor outlives it, which would otherwise look like a new app, and while its Job has a pod.
func (v *inventory) sweep() {
	needed := map[string]bool{}
	for _, p := range v.pods {
		if !p.gone {
			needed[p.jobKey] = true
			if !p.driver {
				needed[string(p.Owner)], needed[p.App] = true, true
			}
		}
	}
	delete(needed, "")
	maps.DeleteFunc(v.pods, func(_ types.UID, p *pod) bool {
		stays := p.driver && (needed[string(p.uid)] || needed[p.App] || needed[p.jobKey])
		return p.gone && !stays
	})
}

// apps returns the apps that were asked for, by namespace and name.
func (v *inventory) apps() []App {
	var drivers, executors []*pod
	for _, p := range v.pods {
		if p.driver {
			drivers = append(drivers, p)
		} else {
			executors = append(executors, p)
		}
	}
	g := &grouping{byDriver: map[types.UID]*App{}, byApp: map[string]*App{}, byJob: map[string][]*App{}}
	for _, p := range oldestFirst(drivers) {
		g.addDriver(p)
	}
	for _, p := range oldestFirst(executors) {
		g.addExecutor(p)
	}
	var apps []App
	for _, a := range g.apps {
		if a.selected && (len(v.names) == 0 || slices.ContainsFunc(v.names, a.answersTo)) {
			apps = append(apps, *a)
		}
	}
	slices.SortStableFunc(apps, func(a, b App) int { return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name)) })
	return apps
}

// oldestFirst sorts by creation. Within one second, an attempt that failed came before its retry.
func oldestFirst(pods []*pod) []*pod {
	rank := func(p *pod) int {
		if p.Status == spark.Failed {
			return 0
		}
		return 1
	}
	slices.SortFunc(pods, func(a, b *pod) int {
		return cmp.Or(a.created.Compare(b.created), rank(a)-rank(b), cmp.Compare(a.name, b.name))
	})
	return pods
}

type grouping struct {
	apps     []*App
	byDriver map[types.UID]*App
	byApp    map[string]*App
	byJob    map[string][]*App
}

func (g *grouping) open(p *pod, name, key string) *App {
	a := &App{Namespace: p.namespace, Name: name, Created: p.created, key: key, selected: p.selected}
	g.apps = append(g.apps, a)
	return a
}

// addDriver makes a Job's pod the next attempt of one that failed. A Job's other pods are apps of their own.
func (g *grouping) addDriver(p *pod) {
	var a *App
	siblings := g.byJob[p.jobKey]
	if i := slices.IndexFunc(siblings, func(a *App) bool { return a.Status == spark.Failed }); i >= 0 {
		a = siblings[i]
		a.History = append(a.History, a.Attempt)
	} else if p.job != "" && len(siblings) == 0 {
		a = g.open(p, p.job, string(p.uid))
	} else {
		a = g.open(p, p.name, string(p.uid))
	}
	if p.job != "" && len(a.History) == 0 {
		g.byJob[p.jobKey] = append(siblings, a)
	}
	a.Attempt = Attempt{Driver: p.name, Status: p.Status, Reason: p.Reason, Detail: p.Detail, Start: p.Started.UTC(), Finish: p.Finished.UTC()}
	a.Attempts += 1 + p.restarts
	a.Node, a.AppName, a.AppID, a.Version = p.node, p.appName, p.appID, p.version
	g.byDriver[p.uid] = a
	if p.App != "" {
		g.byApp[p.App] = a
	}
}

func (g *grouping) addExecutor(p *pod) {
	a := g.byDriver[p.Owner]
	if a == nil {
		if a = g.byApp[p.App]; a != nil && !a.Finish.IsZero() && p.created.After(a.Finish.Add(spark.StragglerTime)) {
			a = nil
		}
	}
	if a == nil {
		if p.App == "" {
			return
		}
		a = g.open(p, cmp.Or(p.appID, p.name), p.App)
		a.Attempts, a.Attempt = 1, Attempt{Status: spark.Unknown, Start: p.created, Detail: "no driver pod: the driver runs in client mode"}
		g.byApp[p.App] = a
	}
	if a.Driver == "" && !p.Status.Ended() {
		a.Status = spark.Running
	}
	if !p.gone {
		a.Executors.add(p.Status)
	}
	// A driver that Spark did not create has none of Spark's labels.
	a.AppName, a.AppID, a.Version = cmp.Or(a.AppName, p.appName), cmp.Or(a.AppID, p.appID), cmp.Or(a.Version, p.version)
}
