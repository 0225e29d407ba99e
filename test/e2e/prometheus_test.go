//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var interval = regexp.MustCompile(`(?m)^(\s*(?:scrape_interval|scrape_timeout|evaluation_interval)): .*`)

// startPrometheus gives the pod in testdata/tools.yaml the shipped configuration and rules. Tests shorten the
// intervals. Benchmarks do not, since each scrape costs the job CPU.
func startPrometheus() error {
	config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: toolsNamespace, Name: "prometheus"}, Data: map[string]string{}}
	for _, name := range []string{"prometheus.yaml", "alerts.yaml", "kubeflow-rules.yaml"} {
		content, err := os.ReadFile(filepath.Join(repository, "deploy", "monitoring", name))
		if err != nil {
			return err
		}
		if config.Data[name] = string(content); !benchmarking {
			config.Data[name] = interval.ReplaceAllString(string(content), "$1: 2s")
		}
	}
	return kube.Create(context.Background(), config)
}

// query runs an instant PromQL query.
func query(ctx context.Context, promQL string) (model.Vector, error) {
	body, err := clientset.CoreV1().Pods(toolsNamespace).
		ProxyGet("http", "prometheus", "9090", "/api/v1/query", map[string]string{"query": promQL}).DoRaw(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", promQL, err, body)
	}
	var answer struct{ Data struct{ Result model.Vector } }
	err = json.Unmarshal(body, &answer)
	return answer.Data.Result, err
}

// wantValue waits until a query gives one sample, with this value.
func wantValue(t *testing.T, promQL string, want float64) {
	t.Helper()
	eventually(t, func() error {
		got, err := query(t.Context(), promQL)
		if err == nil && (len(got) != 1 || float64(got[0].Value) != want) {
			return fmt.Errorf("%s gives [%v], want %v", promQL, got, want)
		}
		return err
	})
}

// wantCounts waits until a namespace's apps are counted so, and none is pending or running.
func wantCounts(t *testing.T, namespace string, succeeded, failed float64) {
	t.Helper()
	for metric, want := range map[string]float64{
		"submitted_total": succeeded + failed, "succeeded_total": succeeded, "failed_total": failed,
		"unknown_total": 0, "pending": 0, "running": 0,
	} {
		wantValue(t, fmt.Sprintf(`sum(spark_apps_%s{namespace=%q})`, metric, namespace), want)
	}
}
