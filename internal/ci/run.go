package ci

import (
	"strconv"
	"strings"
	"time"
)

// Kind is what started a run.
type Kind string

const (
	Periodic   Kind = "periodic"
	Postsubmit Kind = "postsubmit"
	Presubmit  Kind = "presubmit"
	Batch      Kind = "batch"
)

// TestsUnmergedCode reports whether such a run tests a change, whatever its branch. So does a push to a branch that is no mainline.
func (k Kind) TestsUnmergedCode() bool { return k == Presubmit || k == Batch }

// Result is how a run ended.
type Result string

const (
	Unfinished Result = "unfinished"
	Success    Result = "success"
	Failure    Result = "failure"
	Aborted    Result = "aborted"
)

// Conclusive reports whether the run went on until it succeeded or failed.
func (r Result) Conclusive() bool { return r == Success || r == Failure }

// Pull is a pull request that a run tested.
type Pull struct {
	Number int
	// Head is the tested commit of the pull request, where known.
	Head string
}

// Run is one build of a job. Fields that the source does not know are empty, except Started.
type Run struct {
	Job string
	// Build is unique only within its job, and says nothing about order.
	Build string
	// Try numbers the re-runs of a build that keeps its id, from 1. Zero means 1.
	Try  int
	Kind Kind
	// Repo is OWNER/REPO.
	Repo string
	// RepoURL is the RemoteURL of Repo, where known. The latest is stored for the repository, and not with the run.
	RepoURL string
	// Prow marks a build of Prow, where a job's name is unique whatever repositories it tests.
	Prow bool
	// Branch and Commit are what was tested; for a pull request, its base. A tag's name follows TagPrefix.
	Branch string
	Commit string
	// HeadBranch is a pull request's own branch. A fork's is OWNER:BRANCH.
	HeadBranch string
	// DefaultBranch is the repository's, if the CI says.
	DefaultBranch string
	Pulls         []Pull
	Started       time.Time
	Finished      time.Time
	Result        Result
	// URL is the CI's own page for the build. It is http or https.
	URL string
	// Location is where the build's files are: a folder or a gs:// address.
	Location string
	// Boards is nil unless the build states its job's annotations.
	Boards  *Boards
	Machine Machine
}

// Machine is what tests ran on. Either part may be unknown.
type Machine struct {
	// Runner is the CI's name for it. Platform is such as "linux/arm64", or the labels that a job asked for.
	Runner, Platform string
}

// Key names the run within its job: the build's id, with "#2" for its second try.
func (r Run) Key() string {
	if r.Try > 1 {
		return r.Build + "#" + strconv.Itoa(r.Try)
	}
	return r.Build
}

// Namespace is the repository within which the run's names are unique, in lower case.
// It is empty for a Prow build, and for a run that states no repository.
func (r Run) Namespace() string {
	if r.Prow {
		return ""
	}
	return strings.ToLower(r.Repo)
}

// Code is equal for a job's runs that tested the same code in the same surroundings: the tries of
// one build, a merge of the same base and heads, or the same pushed commit. A periodic job runs one
// commit for weeks, and can break meanwhile as its surroundings change.
func (r Run) Code() string {
	code, known := r.Commit, r.Commit != "" && r.Kind != Periodic && r.Kind.TestsUnmergedCode() == (len(r.Pulls) > 0)
	for _, pull := range r.Pulls {
		code, known = code+" "+pull.Head, known && pull.Head != ""
	}
	if !known {
		code = "build " + r.Build
	}
	// A rule can put several of the CI's jobs in one history, and their surroundings differ.
	return r.Job + " " + code
}

// Report is one file of a run.
type Report struct {
	// Shard and Path identify the report within its run.
	Shard string
	Path  string
	// ShardAttempt grows with each retry of an uploaded shard. It is 0 where the CI does not tell.
	ShardAttempt int64
	// Leg is what else tells where an uploaded report's tests ran. Two legs may send the same file, unlike two shards.
	Leg string
	// Machine is set for an uploaded report, as each shard has its own.
	Machine Machine
	// Version changes whenever the file may have, and is known without reading it.
	Version string
	// Hash is of the decoded content.
	Hash     [16]byte
	Attempts []Attempt
	// Format names what it was read as, and Time is the earliest that it states, if any.
	Format string
	Time   time.Time
	// Warnings are what its reader should know, a sentence each.
	Warnings []string
	// FromLog means that it is a job's log. It counts only while the run has no other report with attempts.
	FromLog bool
	// PassesUnlisted means that the tool ran to its end and named few or none of the tests that
	// passed, so a test of the suites in Shown that is absent can be taken to have passed.
	PassesUnlisted bool
	Shown          Suites
	// SuiteHomes are those that it names.
	SuiteHomes SuiteHomes
	// Problem is why the file, or the rest of it, could not be read. It makes the run incomplete.
	Problem string
	// Unfinished is a sentence on what shows that the runner did not get through its tests. It fails the run.
	Unfinished string
	// Console means that it is a runner's output, to which more can be appended. BrokenOff means that it is
	// unfinished only in that it stops. Neither is stored.
	Console, BrokenOff bool
	// EmptySuites are listed without a test, and StoppedSuites may have ended at a failure. Only the
	// job's history can tell whether they left tests out.
	EmptySuites   []string
	StoppedSuites []Stop
	// LastTests are the OrderKeys of the tests that end it, or one of its Go packages.
	LastTests []int32
	// InOrder means that Attempts are in the order in which they ran.
	InOrder bool
	// Runner is the tool that ran all of its tests, if that matters and is known. It is not stored.
	Runner string
}

// UnknownLeg is the Leg of a report that may come from any leg of a matrix.
const UnknownLeg = "*"

// Pytest is a Runner whose exit status tells failed tests from a run that broke off.
const Pytest = "pytest"

// Delivery is what one look at a build found.
type Delivery struct {
	Run Run
	// Reports are new or changed. Stored reports that are not named here or in Dropped stay.
	Reports []Report
	// Dropped are the paths of stored reports that no longer belong to this run.
	Dropped []string
	// Overwritten are the paths of stored reports that stay, under another name, beside their files' new content.
	Overwritten []string
	// LogExcerpt is the reason that the build log gives, for a failed run in whose Reports no test failed.
	LogExcerpt string
	// Clues are set for any failed run whose log was read. With them, the job's other failures can improve on LogExcerpt.
	Clues *Clues
	// Inferred means that the run succeeded and nothing of it was read. It is taken to have passed
	// the tests of its job's nearest run that was.
	Inferred bool
	// Fingerprint changes whenever any file that was read for this run may have.
	Fingerprint string
	// SameResults means that, whatever the Fingerprint says, only Reports and the run's repository, branch and commit may have changed.
	SameResults bool
	// Settled means that the source need never look at this build again.
	Settled bool
}

// Receipt is what an earlier pass stored of a build.
type Receipt struct {
	Fingerprint string
	Settled     bool
	Started     time.Time
	// FirstSeen is when the build was first stored.
	FirstSeen time.Time
	// Unfinished is its result. Deleted means that only a note of it is left.
	Unfinished, Deleted bool
}

// StatedResult is the result that a sender's word stands for. CIs say cancelled for Aborted.
func StatedResult(word string) Result {
	if word == "cancelled" {
		return Aborted
	}
	return Result(word)
}

// EndedBadly reports whether the job failed or was cancelled, which it can do before it writes any report.
func (r Result) EndedBadly() bool { return r == Failure || r == Aborted }
