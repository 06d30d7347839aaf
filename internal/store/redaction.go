package store

import (
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/text/redact"
)

// redacted is storable for text that is only read.
func redacted(text string) string { return redact.Text(storable(text)) }

// redactor makes a project's names fit to store and to look up. Two that differ only in a secret stay two.
type redactor struct{ key redact.Key }

// namesOf gives each project a key of its own, or one who may upload to one could test guesses at another's secrets.
func (s *Store) namesOf(projectID int32) redactor {
	return redactor{binary.BigEndian.AppendUint32(slices.Clip(s.redactionKey), uint32(projectID))}
}

// StoredName is a name or an address as the project stores it: with a mark in the place of each secret.
func (s *Store) StoredName(projectID int32, name string) string { return s.namesOf(projectID).of(name) }

func (n redactor) of(name string) string { return n.key.Name(storable(name)) }

// list is nil for nil.
func (n redactor) list(all []string) []string { return mapped(all, n.of) }

// forms are what to look for: a part of a name may read as a secret when the whole name does not.
func (n redactor) forms(part string) []string {
	return slices.Compact([]string{storable(part), n.of(part)})
}

func (n redactor) inJSON(value any) (json.RawMessage, error) {
	document, err := json.Marshal(value)
	return json.RawMessage(redact.InJSON(string(document), n.key.Name)), err
}

// run cleans what came from file names and metadata, where any bytes can stand.
func (n redactor) run(run ci.Run) ci.Run {
	for _, name := range []*string{&run.Job, &run.Build, &run.Commit, &run.Branch, &run.HeadBranch, &run.DefaultBranch, &run.URL, &run.Location} {
		*name = n.of(*name)
	}
	run.Repo = storable(run.Repo)
	run.Pulls = mapped(run.Pulls, func(pull ci.Pull) ci.Pull { return ci.Pull{Number: pull.Number, Head: n.of(pull.Head)} })
	if run.Boards != nil {
		boards := *run.Boards
		boards.Tab, boards.Dashboards, run.Boards = n.of(boards.Tab), n.list(boards.Dashboards), &boards
	}
	return run
}

// report leaves the attempts as they are. Only the few names that are new, or have failed, are worth the time.
func (n redactor) report(r ci.Report) ci.Report {
	r.Shard, r.Path, r.Leg, r.Version = n.shard(r.Shard), n.of(r.Path), n.of(r.Leg), storable(r.Version)
	r.Problem, r.Unfinished, r.Warnings = redacted(r.Problem), redacted(r.Unfinished), mapped(r.Warnings, redacted)
	r.EmptySuites, r.StoppedSuites = n.list(r.EmptySuites), mapped(r.StoppedSuites, n.stop)
	homes := ci.SuiteHomes{}
	for pkg, suites := range r.SuiteHomes {
		homes[n.of(pkg)] = n.list(suites)
	}
	r.SuiteHomes = homes
	return r
}

// shard keeps the slot that an upload has added.
func (n redactor) shard(shard string) string {
	own := upload.ShardOf(shard)
	return n.of(own) + storable(shard[len(own):])
}

func (n redactor) stop(raw ci.Stop) ci.Stop {
	stop := raw
	stop.Suite, stop.LastSuite, stop.LastTest = n.of(raw.Suite), n.of(raw.LastSuite), n.of(raw.LastTest)
	if stop != raw {
		stop.LastKey = raw.OrderKey()
	}
	return stop
}

func mapped[T any](all []T, change func(T) T) []T {
	all = slices.Clone(all)
	for i := range all {
		all[i] = change(all[i])
	}
	return all
}
