// Package location opens the source of CI runs that a path or a gs:// address names.
package location

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/folder"
	"github.com/flakeline/flakeline/internal/source/gcs"
	"github.com/flakeline/flakeline/internal/source/local"
	"github.com/flakeline/flakeline/internal/source/prow"
	"github.com/flakeline/flakeline/internal/text/glob"
)

// Options are the settings of one pass. The zero value reads everything, from a public bucket.
type Options struct {
	// Jobs and ExcludeJobs are globs. No Jobs means all.
	Jobs, ExcludeJobs []string
	// Since leaves unread the builds that began before it, unless it is zero.
	Since time.Time
	// Now decides which builds of a bucket have settled. If it is zero, none has.
	Now time.Time
	// Layout is "auto" (or empty), "runs" or "shards". It concerns a plain folder only.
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
	// Recheck goes through every build of a long history, and not just the new, the recent and a slice of the rest.
	Recheck bool
}

// Check names a wrong setting.
func (o Options) Check() error {
	switch folder.Layout(o.Layout) {
	case "", folder.Auto, folder.Runs, folder.Shards:
	default:
		return fmt.Errorf("layout %q: want auto, runs or shards", o.Layout)
	}
	if o.Repo != "" && !ci.IsRepoPath(o.Repo) {
		return fmt.Errorf("repo %q: write it as OWNER/REPO", o.Repo)
	}
	if o.ProwURL != "" && !prow.IsWebAddress(o.ProwURL) {
		return errors.New("the Prow URL must be an http or https address without a user or password")
	}
	return o.filter().Check("job")
}

func (o Options) filter() glob.Filter {
	return glob.Filter{Include: o.Jobs, Exclude: o.ExcludeJobs}
}

func (o Options) forProw() prow.Options {
	return prow.Options{Filter: o.filter(), Since: o.Since, Now: o.Now, ProwURL: o.ProwURL, Recheck: o.Recheck}
}

func (o Options) forFolder() folder.Options {
	return folder.Options{Job: o.JobName, Repo: o.Repo, Filter: o.filter(), Since: o.Since, Layout: folder.Layout(o.Layout), Now: o.Now, Recheck: o.Recheck}
}

// ErrNothingToRead means that a location holds neither Prow builds nor reports.
var ErrNothingToRead = local.ErrNothingToRead

// Open finds the jobs at location, for one pass. The source of a bucket is also an io.Closer.
func Open(ctx context.Context, location string, opts Options, memory source.Memory) (source.Source, error) {
	if err := cmp.Or(Check(location), opts.Check()); err != nil {
		return nil, err
	}
	if IsBucket(location) {
		return openBucket(ctx, location, opts, memory)
	}
	return local.Open(ctx, location, opts.forProw(), opts.forFolder(), memory)
}

type bucketSource struct {
	source.Source
	io.Closer
}

func openBucket(ctx context.Context, location string, opts Options, memory source.Memory) (source.Source, error) {
	name, prefix, err := splitBucket(location)
	if err != nil {
		return nil, err
	}
	bucket, err := gcs.Open(ctx, name, gcs.Credentials{KeyFile: opts.GCSKeyFile, Default: opts.GCSDefaultCredentials}, gcs.DefaultPatience)
	if err != nil {
		return nil, err
	}
	builds, err := prow.Open(ctx, bucket, prefix, opts.forProw(), memory)
	if err == nil {
		return bucketSource{builds, bucket}, nil
	}
	bucket.Close()
	if errors.Is(err, prow.ErrNoBuilds) {
		err = fmt.Errorf("%s: %w: no Prow builds under this prefix", location, ErrNothingToRead)
	}
	return nil, err
}
