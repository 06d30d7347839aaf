package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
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

// processorTime is what a process and its children, living or ended, have used so far. It is 0 where the system does not tell.
func processorTime(pid int) (used time.Duration) {
	files, _ := filepath.Glob("/proc/[0-9]*/stat") // The pattern is well formed.
	for _, file := range files {
		stat, _ := os.ReadFile(file) // The process may have ended.
		used += processorTimeIn(string(stat), strconv.Itoa(pid))
	}
	return used
}

// processorTimeIn reads a line of /proc/PID/stat, if it is that of the process or of a child.
func processorTimeIn(stat, pid string) (used time.Duration) {
	// The fields are counted from after the name, which may hold spaces.
	const parent, firstTime, times, tick = 1, 11, 4, 10 * time.Millisecond
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) < firstTime+times || fields[parent] != pid && !strings.HasPrefix(stat, pid+" ") {
		return 0
	}
	for _, field := range fields[firstTime:][:times] {
		ticks, _ := strconv.Atoi(field)
		used += time.Duration(ticks) * tick
	}
	return used
}
