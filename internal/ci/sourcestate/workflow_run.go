package sourcestate

import (
	"encoding/json"
	"time"
)

// WorkflowRun is a listed run of GitHub Actions, and how far it has been read.
type WorkflowRun struct {
	ID      int64
	Started time.Time
	// Description is what GitHub's listing said of it.
	Description json.RawMessage
	// Attempts counts those that have ended.
	Attempts int
	Progress
}

// Progress is how far a workflow run has been read.
type Progress struct {
	// ReadWith names the filters that applied when ReadAttempts were read.
	ReadAttempts int
	ReadWith     string
	// LogsLeft counts its green jobs whose passes are inferred, and whose logs are worth reading.
	LogsLeft int
	// Faults counts the passes in a row that could not read it.
	Faults int
}
