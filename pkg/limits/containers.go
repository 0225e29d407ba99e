package limits

import (
	"strconv"

	"github.com/goccy/go-json/v2"
	corev1 "k8s.io/api/core/v1"
)

// cameWithJob reports whether the pod's creator listed a container, and no webhook added it. The API server
// records that before it calls any. Without that record every container counts, and so does each of the
// Kubeflow operator's pods, whose webhook adds the application's own.
func cameWithJob(pod *corev1.Pod, container string) bool {
	recorded := false
	for _, entry := range pod.ManagedFields {
		var fields struct {
			Spec struct {
				Containers     map[string]struct{} `json:"f:containers"`
				InitContainers map[string]struct{} `json:"f:initContainers"`
			} `json:"f:spec"`
		}
		if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			continue
		}
		item := `k:{"name":` + strconv.Quote(container) + `}`
		_, isContainer := fields.Spec.Containers[item]
		if _, isInit := fields.Spec.InitContainers[item]; isContainer || isInit {
			return true
		}
		recorded = recorded || len(fields.Spec.Containers) > 0
	}
	return !recorded || pod.Labels["sparkoperator.k8s.io/launched-by-spark-operator"] == "true"
}
