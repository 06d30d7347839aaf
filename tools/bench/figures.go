package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"
)

// heading begins a table. It notes the load, as other work on the machine slows every figure.
func heading(title string, columns ...string) {
	if load, err := os.ReadFile("/proc/loadavg"); err == nil {
		title += " (load average " + strings.Fields(string(load))[0] + ")"
	}
	fmt.Printf("\n%s\n\n| %s |\n|%s\n", title, strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func row(format string, args ...any) { fmt.Printf("| "+format+" |\n", args...) }

// judge words how a figure stands to the most that it may be, and to its goal. The targets are those of the full size.
func (b *bench) judge(what string, figure, limit, goal float64) string {
	switch {
	case b.size < 1:
		return "-"
	case figure <= goal:
		return "goal"
	case figure <= limit:
		return "met"
	}
	b.misses = append(b.misses, what)
	return "MISSED"
}

// samples are the times that one kind of request took.
type samples []time.Duration

// millis is the percentile by nearest rank.
func (s samples) millis(percentile float64) float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(s))[int(math.Ceil(percentile/100*float64(len(s))))-1].Seconds() * 1000
}
