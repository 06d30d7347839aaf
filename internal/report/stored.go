package report

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// Report is the file as a run stores it under path. The error of its reading, if any, becomes the
// Problem, so pass only one of IsBadContent: after any other, read the file again.
func (f File) Report(path string, fault error) ci.Report {
	format := formatNamed(f.Format)
	report := ci.Report{
		Path: CleanName(path), Hash: f.Hash, Attempts: inModule(f.Attempts, path),
		Format: string(f.Format), Time: f.Time, Warnings: f.Warnings, PassesUnlisted: f.PassesUnlisted,
		Unfinished: f.Unfinished, EmptySuites: f.EmptySuites, StoppedSuites: f.StoppedSuites, Runner: f.Runner,
		LastTests: f.LastTests, InOrder: !f.Unordered && !format.unordered, Shown: f.Shown, SuiteHomes: f.SuiteHomes,
		BrokenOff: f.BrokenOff, Console: f.Format != "" && format.read == nil,
	}
	if fault != nil {
		report.Problem = CleanName(fault.Error())
	}
	return report
}

// Counts reports whether a file that was found among others belongs to a run's reports. It does if it has
// a format, or if it has a report's extension and is not sound XML of another kind, such as coverage.
func Counts(name string, found Format, fault error) bool {
	extension := path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	meant := extension != "" && slices.ContainsFunc(formats, func(f format) bool { return f.extension == extension })
	return found != "" || meant && !errors.Is(fault, ErrOtherXML)
}

var (
	moduleFolder = regexp.MustCompile(`([^/]+)/(?:target/(?:surefire|failsafe)-reports|build/test-results)/`)
	notAModule   = regexp.MustCompile(`(?i)^\.\.?$|(?:^|[^a-z])(?:attempt|try|retry|rerun|run|build|shard)(?:$|[^a-z])|^[\d_.-]+$`)
)

// inModule adds to a report's origins the Maven or Gradle module that its path shows.
func inModule(attempts []ci.Attempt, path string) []ci.Attempt {
	found := moduleFolder.FindStringSubmatch(path)
	if found == nil || notAModule.MatchString(found[1]) {
		return attempts
	}
	attempts, origins := slices.Clone(attempts), map[*ci.Origin]*ci.Origin{nil: nil}
	for i, a := range attempts {
		if _, known := origins[a.Origin]; !known {
			origin := *a.Origin
			origin.Root, origins[a.Origin] = found[1], &origin
		}
		attempts[i].Origin = origins[a.Origin]
	}
	return attempts
}
