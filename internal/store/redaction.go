package store

import (
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/text/redact"
)

// Redacted makes text fit to store, without its secrets. Names need Names instead, which keeps them distinct.
func Redacted(text string) string { return redact.Text(Storable(text)) }

// Names makes a project's names fit to store and to look up. Two that differ only in a secret stay two.
type Names struct{ Key redact.Key }

// NamesOf gives each project a key of its own, or one who may upload to one could test guesses at another's secrets.
func (s *Store) NamesOf(projectID int32) Names {
	return Names{binary.BigEndian.AppendUint32(slices.Clip(s.RedactionKey), uint32(projectID))}
}

// StoredName is a name or an address as the project stores it: with a mark in the place of each secret.
func (s *Store) StoredName(projectID int32, name string) string { return s.NamesOf(projectID).Of(name) }

// Of returns a name as it is stored.
func (n Names) Of(name string) string { return n.Key.Name(Storable(name)) }

// List is nil for nil.
func (n Names) List(all []string) []string { return Mapped(all, n.Of) }

// Forms are what to look for: a part of a name may read as a secret when the whole name does not.
func (n Names) Forms(part string) []string {
	return slices.Compact([]string{Storable(part), n.Of(part)})
}

// InJSON encodes a value, with the secrets in its strings replaced.
func (n Names) InJSON(value any) (json.RawMessage, error) {
	document, err := json.Marshal(value)
	return json.RawMessage(redact.InJSON(string(document), n.Key.Name)), err
}

// Run cleans what came from file names and metadata, where any bytes can stand.
func (n Names) Run(run ci.Run) ci.Run {
	for _, name := range []*string{&run.Job, &run.Build, &run.Commit, &run.Branch, &run.HeadBranch, &run.DefaultBranch, &run.URL, &run.Location} {
		*name = n.Of(*name)
	}
	run.Repo, run.Machine = Storable(run.Repo), n.Machine(run.Machine)
	run.Pulls = Mapped(run.Pulls, func(pull ci.Pull) ci.Pull { return ci.Pull{Number: pull.Number, Head: n.Of(pull.Head)} })
	if run.Boards != nil {
		boards := *run.Boards
		boards.Tab, boards.Dashboards, run.Boards = n.Of(boards.Tab), n.List(boards.Dashboards), &boards
	}
	return run
}

// Machine cleans a machine's names.
func (n Names) Machine(m ci.Machine) ci.Machine {
	return ci.Machine{Runner: n.Of(m.Runner), Platform: n.Of(m.Platform)}
}

// Report leaves the attempts as they are. Only the few names that are new, or have failed, are worth the time.
func (n Names) Report(r ci.Report) ci.Report {
	r.Shard, r.Path, r.Leg, r.Version = n.Shard(r.Shard), n.Of(r.Path), n.Of(r.Leg), Storable(r.Version)
	r.Problem, r.Unfinished, r.Warnings = Redacted(r.Problem), Redacted(r.Unfinished), Mapped(r.Warnings, Redacted)
	r.EmptySuites, r.StoppedSuites = n.List(r.EmptySuites), Mapped(r.StoppedSuites, n.Stop)
	homes := ci.SuiteHomes{}
	for pkg, suites := range r.SuiteHomes {
		homes[n.Of(pkg)] = n.List(suites)
	}
	r.SuiteHomes, r.Machine = homes, n.Machine(r.Machine)
	return r
}

// Shard keeps the slot that an upload has added.
func (n Names) Shard(shard string) string {
	own := upload.ShardOf(shard)
	return n.Of(own) + Storable(shard[len(own):])
}

// Stop redacts the names of a stopped suite. If that changes one, it keeps the key of the name as written.
func (n Names) Stop(raw ci.Stop) ci.Stop {
	stop := raw
	stop.Suite, stop.LastSuite, stop.LastTest = n.Of(raw.Suite), n.Of(raw.LastSuite), n.Of(raw.LastTest)
	if stop != raw {
		stop.LastKey = raw.OrderKey()
	}
	return stop
}

// Mapped is lists.Map that leaves nil as nil, which is stored as null.
func Mapped[T any](all []T, change func(T) T) []T {
	all = slices.Clone(all)
	for i := range all {
		all[i] = change(all[i])
	}
	return all
}

// StorableRun also reads the run's ref.
func (n Names) StorableRun(run ci.Run) ci.Run {
	run.Try = max(run.Try, 1)
	run.Started, run.Finished = StorableTime(run.Started), StorableTime(run.Finished)
	return n.Run(run).ResolveRef()
}

// Condition is a rule's condition as it is stored, so that it matches redacted names and texts.
func (n Names) Condition(c curation.Condition) curation.Condition {
	return curation.Condition{Text: redact.Regexp(c.Text), Test: n.Key.Glob(c.Test), Job: n.Key.Glob(c.Job)}
}

// ConditionFor is Condition, given failures that it matched before they were redacted. Those show the secrets that
// it names without a key. These are replaced only if it then matches all of the failures again.
func (n Names) ConditionFor(c curation.Condition, failures []curation.Failure) curation.Condition {
	stored := Mapped(failures, func(f curation.Failure) curation.Failure {
		return curation.Failure{Job: n.Of(f.Job), Suite: n.Of(f.Suite), Test: n.Of(f.Test), Text: redact.Text(f.Text)}
	})
	c = n.Condition(c)
	matcher, _ := c.Compile() // It was checked before it was stored.
	mended := c
	for i, f := range stored {
		if !matcher.MatchesJob(f.Job) {
			mended.Job = n.Key.GlobFor(mended.Job, failures[i].Job)
		}
		if !matcher.MatchesTest(f.Suite, f.Test) {
			mended.Test = n.Key.GlobFor(n.Key.GlobFor(mended.Test, failures[i].Suite), failures[i].Test)
		}
		if !matcher.MatchesText(f.Text) {
			mended.Text = redact.RegexpFor(mended.Text, failures[i].Text)
		}
	}
	matcher, err := mended.Compile()
	if err != nil || slices.ContainsFunc(stored, func(f curation.Failure) bool { return !matcher.Matches(f) }) {
		return c
	}
	return mended
}
