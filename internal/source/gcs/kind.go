package gcs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/prow"
	"github.com/flakeline/flakeline/internal/util/fault"
)

// Kind is the Prow builds under gs://BUCKET/PREFIX.
var Kind = source.Kind{Name: "a bucket", Prefix: "gs://", Remote: true, Resolve: resolve, Open: openSource}

var bucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{1,220}[a-z0-9]$`)

func split(location string) (bucket, prefix string) {
	bucket, prefix, _ = strings.Cut(strings.TrimPrefix(location, "gs://"), "/")
	return bucket, strings.Trim(prefix, "/")
}

func resolve(location string) (string, error) {
	switch bucket, prefix := split(location); {
	case !bucketName.MatchString(bucket):
		return "", fmt.Errorf("%s: %q is not the name of a bucket; write gs://BUCKET/PREFIX", location, bucket)
	case strings.ContainsAny(prefix, "*?"):
		return "", fmt.Errorf("%s: an address takes no wildcard; choose jobs with --job", location)
	}
	return strings.TrimRight(location, "/"), nil
}

func openSource(ctx context.Context, location string, options source.Options, env source.Env) (source.Source, error) {
	name, prefix := split(location)
	bucket, err := Open(ctx, name, Credentials{KeyFile: options.GCSKeyFile, Default: options.GCSDefaultCredentials}, DefaultIdleTimeout)
	if err != nil {
		return nil, err
	}
	builds, err := prow.Open(ctx, bucket, prefix, options, env)
	if err == nil {
		return struct {
			source.Source
			io.Closer
		}{builds, bucket}, nil
	}
	bucket.Close()
	if errors.Is(err, prow.ErrNoBuilds) {
		err = fault.Missing.Mark(fmt.Errorf("%s: nothing to read: no Prow builds under this prefix", location))
	}
	return nil, err
}
