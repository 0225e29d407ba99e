// Command kubectl-sparkwarden is the kubectl plugin.
package main

import (
	"fmt"
	"os"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubeconfigs that kubectl accepts work here too

	"github.com/sparkwarden/sparkwarden/internal/cli"
	"github.com/sparkwarden/sparkwarden/internal/cli/term"
)

func main() {
	streams := genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}
	if err := cli.Command(streams).Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", term.Lines(err.Error()))
		os.Exit(1)
	}
}
