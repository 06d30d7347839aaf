// Package pipeline reads a project's sources and runs the steps that follow, which steps.go lists.
// Runner.Pass does so once, and a Queue keeps doing so in a server's background.
// What is stored decides what remains to do, so any step can be lost or repeated without harm.
package pipeline

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/flakeline/flakeline/internal/config"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/notify"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/throttle"
)

// Project is a project with what this process was told to do for it.
type Project struct {
	store.Project
	// Sources include the Actions of those Repos whose runs are read.
	Sources []Source
	Files   []FileSource
	// Repos are the GitHub repositories whose issues are mirrored.
	Repos []string
	Bot   BotSettings
	// Routes are where its news goes.
	Routes []notify.Route
	// Retention is the age at which runs expire; 0 for never.
	Retention time.Duration
	// Curation is nil unless a config file describes the project.
	Curation *Curation
	// Conventions is nil when Curation is.
	Conventions *config.Conventions
}

// Source is a place that holds runs. Its Location is as location.Resolve returns it.
type Source struct {
	Location string
	Options  source.Options
}

// Observer is told what a pass is doing. It must be safe for concurrent use.
type Observer interface {
	// Note is a guess or an omission that the user should hear of.
	Note(source, sentence string)
	// Unreadable names a file that could not be read.
	Unreadable(file, problem string)
	// Progress counts a source's builds or issues. The total is 0 where it is not known.
	Progress(source, unit string, done, total int)
}

// Runner runs the steps. It is safe for concurrent use.
type Runner struct {
	Store    *store.Store
	GitHub   *github.Client
	Observer Observer
	Now      func() time.Time
	// BotOff also covers the projects that this process was told nothing of.
	BotOff bool
	// Throttle is nil unless the work is in the background of a server.
	Throttle *throttle.Throttle

	// served has the projects of the latest Queue, by name.
	served atomic.Pointer[map[string]Project]
	// skippedRedrafts has the ids of the projects whose drafts are out of date because the throttle skipped them.
	skippedRedrafts sync.Map
	queryOnce       sync.Once
	query           *query.Reader
	// fileReadings has the last fileReading of each FileSource, by source id.
	fileReadings sync.Map
	// curators has the *curator of each project that a config file curates, by its id.
	curators sync.Map
}

// Query returns the process's one Reader, whose caches the steps share with the API and the pages.
func (r *Runner) Query() *query.Reader {
	r.queryOnce.Do(func() { r.query = query.New(r.Store, r.Throttle) })
	return r.query
}
