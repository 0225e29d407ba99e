// Package gctuning sets the garbage collector's two knobs for the webhook and the exporter.
package gctuning

import (
	"os"
	"runtime/debug"
)

// ballast is never touched, so it takes no memory, but it counts as heap. It is in pieces of a MiB, since Go
// clears, and so touches, all of an allocation that begins in memory which was used before.
var ballast [][]byte

// Apply trades the collector's time for memory, unless the user has set GOGC. A program with a small heap and much
// garbage passes a ballast, so that the collector runs less often.
func Apply(ballastMiB int64) {
	if os.Getenv("GOGC") != "" {
		return
	}
	for range ballastMiB {
		ballast = append(ballast, make([]byte, 1<<20))
	}
	debug.SetGCPercent(50)
	// The chart sets GOMEMLIMIT to the container's limit, of which the program's code needs a part.
	debug.SetMemoryLimit(debug.SetMemoryLimit(-1)/4*3 + ballastMiB<<20)
}
