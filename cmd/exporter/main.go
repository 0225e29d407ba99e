// The exporter counts Spark apps and serves the counts to Prometheus.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/sparkwarden/sparkwarden/internal/exporter"
	"github.com/sparkwarden/sparkwarden/internal/gctuning"
)

func main() {
	gctuning.Apply(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := exporter.Command().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}
