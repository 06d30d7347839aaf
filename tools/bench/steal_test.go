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
