//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// patience is how long any one thing may take. It is generous because the machine may be busy.
const patience = 4 * time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually fails the test with check's last error unless it passes in time.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	err := check()
	for ; err != nil && time.Now().Before(deadline); err = check() {
		time.Sleep(500 * time.Millisecond)
	}
	must(t, err)
}

// try runs a program and returns its standard output, also when it fails. The error holds both outputs.
func try(stdin, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	var stderr strings.Builder
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	stdout, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s%s", program, strings.Join(args, " "), err, stdout, &stderr)
	}
	return string(stdout), err
}

// kubectl runs kubectl, which also finds the plugin: kubectl(t, "sparkwarden", "apps").
func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	output, err := try("", "kubectl", args...)
	must(t, err)
	return output
}

// apply applies YAML text in a namespace.
func apply(t *testing.T, namespace, manifests string) {
	t.Helper()
	must(t, tryApply(namespace, manifests))
}

func tryApply(namespace, manifests string) error {
	_, err := try(manifests, "kubectl", "apply", "--namespace", namespace, "--filename", "-")
	return err
}
