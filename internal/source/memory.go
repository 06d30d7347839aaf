package source

import (
	"context"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
)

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
	SetPassedOver(ctx context.Context, job string, passed sourcestate.PassedOver) error
	// ChangeBuilds applies what a Listing found out about stored builds.
	ChangeBuilds(ctx context.Context, job string, changes sourcestate.Changes) error
}
