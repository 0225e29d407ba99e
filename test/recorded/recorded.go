// Package recorded loads what real Spark jobs produced, from testdata/. It panics on a name that is not there.
package recorded

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// Event is one pod watch event.
type Event struct {
	Type   watch.EventType `json:"type"`
	Object *corev1.Pod     `json:"object"`
}

// File returns a file of testdata/, such as "reviews/executor.json".
func File(name string) []byte {
	content, err := os.ReadFile(path(name))
	must(err)
	return content
}

// PodNames lists the names that Pod takes.
func PodNames() []string {
	entries, err := os.ReadDir(path("pods"))
	must(err)
	var names []string
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".json"))
	}
	return names
}

// Pod returns a pod as a webhook receives it, such as "4.1.2-driver".
func Pod(name string) *corev1.Pod {
	pod := &corev1.Pod{}
	must(json.Unmarshal(File("pods/"+name+".json"), pod))
	return pod
}

// Events returns the watch events of a job: "succeeds", "throws" or "job-retried".
func Events(name string) []Event {
	var events []Event
	for line := range bytes.Lines(File("events/" + name + ".jsonl")) {
		var event Event
		must(json.Unmarshal(line, &event))
		events = append(events, event)
	}
	return events
}

func path(name string) string {
	_, self, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(self), "..", "..", "testdata", name)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// Submitted is AsSubmitted for the pod of a name.
func Submitted(name, namespace string) *corev1.Pod { return AsSubmitted(Pod(name), namespace) }

// AsSubmitted returns a recorded pod as a bare spark-submit sends it: with no account, and without what the API server added.
func AsSubmitted(seen *corev1.Pod, namespace string) *corev1.Pod {
	pod := seen.DeepCopy()
	pod.Namespace, pod.UID, pod.ResourceVersion, pod.ManagedFields = namespace, "", "", nil
	spec := &pod.Spec
	isToken := func(name string) bool { return strings.HasPrefix(name, "kube-api-access-") }
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return isToken(v.Name) })
	for i := range spec.Containers {
		c := &spec.Containers[i]
		c.VolumeMounts = slices.DeleteFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return isToken(m.Name) })
	}
	spec.ServiceAccountName, spec.DeprecatedServiceAccount = "", ""
	spec.Priority, spec.PreemptionPolicy, spec.Tolerations = nil, nil, nil
	return pod
}
