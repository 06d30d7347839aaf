package heaplimit

import (
	"context"
	"math"
	"runtime/debug"
	"testing"
)

func TestTheLimitStaysAboveTheLiveHeap(t *testing.T) {
	for _, test := range []struct {
		liveMB, limitMB int64
		percent         int
	}{{0, 340, 400}, {32, 340, 200}, {200, 340, 100}, {300, 432, 100}, {3000, 4032, 100}} {
		if limit, percent := settingsFor(test.liveMB << 20); limit != test.limitMB<<20 || percent != test.percent {
			t.Errorf("%+v: got %d MB and %d%%", test, limit>>20, percent)
		}
	}
}

func TestTheEnvironmentTurnsItOff(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	ended, end := context.WithCancel(t.Context())
	end()
	for _, test := range []struct {
		percent, limit string
		want           int64
	}{{"", "", usual}, {"50", "", math.MaxInt64}, {"", "1GiB", math.MaxInt64}} {
		t.Setenv("GOGC", test.percent)
		t.Setenv("GOMEMLIMIT", test.limit)
		debug.SetMemoryLimit(math.MaxInt64)
		Follow(ended)
		if got := debug.SetMemoryLimit(-1); got != test.want {
			t.Errorf("%+v: the limit is %d", test, got)
		}
	}
}
