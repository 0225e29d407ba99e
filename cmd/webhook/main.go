// The webhook gives Spark pods what their policies ask for. As an init container, it delivers the JMX agent.
package main

import (
	"fmt"
	"os"

	"github.com/sparkwarden/sparkwarden/internal/webhook"
)

func main() {
	if err := webhook.Command().Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}
