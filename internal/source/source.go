// Package source is what the pipeline asks of any place that holds CI runs.
package source

import (
	"context"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
)

// Source is a place that holds CI runs. A value serves one pass.
type Source interface {
	// Jobs names the jobs to read, sorted, with the filters applied.
	Jobs(ctx context.Context) ([]string, error)
	// Builds lists the builds of a job that need a look. It stores nothing.
	Builds(ctx context.Context, job string) (Listing, error)
	// Read looks at a build. It returns nil if all is as stored, and is safe for concurrent use.
	// A file with bad content is a Report with a Problem; an error means that a later pass may succeed.
	Read(ctx context.Context, build Build) (*ci.Delivery, error)
}

// Build is a build that needs a look.
type Build struct {
	Job, ID string
	// Location is where its files are, for people.
	Location string
	// Stored is nil for a build that no pass has stored.
	Stored *ci.Receipt
	// Handle is the source's own note on how to read the build.
	Handle any
}

// Listing is what a pass has to do for one job.
type Listing struct {
	// Builds are oldest first, as far as that is known before reading them.
	Builds []Build
	// PassedOver replaces what Memory holds for the job. It is nil when that has not changed.
	PassedOver *sourcestate.PassedOver
	// Mark replaces what Memory holds for the job, once all of Builds have been read. It is nil for a short history.
	Mark *sourcestate.Mark
	sourcestate.Changes
	// Notes are guesses and omissions that the user should hear of, a sentence each.
	Notes []string
}

// Memory is what earlier passes stored. It is safe for concurrent use.
type Memory interface {
	// ClaimJob gives a run its repository's present name, and the job under which that repository's runs are stored.
	ClaimJob(ctx context.Context, run ci.Run) (ci.Run, error)
	// Expect shows it names that the source has found. It answers with those as they are, though it stores them without their secrets.
	Expect(names ...string)
	// Receipts are the job's stored runs, by their ci.Run.Key.
	Receipts(ctx context.Context, job string) (map[string]ci.Receipt, error)
	// ReceiptsOf is Receipts for the first tries of some builds.
	ReceiptsOf(ctx context.Context, job string, builds []string) (map[string]ci.Receipt, error)
	// Mark is that of the job's last Listing that was read without a fault, or zero.
	Mark(ctx context.Context, job string) (sourcestate.Mark, error)
	// SetMarks is for marks that hold whether or not any build is read. The others go in a Listing.
	SetMarks(ctx context.Context, marks map[string]sourcestate.Mark) error
	// ReportVersions are the versions of a stored run's reports, by path. The build is its Key.
	ReportVersions(ctx context.Context, job, build string) (map[string]string, error)
	// Records are the job's wanted runs, also those that were deleted, the latest first.
	Records(ctx context.Context, job string, wanted sourcestate.Wanted) ([]sourcestate.Record, error)
	// Twins has one run for each job of the project in which some have one of the fingerprints.
	Twins(ctx context.Context, fingerprints []string) ([]sourcestate.Twin, error)
	// PassedOver is what the last Listing of the job left unread.
	PassedOver(ctx context.Context, job string) (sourcestate.PassedOver, error)
}
