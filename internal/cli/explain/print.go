package explain

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/sparkwarden/sparkwarden/api/v1alpha1"
	"github.com/sparkwarden/sparkwarden/internal/cli/term"
	"github.com/sparkwarden/sparkwarden/internal/exporter"
	"github.com/sparkwarden/sparkwarden/pkg/spark"
)

const maxEvents = 15

// remedies are what to do next. POD stands for the pod's name and namespace.
var remedies = map[spark.Reason]string{
	spark.Starting:        "Wait. If it lasts, the Events name the volume or init container that holds it up.",
	spark.Unschedulable:   "Request less, loosen the pod's placement, or add nodes.",
	spark.ImagePull:       "Check the image's name and the pull secrets. The pod waits until it is deleted.",
	spark.ConfigError:     "Create the Secret or ConfigMap that is missing, or correct the security context.",
	spark.Error:           "Read Spark's log: kubectl logs POD",
	spark.OOMKilled:       "Raise spark.ROLE.memoryOverhead after a kill by the kernel, or spark.ROLE.memory after exit code 52.",
	spark.ExecutorsFailed: "Keep failed executors with spark.kubernetes.executor.deleteOnTermination=false, and explain one of them.",
	spark.InitFailed:      "Read the init container's log: kubectl logs POD",
	spark.Evicted:         "Run it again. If the node was short of disk or memory, request more; if it was drained, use a disruption budget.",
	spark.Preempted:       "Run it again, or give it a higher priority class.",
	spark.NodeLost:        "Run it again, and keep drivers off nodes that may go, such as spot nodes.",
	spark.Deadline:        "Raise activeDeadlineSeconds, or find out why the job took so long.",
	spark.Killed:          "Somebody or something deleted the pod; the API server's audit log says who.",
}

// report is lines under labels. Everything in it may come from the cluster.
type report struct{ strings.Builder }

func (r *report) add(label string, lines ...string) {
	label += ":"
	for _, line := range lines {
		if line != "" {
			fmt.Fprintf(r, "%-12s%s\n", label, term.Text(line))
			label = ""
		}
	}
}

func (f *findings) print(out io.Writer) error {
	r := &report{}
	r.add("Pod", f.namespace+"/"+f.name)
	if f.pod == nil {
		f.describeGone(r)
	} else {
		f.describeState(r)
		describePolicy(r, f.pod)
	}
	r.add("Events", eventLines(f.events)...)
	for _, err := range f.unread {
		r.add("Not read", err.Error())
	}
	_, err := io.WriteString(out, r.String())
	return err
}

func (f *findings) describeGone(r *report) {
	last := f.events[len(f.events)-1].InvolvedObject.UID // an earlier pod of this name says nothing about it
	for _, e := range slices.Backward(f.events) {
		if reason, detail, _ := strings.Cut(e.Message, ": "); e.Reason == exporter.FailureEventReason && e.InvolvedObject.UID == last {
			r.add("Status", fmt.Sprintf("%s (%s); the pod is gone, and this is from its Events", spark.Failed, reason))
			r.add("Why", detail)
			if !strings.Contains(remedies[spark.Reason(reason)], "POD") { // its log went with it
				r.add("Next", f.remedy(spark.Reason(reason), spark.Driver))
			}
			return
		}
	}
	r.add("Status", "the pod is gone or was never created; only its Events are left")
}

func (f *findings) describeState(r *report) {
	state, role := spark.StateOf(f.pod, false), spark.RoleOf(f.pod.Labels)
	r.add("Role", string(role))
	r.add("App", strings.TrimSpace(f.pod.Labels[spark.AppNameLabel]+" "+f.pod.Labels[spark.AppIDLabel]))
	r.add("Status", summary(state))
	r.add("Why", state.Detail)
	r.add("Next", f.remedy(state.Reason, role))
	r.add("Started", timestamp(state.Started))
	r.add("Finished", timestamp(state.Finished))
	if state.Status.Ended() && f.pod.Status.Phase == corev1.PodRunning && f.pod.DeletionTimestamp == nil {
		r.add("Lingering", runningContainers(f.pod)...)
	}
	if lines := executorLines(f.executors); len(lines) > 0 {
		r.add("Executors", lines...)
	} else if role == spark.Driver && state.Status == spark.Running {
		r.add("Executors", "none; if Spark wants some, the Events or its log say why it cannot create them")
	}
}

func (f *findings) remedy(reason spark.Reason, role spark.Role) string {
	return strings.NewReplacer("POD", fmt.Sprintf("-n %s %s --all-containers", f.namespace, f.name), "ROLE", string(role)).Replace(remedies[reason])
}

func summary(state spark.State) string {
	if state.Reason == "" {
		return string(state.Status)
	}
	return fmt.Sprintf("%s (%s)", state.Status, state.Reason)
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return fmt.Sprintf("%s (%s)", t.UTC().Format(time.RFC3339), ago(t))
}

func ago(t time.Time) string { return duration.HumanDuration(max(time.Since(t), 0)) + " ago" }

func runningContainers(pod *corev1.Pod) (lines []string) {
	for _, c := range pod.Status.ContainerStatuses {
		if c.State.Running != nil {
			lines = append(lines, fmt.Sprintf("container %s still runs and holds the pod's resources; a native sidecar would end with Spark", c.Name))
		}
	}
	return lines
}

// executorLines sums up executors by state, with one example of each trouble.
func executorLines(executors []corev1.Pod) (lines []string) {
	counts, examples := map[string]int{}, map[string]string{}
	for i := range executors {
		state := spark.StateOf(&executors[i], false)
		if counts[summary(state)]++; state.Detail != "" {
			examples[summary(state)] = fmt.Sprintf(", such as %s: %s", executors[i].Name, state.Detail)
		}
	}
	for _, state := range slices.Sorted(maps.Keys(counts)) {
		lines = append(lines, fmt.Sprintf("%d %s%s", counts[state], state, examples[state]))
	}
	return lines
}

// describePolicy shows the webhook's record, and the parts of the pod that policies most often set.
func describePolicy(r *report, pod *corev1.Pod) {
	policies := cmp.Or(pod.Annotations[v1alpha1.PoliciesAnnotation], "none applied; `kubectl sparkwarden doctor -n "+pod.Namespace+"` says whether one should have")
	r.add("Policies", strings.Split(policies, ",")...)
	r.add("Notes", strings.Split(pod.Annotations[v1alpha1.NotesAnnotation], "\n")...)
	r.add("Account", pod.Spec.ServiceAccountName)
	i := spark.Container(pod)
	if i < 0 {
		r.add("Container", "the pod does not tell which one runs Spark; name it in the annotation "+spark.DefaultContainerAnnotation)
		return
	}
	var mounts []string
	for _, mount := range pod.Spec.Containers[i].VolumeMounts {
		mounts = append(mounts, mount.Name+" at "+mount.MountPath)
	}
	r.add("Mounts", mounts...)
	if pod.Annotations["prometheus.io/scrape"] == "true" {
		r.add("Metrics", "on port "+pod.Annotations["prometheus.io/port"])
	}
}

func eventLines(events []corev1.Event) (lines []string) {
	if earlier := len(events) - maxEvents; earlier > 0 {
		lines, events = []string{fmt.Sprintf("(%d earlier ones)", earlier)}, events[earlier:]
	}
	for i := range events {
		lines = append(lines, fmt.Sprintf("%s  %s  %s: %s", ago(lastSeen(&events[i])), events[i].Type, events[i].Reason, events[i].Message))
	}
	return lines
}
