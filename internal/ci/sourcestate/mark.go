// Package sourcestate holds the values that a source of runs and the store exchange: what earlier
// passes stored, and where they stopped.
package sourcestate

import "time"

// Mark is where a pass left a job with a long history, so that the next need not go through all of it.
// It holds only while every build that was listed with it has been read. Without one a pass looks at
// everything, so losing it costs time and nothing else. It is stored as JSON.
type Mark struct {
	// Since and Layout are the settings that it was made with.
	Since  time.Time `json:"since,omitzero"`
	Layout string    `json:"layout,omitempty"`
	// Folder is the watch over a folder's builds, and Names a digest of their ids.
	Folder Watch  `json:"folder,omitzero"`
	Names  string `json:"names,omitempty"`
	// LooseRuns means that each loose file of a plain folder is a run, whatever files may follow.
	LooseRuns bool `json:"loose_runs,omitempty"`
	// Bucket has the watch over each long directory of the job in a bucket.
	Bucket map[string]Watch `json:"bucket,omitempty"`
	// The rest is for a large bucket. Listed is the last listing of the job, and Latest what its latest-build.txt was just before.
	Listed time.Time `json:"listed,omitzero"`
	Latest string    `json:"latest,omitempty"`
	// Open are the builds that may not have settled, by id.
	Open map[string]OpenBuild `json:"open,omitempty"`
	// Batches are the directories of batch jobs, in a mark that stands for all repositories and no job.
	Batches []string `json:"batches,omitempty"`
}

// OpenBuild is a build that may still change.
type OpenBuild struct {
	Dir string `json:"dir"`
	// Looked is the last look at its files, and Ended the one that found it finished.
	Looked time.Time `json:"looked"`
	Ended  time.Time `json:"ended,omitzero"`
}

// Watch is what the next pass looks at.
type Watch struct {
	// Builds are new or may still change.
	Builds []string `json:"builds"`
	// Sweep is where the round through all the others goes on.
	Sweep string `json:"sweep"`
}

// Serves reports whether the mark has left out no build that these settings ask for.
func (m Mark) Serves(since time.Time, layout string) bool {
	return m.Layout == layout && m.Since.IsZero() == since.IsZero() && !since.Before(m.Since)
}

// PassedOver are builds left unread because they began before Since.
type PassedOver struct {
	Since  time.Time
	Builds []string
}
