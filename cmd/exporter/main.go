// The exporter counts Spark apps and serves the counts to Prometheus.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/sparkwarden/sparkwarden/internal/exporter"
)

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50) // the exporter is mostly idle, so memory is worth more than the collector's time
		// The chart sets GOMEMLIMIT to the container's limit, of which the program's code needs a part.
		debug.SetMemoryLimit(debug.SetMemoryLimit(-1) / 4 * 3)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := exporter.Command().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}
