// Package source defines Source, the interface to any place that holds CI runs. Each kind of place
// has a subpackage, and package location lists them.
package source

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/text/glob"
	"github.com/flakeline/flakeline/internal/util/throttle"
)

// Source is a place that holds CI runs, opened for one pass. If it is also an io.Closer, it is closed
// after the pass. ByJob makes one for a place that can list each job's builds.
type Source interface {
	// Jobs names the parts that can be read independently, sorted and with the filters applied.
	// Servers divide them among themselves.
	Jobs() []string
	// Read calls save with the runs of those jobs that are new or have changed. After an error, what
	// was saved stays and the next pass resumes. A file with bad content is no error, but a Report with a Problem.
	Read(ctx context.Context, jobs []string, save SaveFunc) error
	// Preview says what Read would read of all jobs. It stores nothing.
	Preview(ctx context.Context) (Preview, error)
}

// SaveFunc stores runs in one transaction. It is not safe for concurrent use.
type SaveFunc func(context.Context, []*ci.Delivery) error

// Preview is the answer to a dry run.
type Preview struct {
	// Builds are those that no pass has stored.
	Builds []Build
	// Summary completes "would read", such as "3 new builds of 2 jobs".
	Summary string
}

// Kind is a kind of place, such as a folder or a bucket.
type Kind struct {
	// Name is for messages, such as "a bucket".
	Name string
	// Prefix begins the locations of this kind, such as "gs://".
	Prefix string
	// Remote means that it is read over the network and may hold years of runs. The first pass then
	// goes back 14 days by default, and later passes keep that bound.
	Remote bool
	// Resolve checks a location without using the network, and returns the spelling under which it is stored.
	Resolve func(location string) (string, error)
	Open    func(ctx context.Context, location string, options Options, env Env) (Source, error)
}

// Options are the settings of one pass. Each kind uses those that concern it. The zero value reads everything.
type Options struct {
	// Workflows and Artifacts are for GitHub Actions.
	Jobs, Workflows, Artifacts glob.Filter
	// Since leaves unread the runs that began before it, unless it is zero.
	Since time.Time
	// Now decides which runs are recent, and which have settled.
	Now time.Time
	// Recheck goes through every build of a long history, and not just the new, the recent and a slice of the rest.
	Recheck bool

	// Layout says which reports of a plain folder make up a run: "auto" (or empty), "runs" or "shards".
	Layout string
	// JobName is the job of a plain folder, by default the folder's name.
	JobName string
	// Repo is the OWNER/REPO of a plain folder, by default that of the git checkout around it.
	Repo string

	// GCSKeyFile is a service account's JSON key. GCSDefaultCredentials uses Google's
	// Application Default Credentials instead, whose search asks the cloud's metadata address.
	GCSKeyFile            string
	GCSDefaultCredentials bool
	// ProwURL is the address of Deck, for links to builds that state none.
	ProwURL string
}

// Env is what the program gives a source to work with. Without a database, only Memory and Note are set.
type Env struct {
	Memory Memory
	// Note tells the user of a guess or an omission, in a sentence.
	Note     func(sentence string)
	Progress func(unit string, done, total int)
	// SetStatus is for a source that may put work off. Any other has read everything when Read returns nil.
	SetStatus func(context.Context, Status) error
	Throttle  *throttle.Throttle
	GitHub    *github.Client
	Quota     SharedQuota
}

// SharedQuota is for a source that spends the same quota as the mirror of a repository's issues. Any field may be zero.
type SharedQuota struct {
	// Repo is what GitHub has just said of that repository.
	Repo ci.Repo
	// Yield lets the mirror have its turn. The source calls it after its first look at the recent runs.
	Yield func()
	// OnCaughtUp is called when the recent runs are read and older ones remain.
	OnCaughtUp func()
	// MaxOldRuns limits the older runs of one pass, so that the next soon looks for new ones.
	MaxOldRuns int
}

// Status is how far a source has been read.
type Status struct {
	// RunsLeft and LogsLeft count the runs, and the logs of green jobs, that are put off.
	RunsLeft, LogsLeft int
	// Notice says why the pass stopped early or read nothing, if that was no error.
	Notice string
	// Listed means that the pass has learnt of every run. Only then does it count as a success.
	Listed bool
	// Behind means that recent runs may be unread, so a live bot must wait.
	Behind bool
}
