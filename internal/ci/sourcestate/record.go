package sourcestate

import (
	"regexp"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Record is a stored run, with what its reports can be recognised by.
type Record struct {
	Build, Location, Fingerprint string
	Started                      time.Time
	Result                       ci.Result
	// Deleted means that only a note of it is left. Its Reports are nil if the note does not list them.
	Deleted bool
	Reports []StoredReport
}

// StoredReport is a report of a Record. The notes of deleted runs hold it as JSON.
type StoredReport struct {
	// Number identifies it within its run.
	Number  int    `json:"number"`
	Path    string `json:"path"`
	Version string `json:"version"`
	Hash    []byte `json:"hash"`
	// Stated is the earliest time that it states, if any.
	Stated  time.Time `json:"stated,omitzero"`
	Damaged bool      `json:"damaged,omitempty"`
	CutOff  bool      `json:"cut_off,omitempty"`
	FromLog bool      `json:"from_log,omitempty"`
	// Failed are the names of the tests that failed in it.
	Failed []string `json:"failed,omitempty"`
}

// Worthless reports whether it is damaged and shows no failure, so that it can go when its file does.
func (r StoredReport) Worthless() bool { return r.Damaged && len(r.Failed) == 0 }

// Wanted chooses among a job's stored runs. A run need meet only one of these.
type Wanted struct {
	Builds []string
	// Timed and Untimed are the hashes of reports that state a time, and of those that do not. Many runs can
	// have the latter, so it finds only the latest, one more than it lists the hash, and those that have it in one of the Versions.
	Timed, Untimed [][]byte
	Versions       []string
	// Damaged asks for those among the latest runs that have a damaged report.
	Damaged bool
	// LastGreen asks for the latest that passed.
	LastGreen bool
}

// Twin is a job's run that has a wanted fingerprint.
type Twin struct {
	Job, Fingerprint string
	// Hash is that of one of its reports.
	Hash []byte
	// Folder is the plain folder from which it was read, and LatestFolder that of the job's latest run.
	Folder, LatestFolder string
	// Name is the job without its repository.
	Name string
}

// Move gives a stored run, or the note of a deleted one, the names that its files now have.
type Move struct {
	From, To string
	// Location and Fingerprint stay as they are if empty.
	Location, Fingerprint string
	// Reports have a new Path or Version.
	Reports []StoredReport
}

// Vacancy is a name under which no run is stored: its files only repeat another's, or its run has moved.
// It is kept like a deleted run that had no reports.
type Vacancy struct {
	Build, Fingerprint string
	Started            time.Time
}

// Changes are what a listing found out about stored builds. They are applied together, before any build is read.
type Changes struct {
	// FormerJob is the job whose runs from a plain folder become this one's, as that folder was renamed or has
	// turned out to be another repository's. OnlyFrom leaves it the runs of other folders, unless it is empty.
	FormerJob, OnlyFrom string
	// Withdrawn are builds or vacancies to forget, because other builds now hold all that they had.
	Withdrawn []string
	Moves     []Move
	Vacancies []Vacancy
}

// Any reports whether there is something to apply.
func (c Changes) Any() bool {
	return c.FormerJob != "" || len(c.Withdrawn)+len(c.Moves)+len(c.Vacancies) > 0
}

// ShardsID is the build id of the run that the files of a plain folder make up together.
const ShardsID = "(all)"

// FolderFingerprint matches the fingerprints of a plain folder's runs, in Go and in Postgres.
var FolderFingerprint = regexp.MustCompile(`^(auto|runs|shards|file):`)
