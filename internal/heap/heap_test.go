package heap

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

func TestTheLimitFollowsWhatIsLive(t *testing.T) {
	const floor, large = 32 << 20, 128 << 20
	t.Setenv("GOGC", "")
	Pace(func() int64 { return floor })
	await := func(reached func(limit int64) bool) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); !reached(debug.SetMemoryLimit(-1)); runtime.GC() {
			if time.Now().After(deadline) {
				t.Fatalf("the limit stays at %d", debug.SetMemoryLimit(-1))
			}
		}
	}
	held := make([]byte, large)
	await(func(limit int64) bool { return limit > large*4/3 })
	runtime.KeepAlive(held)
	await(func(limit int64) bool { return limit == floor })
}
