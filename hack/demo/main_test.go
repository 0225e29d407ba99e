package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/sparkwarden/sparkwarden/test/harness"
)

func TestDemoShowsTheJobsAndLeavesNothing(t *testing.T) {
	printed, scratch := filepath.Join(t.TempDir(), "stdout"), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	out, err := os.Create(printed)
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	os.Stdout, out = out, os.Stdout
	err = run(t.Context())
	os.Stdout = out
	if err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(printed)
	for _, want := range []string{
		"No container runs", "+ account    spark-sa", "+ volume     data at /tmp/data", "+ JVM option -javaagent:",
		`spark_apps_submitted_total{namespace="default"} 2`, `spark_apps_succeeded_total{namespace="default"} 1`, `reason="error"} 1`,
	} {
		if !strings.Contains(string(text), want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestKubeconfigHasNoKeyThatSparkCannotRead(t *testing.T) {
	cluster, err := harness.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Stop()
	config, err := clientcmd.BuildConfigFromFlags("", cluster.Kubeconfig)
	if err != nil || config.BearerToken == "" || config.KeyData != nil {
		t.Errorf("%v, %v", config, err)
	}
}
