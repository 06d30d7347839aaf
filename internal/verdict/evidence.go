package verdict

import (
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

const (
	// A test that fails in this many outages running is not waiting for the infrastructure any more.
	outagesToBreak = 5
	// Pull requests can start that many runs in a minute, so theirs must also last this long.
	longestOutageOfPulls = 12 * time.Hour
	// After this many failures running that are another's, what was known of a test is out of date.
	silentRunsToForget = 3
)

type outcome uint8

const (
	passed outcome = iota
	failed
	// flaked is a failure and a pass of the same code.
	flaked
)

// seen is a test's result in one run. It passed if it has no failures.
type seen struct {
	run            int
	failures       []Failure
	outage, folded bool
}

func (s seen) outcome() outcome {
	switch {
	case len(s.failures) == 0:
		return passed
	case s.failures[0].Flaked:
		return flaked
	}
	return failed
}

// setAside returns why a result says nothing of its test whatever came before it, or else Counted.
func (s seen) setAside(run Run) ci.Finding {
	switch {
	case s.folded:
		return ci.Folded
	case s.outcome() != passed && !slices.ContainsFunc(s.failures, func(f Failure) bool { return !f.Infrastructure }):
		return ci.Infrastructure
	case s.outcome() == failed && run.Result == ci.Aborted:
		return ci.InAborted
	}
	return ci.Counted
}

// observation is a result that says something about its test. It can become known at a later run
// than its own.
type observation struct {
	outcome      outcome
	run, knownAt int
	// cause is the cluster of a failure.
	cause int64
}

// weigh keeps the results that are evidence about the test. It tells find what it makes of each
// failure, and tells it again if later runs explain one. Silences are the runs from which nothing is
// known of the test until its next evidence.
func weigh(h History, results []seen, find func(run int, finding ci.Finding)) (evidence []observation, silences []int) {
	r := record{history: h, find: find, passedCode: map[string]bool{}, failedCode: map[string][]seen{}, downCode: map[string][]int{}, clusters: map[int64]*clusterRecord{}}
	var inOutage []seen
	silentRuns, breakage := 0, false
	for _, result := range results {
		ready := []seen{result}
		switch finding := result.setAside(h.Runs[result.run]); {
		case finding != ci.Counted:
			find(result.run, finding)
			if finding == ci.InAborted {
				continue
			}
			if silentRuns++; silentRuns == silentRunsToForget {
				silences = append(silences, result.run)
			}
			continue
		case result.outcome() == failed && result.outage:
			r.noteOutage(result)
			if !breakage {
				inOutage = append(inOutage, result)
				if breakage = h.outlastsAnOutage(inOutage); !breakage {
					continue
				}
				ready = inOutage
			}
		default:
			inOutage, breakage = nil, false
		}
		for _, s := range ready {
			if said, matters := r.weigh(s); matters {
				said.knownAt = result.run
				evidence, silentRuns = append(evidence, said), 0
			}
		}
	}
	if len(evidence) == 0 || evidence[0].knownAt > results[0].run {
		silences = slices.Insert(silences, 0, results[0].run)
	}
	return evidence, silences
}

func (h History) outlastsAnOutage(streak []seen) bool {
	lasted := h.Runs[streak[len(streak)-1].run].Started.Sub(h.Runs[streak[0].run].Started)
	return len(streak) >= outagesToBreak && (!h.Presubmit || lasted >= longestOutageOfPulls)
}

// record is what one test has done so far.
type record struct {
	history    History
	find       func(run int, finding ci.Finding)
	passedCode map[string]bool
	failedCode map[string][]seen
	// downCode holds the outages in which it failed, by their code, until that passes.
	downCode map[string][]int
	clusters map[int64]*clusterRecord
}

func (r record) noteOutage(s seen) {
	code := r.history.Runs[s.run].Code
	if r.passedCode[code] {
		r.find(s.run, ci.ProvenOutage)
		return
	}
	if r.find(s.run, ci.InOutage); code != "" {
		r.downCode[code] = append(r.downCode[code], s.run)
	}
}

type clusterRecord struct {
	pulls []int
	// unexplained are its runs, while it could still be one pull request's own fault.
	unexplained []int
}

func (s seen) said(result outcome) observation {
	said := observation{outcome: result, run: s.run}
	if len(s.failures) > 0 {
		said.cause = s.failures[0].Cluster
	}
	return said
}

func (r record) weigh(s seen) (_ observation, matters bool) {
	code, result := r.history.Runs[s.run].Code, s.outcome()
	if result == flaked || result == failed && !s.outage && r.passedCode[code] {
		r.find(s.run, ci.ProvenFlake)
		result = flaked
	}
	if result == failed {
		// A pass once a long outage is over proves no flake.
		if code != "" && !s.outage {
			r.failedCode[code] = append(r.failedCode[code], s)
		}
		if r.history.Presubmit {
			return s.said(failed), r.hitAnotherPull(s)
		}
		r.find(s.run, ci.Counted)
		return s.said(failed), true
	}
	for _, run := range r.downCode[code] {
		r.find(run, ci.ProvenOutage)
	}
	delete(r.downCode, code)
	earlier := r.failedCode[code]
	delete(r.failedCode, code)
	r.passedCode[code] = code != ""
	for _, failure := range earlier {
		r.find(failure.run, ci.ProvenFlake)
		if cluster := r.clusters[failure.failures[0].Cluster]; cluster != nil {
			cluster.unexplained = slices.DeleteFunc(cluster.unexplained, func(run int) bool { return run == failure.run })
		}
	}
	if len(earlier) > 0 {
		// The run that passes is the proof, but the one that failed is the bad one.
		return earlier[0].said(flaked), true
	}
	return s.said(result), true
}

// hitAnotherPull takes a failure on a pull request as that request's own fault, unless the same
// specific failure has hit an unrelated one.
func (r record) hitAnotherPull(s seen) bool {
	r.find(s.run, ci.Unexplained)
	failure, pulls := s.failures[0], r.history.Runs[s.run].Pulls
	if failure.Generic || len(pulls) == 0 {
		return false
	}
	cluster := r.clusters[failure.Cluster]
	if cluster == nil {
		cluster = &clusterRecord{}
		r.clusters[failure.Cluster] = cluster
	}
	unrelated := len(cluster.pulls) > 0 && !overlap(pulls, cluster.pulls)
	cluster.pulls, cluster.unexplained = append(cluster.pulls, pulls...), append(cluster.unexplained, s.run)
	if unrelated {
		for _, run := range cluster.unexplained {
			r.find(run, ci.Counted)
		}
		cluster.unexplained = nil
	}
	return unrelated
}

func overlap(a, b []int) bool {
	return slices.ContainsFunc(a, func(pull int) bool { return slices.Contains(b, pull) })
}
