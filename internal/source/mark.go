package source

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
