// Package heap paces the garbage collector for a server that keeps little and allocates much.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Pace lets the Go runtime use floor bytes before it collects, or a third above what is live if that is more.
// By default it collects each time a small heap doubles, which is hundreds of times a second under
// load; a fixed limit would instead make it collect without pause once the live data nears it.
// GOMEMLIMIT stays an upper bound, and with GOGC set nothing changes.
func Pace(floor func() int64) {
	if os.Getenv("GOGC") != "" {
		return
	}
	ceiling := debug.SetMemoryLimit(-1)
	var adjust func(struct{})
	adjust = func(struct{}) {
		// Stacks, per-processor caches and the runtime's own tables count against the limit too.
		overhead := read("/memory/classes/total:bytes") - read("/memory/classes/heap/released:bytes") -
			read("/memory/classes/heap/free:bytes") - read("/memory/classes/heap/objects:bytes")
		debug.SetMemoryLimit(min(ceiling, max(floor(), overhead+read("/gc/heap/live:bytes")*4/3)))
		runtime.AddCleanup(new([32]byte), adjust, struct{}{}) // runs after the next collection
	}
	adjust(struct{}{})
	debug.SetGCPercent(-1)
}

func read(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
