package main

import (
	"os"
	"strconv"
	"strings"
)

// cpuTimes are the ticks for which this machine has wanted a core, and those of them that its host withheld.
type cpuTimes struct{ wanted, stolen float64 }

// readCPUTimes gives zeros where the system does not tell.
func readCPUTimes() cpuTimes {
	stat, _ := os.ReadFile("/proc/stat")
	return parseCPUTimes(string(stat))
}

func parseCPUTimes(stat string) (times cpuTimes) {
	const idle, iowait, steal = 4, 5, 8
	line, _, _ := strings.Cut(stat, "\n")
	for i, field := range strings.Fields(line) {
		if ticks, err := strconv.ParseFloat(field, 64); err == nil && i <= steal && i != idle && i != iowait {
			if times.wanted += ticks; i == steal {
				times.stolen = ticks
			}
		}
	}
	return times
}

// stolenSince is a percentage.
func (t cpuTimes) stolenSince(before cpuTimes) float64 {
	return 100 * (t.stolen - before.stolen) / max(1, t.wanted-before.wanted)
}
