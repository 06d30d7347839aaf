package main

import "testing"

func TestStolenTimeIsAShareOfTheTimeWanted(t *testing.T) {
	before := parseCPUTimes("cpu  100 0 50 900 10 0 0 20 7 0\ncpu0 1 1 1 1 1 1 1 1 1 1\n")
	after := parseCPUTimes("cpu  150 0 70 5000 90 0 5 45 30 0\n")
	if got := after.stolenSince(before); got != 25 {
		t.Errorf("%v%% was stolen, want 25%%", got)
	}
	if got := parseCPUTimes("").stolenSince(cpuTimes{}); got != 0 {
		t.Errorf("%v%% was stolen where the system does not tell", got)
	}
}

func TestProcessorTimeIsThatOfAProcessAndItsChildren(t *testing.T) {
	const stat = "71 (a (b) c) S 70 71 71 0 -1 4194304 900 0 0 0 100 20 3 4 20 0 1 0 5555"
	for pid, want := range map[string]float64{"71": 1.27, "70": 1.27, "7": 0} {
		if got := processorTimeIn(stat, pid).Seconds(); got != want {
			t.Errorf("process %s: %g s, want %g", pid, got, want)
		}
	}
}
