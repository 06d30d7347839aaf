// Package heaplimit keeps a large process close to the memory that it needs.
package heaplimit

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// Go lets its heap double between collections. Beyond this much it gets only a third more than is live.
	usual = 340 << 20
	// A small heap would be collected many times a second during an ingest, so it may grow to this.
	roomy = 96 << 20
)

// Follow adjusts the collector to the live heap until ctx ends. GOGC and GOMEMLIMIT turn it off.
func Follow(ctx context.Context) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	// Nine tenths of a container's limit. Where there is none, or on an error, it is the largest int64.
	ceiling, _ := memlimit.Set()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for ticks, present := time.Tick(200*time.Millisecond), int64(-1); ; {
		metrics.Read(live)
		if bytes := int64(live[0].Value.Uint64()); bytes != present {
			present = bytes
			limit, percent := settingsFor(bytes)
			debug.SetMemoryLimit(min(limit, ceiling))
			debug.SetGCPercent(percent)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

// settingsFor gives the values of GOMEMLIMIT and GOGC that suit a live heap.
func settingsFor(live int64) (limit int64, percent int) {
	return max(usual, live*4/3+32<<20), int(min(400, max(100, 100*(roomy-live)/max(live, 1))))
}
