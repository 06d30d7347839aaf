package folder

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// formerJob finds the job under which a folder was read before, by a run with the same files, times and content as one
// of these. Either the folder that the job's latest run came from is gone, or this one now counts as another repository's.
func (s *reader) formerJob(ctx context.Context, runs []*run) (none sourcestate.Changes, _ error) {
	fingerprints := lists.Map(runs, func(r *run) string { return r.fingerprint })
	twins, err := s.memory.Twins(ctx, fingerprints)
	if err != nil {
		return none, err
	}
	for _, twin := range twins {
		former := sourcestate.Changes{FormerJob: twin.Job}
		if twin.Name == s.options.JobName && twin.Folder == s.locationOf(&run{}) {
			former.OnlyFrom = twin.Folder
		} else if _, err := os.Stat(twin.LatestFolder); s.oneFile || !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		r := &run{files: runs[slices.Index(fingerprints, twin.Fingerprint)].files}
		if err := s.inspect(ctx, r); err != nil {
			return none, err
		}
		if twin.Job != s.job && slices.ContainsFunc(r.seen, func(seen *seenReport) bool { return bytes.Equal(seen.Hash[:], twin.Hash) }) {
			return former, nil
		}
	}
	return none, nil
}

// storedJob is the job that holds the folder's runs until this pass has stored its changes.
func (s *reader) storedJob() string { return cmp.Or(s.former.FormerJob, s.job) }
