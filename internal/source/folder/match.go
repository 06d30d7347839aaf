package folder

import (
	"path"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/source/blob"
)

// stem is a name without the endings that packing adds, so that run-1.tar.gz is known for run-1.
func stem(name string) string {
	for slices.Contains([]string{".gz", ".tgz", ".tar", ".zip"}, path.Ext(name)) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

func stems(reportPath string) string {
	parts := strings.Split(reportPath, "/")
	for i := range parts {
		parts[i] = stem(parts[i])
	}
	return strings.Join(parts, "/")
}

// rule pairs reports that have equal content and equal keys. An empty key pairs with nothing.
type rule struct {
	seen func(*seenReport) string
	old  func(*oldReport) string
	// allows may be nil.
	allows func(*seenReport, *oldReport) bool
}

func when(condition bool, key string) string {
	if condition {
		return key
	}
	return ""
}

// rules go from the surest to the least sure. Equal content alone proves nothing, as two green runs can write the same bytes.
var rules = []rule{
	// The file is untouched.
	{seen: func(s *seenReport) string { return s.Path + "\x00" + s.Version }, old: func(o *oldReport) string { return o.Path + "\x00" + o.fileVersion() }},
	// It was moved, which keeps its time.
	{seen: func(s *seenReport) string { return s.Version }, old: func(o *oldReport) string { return when(o.of.filesChanged, o.fileVersion()) }},
	// It was touched, copied over or packed where it was.
	{
		seen: func(s *seenReport) string { return stems(s.Path) },
		old: func(o *oldReport) string {
			return when((o.of.filesChanged || o.of.foreign) && !isRetired(o.of.Build), stems(o.Path))
		},
	},
	// It has another name within its run, or it was uploaded to that run too.
	{
		seen: func(s *seenReport) string { return stem(s.in.id) },
		old:  func(o *oldReport) string { return when(o.of.filesChanged || o.uploaded(), stem(o.of.Build)) },
	},
	// It was copied away, and the time in it shows whose it is.
	{seen: func(s *seenReport) string { return when(!s.Time.IsZero(), "timed") }, old: func(o *oldReport) string { return when(o.of.filesChanged, "timed") }},
	// It was copied away just before a later run overwrote it.
	{
		seen: func(*seenReport) string { return "rotated" },
		old:  func(o *oldReport) string { return when(o.of.filesChanged && o.of.successor != nil, "rotated") },
		allows: func(s *seenReport, o *oldReport) bool {
			return s.in.underName == nil || s.in.underName.Started.Before(o.of.Started)
		},
	},
}

// pair finds the stored report that each seen one is, by one rule. A stored report is found only once.
func (r rule) pair(runs []*run, olds []*oldRun) {
	waiting := map[string][]*oldReport{}
	for _, stored := range olds {
		for _, old := range stored.reports {
			if key := r.old(old); key != "" && old.now == nil {
				waiting[string(old.Hash)+key] = append(waiting[string(old.Hash)+key], old)
			}
		}
	}
	for _, run := range runs {
		for _, seen := range run.seen {
			key := string(seen.Hash[:]) + r.seen(seen)
			if queue := waiting[key]; seen.same == nil && len(queue) > 0 && (r.allows == nil || r.allows(seen, queue[0])) {
				seen.same, queue[0].now, waiting[key] = queue[0], seen, queue[1:]
			}
		}
	}
}

// pairRecreated finds the runs that were renamed by copy and delete, and state no time. All their durations must agree,
// and as many runs of that content must have come as have ever been stored, all of which are gone. Otherwise it is
// a job that writes the same bytes each time, and whose old runs are cleared away.
func pairRecreated(runs []*run, olds []*oldRun) {
	stored, come := map[string][]*oldRun{}, map[string][]*run{}
	for _, old := range slices.Backward(olds) {
		if !slices.ContainsFunc(old.reports, func(o *oldReport) bool { return o.now != nil }) {
			stored[old.content()] = append(stored[old.content()], old)
		}
	}
	for _, r := range runs {
		isNew := (r.underName == nil || r.underName.isVacancy()) && !slices.ContainsFunc(r.seen, func(s *seenReport) bool { return s.same != nil })
		if isNew && slices.ContainsFunc(r.seen, func(s *seenReport) bool { return s.measured }) {
			come[r.content()] = append(come[r.content()], r)
		}
	}
	anyReport := rule{seen: func(*seenReport) string { return "any" }, old: func(*oldReport) string { return "any" }}
	for content, runs := range come {
		gone := stored[content]
		if len(gone) != len(runs) || slices.ContainsFunc(gone, func(old *oldRun) bool { return !old.filesChanged }) {
			continue
		}
		for i := range runs {
			anyReport.pair(runs[i:i+1], gone[i:i+1])
		}
	}
}

// sure reports whether seen is its stored report even if the rest of their runs differ. Otherwise a later run may
// have written the same bytes, or a build cache, which keeps only passes, may have replayed them.
func (s *seenReport) sure() bool {
	return s.Version == s.same.fileVersion() || !s.Time.IsZero() && len(s.Attempts) > 0
}

func (s *seenReport) unpair() { s.same.now, s.same = nil, nil }

// findCompletions links the reports that were stored half written with what they have become.
func findCompletions(runs []*run, olds []*oldRun, grewFrom func(*seenReport, *oldReport) bool) {
	byPath, damaged := map[string][]*oldReport{}, []*oldReport(nil)
	for _, stored := range olds {
		for _, old := range stored.reports {
			if old.now != nil || old.uploaded() || !stored.filesChanged || isRetired(stored.Build) {
				continue
			}
			if byPath[old.Path] = append(byPath[old.Path], old); old.Damaged {
				damaged = append(damaged, old)
			}
		}
	}
	for _, r := range runs {
		for _, seen := range r.seen {
			complete := func(candidates []*oldReport, holds func(*oldReport) bool) {
				for _, old := range candidates {
					if old.completedBy == nil && holds(old) {
						old.completedBy, seen.completes = seen, append(seen.completes, old)
					}
				}
			}
			complete(byPath[seen.Path], func(old *oldReport) bool { return repairs(seen, old) || grewFrom(seen, old) })
			// A damaged archive, or a folder that we could not open, stands for the reports in it.
			top, _, _ := strings.Cut(seen.Path, "/")
			complete(slices.Concat(byPath[blob.ReportPath(seen.file)], byPath[top]), func(old *oldReport) bool { return old.Path != seen.Path && old.Worthless() })
			// Some tools write under another name until they are done.
			if seen.same == nil && seen.completes == nil {
				complete(damaged, func(old *oldReport) bool {
					return seen.completes == nil && old.Path != seen.Path && grewFrom(seen, old)
				})
			}
		}
	}
}
