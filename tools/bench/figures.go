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

// repeats is how often a figure is taken whose median counts.
const repeats = 3

// samples are the times that one kind of request took.
type samples []time.Duration

// millis is the percentile by nearest rank.
func (s samples) millis(percentile float64) float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(s))[int(math.Ceil(percentile/100*float64(len(s))))-1].Seconds() * 1000
}

// seconds is the median.
func (s samples) seconds() float64 { return s.millis(50) / 1000 }

// number has three digits, or all before the point. 0 stands for no figure.
func number(value float64) string {
	switch {
	case value == 0:
		return ""
	case value >= 100:
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}
