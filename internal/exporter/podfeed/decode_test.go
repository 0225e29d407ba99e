package podfeed

import (
	"bytes"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"

	"github.com/sparkwarden/sparkwarden/test/recorded"
)

func encoded(t *testing.T, names ...string) (*corev1.PodList, []byte) {
	list := &corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: "7", Continue: "next"}}
	for _, name := range names {
		pod := recorded.Pod(name)
		pod.TypeMeta = metav1.TypeMeta{}
		list.Items = append(list.Items, *pod)
	}
	data, err := runtime.Encode(protobuf.NewSerializer(nil, nil), list)
	if err != nil {
		t.Fatal(err)
	}
	return list, data
}

func TestListIsReadAsItWasWritten(t *testing.T) {
	want, data := encoded(t, recorded.PodNames()...)
	got := &corev1.PodList{}
	var err error
	if got.ListMeta, err = readList(bytes.NewReader(data), func(pod *corev1.Pod) { got.Items = append(got.Items, *pod) }); err != nil {
		t.Fatal(err)
	}
	if !equality.Semantic.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

// A short list that passed for a whole one would end the missing apps as unknown.
func TestListThatIsCutOffIsAnError(t *testing.T) {
	_, data := encoded(t, "4.1.2-driver", "2.4.5-executor")
	for length := range len(data) {
		pods := 0
		if _, err := readList(bytes.NewReader(data[:length]), func(*corev1.Pod) { pods++ }); err == nil && pods != 2 {
			t.Fatalf("%d of %d bytes gave %d pods and no error", length, len(data), pods)
		}
	}
	if _, err := readList(strings.NewReader(`{"kind": "PodList"}`), nil); err == nil || !strings.Contains(err.Error(), "protobuf") {
		t.Errorf("JSON gave %v", err)
	}
}
