// Package location has the table of the kinds of source, and opens the source that a location names.
package location

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/actions"
	"github.com/flakeline/flakeline/internal/source/folder"
	"github.com/flakeline/flakeline/internal/source/gcs"
	"github.com/flakeline/flakeline/internal/source/local"
	"github.com/flakeline/flakeline/internal/source/prow"
)

// kinds are tried in order. A path has no prefix, so local is last.
var kinds = []source.Kind{
	actions.Kind,
	gcs.Kind,
	local.Kind,
}

// KindOf returns the first kind whose prefix the location has.
func KindOf(location string) source.Kind {
	return kinds[slices.IndexFunc(kinds, func(kind source.Kind) bool { return strings.HasPrefix(location, kind.Prefix) })]
}

// Resolve checks a location and its options without using the network, and returns the spelling under which it is stored.
func Resolve(location string, options source.Options) (string, error) {
	resolved, err := KindOf(location).Resolve(location)
	return resolved, cmp.Or(err, checkOptions(options))
}

// Open opens the source at location, for one pass.
func Open(ctx context.Context, location string, options source.Options, env source.Env) (source.Source, error) {
	// A folder may have gone since the program started.
	if _, err := Resolve(location, options); err != nil {
		return nil, err
	}
	return KindOf(location).Open(ctx, location, options, env)
}

func checkOptions(o source.Options) error {
	switch {
	case !slices.Contains([]string{"", folder.Auto, folder.Runs, folder.Shards}, o.Layout):
		return fmt.Errorf("layout %q: want auto, runs or shards", o.Layout)
	case o.Repo != "" && !ci.IsRepoPath(o.Repo):
		return fmt.Errorf("repo %q: write it as OWNER/REPO", o.Repo)
	case o.ProwURL != "" && !prow.IsWebAddress(o.ProwURL):
		return errors.New("the Prow URL must be an http or https address without a user or password")
	}
	return cmp.Or(o.Workflows.Check("workflow"), o.Jobs.Check("job"), o.Artifacts.Check("artifact"))
}
