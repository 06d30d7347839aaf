package upload

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
)

// place gives a report its shard and version, and tells whether the run lacks it. Matrix legs and reruns
// call their files alike, so a file stands beside the others of its name, unless it completes one.
func place(report ci.Report, upload Upload, stored []ci.Report) (_ ci.Report, isNew bool) {
	report.Shard, report.ShardAttempt, report.Leg = upload.Shard+slotMark, upload.ShardAttempt, upload.Leg
	report.Version = fmt.Sprintf("%s%s %x%s", Mark, partOf(report, upload), report.Hash, report.Version)
	if report.Problem != "" || report.BrokenOff && !upload.exited {
		report.Version += fragmentMark
	}
	replaced := fmt.Sprintf("%s%x", replacedMark, report.Hash)
	isSibling := func(old ci.Report) bool {
		return strings.HasPrefix(old.Version, Mark) && ShardOf(old.Shard) == upload.Shard && old.ShardAttempt == upload.ShardAttempt
	}
	for _, old := range stored {
		fromSource := !strings.HasPrefix(old.Version, Mark) && !old.FromLog
		sound := old.Problem == "" && report.Problem == ""
		if old.Hash == report.Hash && (isSibling(old) || fromSource) && (sound || old.Path == report.Path && report.Problem != "") {
			return report, false
		}
		if isSibling(old) && strings.Contains(old.Version, replaced) {
			return report, false
		}
	}
	inSlot := func(old ci.Report) bool { return old.Shard == report.Shard && old.Path == report.Path }
	completed := slices.IndexFunc(stored, func(old ci.Report) bool {
		return isSibling(old) && old.Leg == upload.Leg && old.Path == report.Path && completes(report, old)
	})
	if completed >= 0 {
		report.Shard = stored[completed].Shard
		report.Version += replacedBy(stored[completed])
	}
	for slot := 2; completed < 0 && slices.ContainsFunc(stored, inSlot); slot++ {
		report.Shard = fmt.Sprint(upload.Shard, slotMark, slot)
	}
	if upload.Run.Result == ci.Aborted {
		report.Attempts = slices.DeleteFunc(slices.Clone(report.Attempts), func(a ci.Attempt) bool { return a.CutOff })
	}
	return report, true
}

// These follow the rest of a Version. The first marks what may be only the beginning of
// another report, and the second comes before the hash of each report that this one has replaced.
const (
	fragmentMark = " fragment"
	replacedMark = " replaced:"
)

// IsFragment reports whether a stored report is damaged or stops short, by its Version.
func IsFragment(version string) bool {
	return strings.HasPrefix(version, Mark) && strings.Contains(version, fragmentMark)
}

// replacedBy lists old and all that it has replaced, so that sending those again changes nothing.
func replacedBy(old ci.Report) string {
	list := fmt.Sprintf("%s%x", replacedMark, old.Hash)
	if at := strings.Index(old.Version, replacedMark); at >= 0 {
		list += old.Version[at:]
	}
	return list
}

// slotMark begins what is added to the sender's name for a shard, to keep files of one name apart.
const slotMark = "~"

// ShardOf is the sender's name for a stored report's shard.
func ShardOf(stored string) string {
	if at := strings.LastIndex(stored, slotMark); at >= 0 {
		return stored[:at]
	}
	return stored
}

// These begin the part of a Version that says what may replace the report.
const (
	whole   = "whole"
	damaged = "damaged"
	cutOff  = "cut"
	// growing is console output that is whole so far.
	growing = "log"
)

// partOf describes a report that may be only a part of its file. A runner that has exited writes no more, but the next may append to its log.
func partOf(report ci.Report, upload Upload) string {
	kind := cutOff
	switch {
	case report.Problem != "":
		kind = damaged
	case report.Console && report.Unfinished == "":
		kind = growing
	case report.Unfinished == "" || upload.exited:
		return whole
	}
	results := resultsOf(report, kind)
	return fmt.Sprintf("%s %d %x", kind, len(results), hashOf(results))
}

// completes reports whether old is damaged, cut off or a log that has grown since, and replacing it with report loses no failure.
func completes(report, old ci.Report) bool {
	var kind string
	var count int
	var hash uint64
	if _, err := fmt.Sscanf(old.Version, Mark+"%s %d %x ", &kind, &count, &hash); err != nil || kind != damaged && kind != cutOff && kind != growing {
		return false
	}
	// Quiet output may have no result but the packages that it shows.
	if kind == growing && ci.JoinSuites(report.Shown, old.Shown) != ci.JoinSuites(report.Shown) {
		return false
	}
	results := resultsOf(report, kind)
	// Output that was cut off must go on, or else this is only the same tests on another platform.
	goesOn := len(results) > count || kind == damaged || kind == growing && report.Shown != old.Shown
	return goesOn && len(results) >= count && hashOf(results[:count]) == hash
}

// resultsOf lists what a replacement must begin with: a damaged report's failures, or all the results of any other.
func resultsOf(report ci.Report, kind string) (results []string) {
	for _, a := range report.Attempts {
		switch {
		case a.CutOff:
		case kind == growing:
			results = append(results, fmt.Sprint(a.Suite, a.Test, a.Status, a.Duration, a.Text))
		case kind == cutOff:
			results = append(results, fmt.Sprint(a.Test, a.Status, a.Duration))
		case a.Status == ci.Failed:
			results = append(results, a.Suite+" "+a.Test)
		}
	}
	return results
}

func hashOf(results []string) uint64 { return xxh3.HashString(strings.Join(results, "\x00")) }
