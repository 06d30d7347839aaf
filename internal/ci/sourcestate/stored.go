package sourcestate

import (
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// StoredRun is what a source needs to know of a run that is stored already.
type StoredRun struct {
	Job         string
	Try         int
	Fingerprint string
	// Uploaded means that some of its reports came by upload.
	Uploaded bool
}

// UploadedRun is what a source needs to find the job that an upload came from.
type UploadedRun struct {
	Job, URL string
	Try      int
	Started  time.Time
	Result   ci.Result
	// Shards counts the senders of its reports.
	Shards int
}
