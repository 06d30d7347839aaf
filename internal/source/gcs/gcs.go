// Package gcs reads a bucket of Google Cloud Storage.
package gcs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"cloud.google.com/go/storage"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iterator"

	"github.com/flakeline/flakeline/internal/source/blob"
	"github.com/flakeline/flakeline/internal/util/fault"
)

// Bucket is a bucket of Google Cloud Storage, or of the emulator that STORAGE_EMULATOR_HOST names.
type Bucket struct {
	client      *storage.Client
	bucket      *storage.BucketHandle
	idleTimeout time.Duration
}

const (
	// DefaultIdleTimeout is how long a bucket may be silent. A page of a huge listing takes some seconds.
	DefaultIdleTimeout = time.Minute
	// maxTries rides out a passing fault, within about seven seconds of waiting; the next pass tries again.
	maxTries = 4
)

// Open opens a bucket without yet contacting it. A request fails once it has made no progress for idleTimeout.
func Open(ctx context.Context, bucket string, credentials Credentials, idleTimeout time.Duration) (*Bucket, error) {
	options, err := credentials.options()
	if err != nil {
		return nil, fault.Settings.Mark(err)
	}
	client, err := storage.NewClient(ctx, append(options, storage.WithDisabledClientMetrics())...)
	if err != nil {
		return nil, fmt.Errorf("gs://%s: %w", bucket, err)
	}
	handle := client.Bucket(bucket).Retryer(storage.WithMaxAttempts(maxTries))
	return &Bucket{client: client, bucket: handle, idleTimeout: idleTimeout}, nil
}

func (g *Bucket) Close() error { return g.client.Close() }

func (g *Bucket) Bucket() string { return g.bucket.BucketName() }

func (g *Bucket) Address(path string) string {
	return strings.TrimSuffix("gs://"+g.Bucket()+"/"+path, "/")
}

func (g *Bucket) List(ctx context.Context, dir, from string) (blob.Entries, error) {
	entries, _, err := g.list(ctx, dir, queryFrom(dir, from), math.MaxInt)
	return entries, err
}

// minPage is well under the thousand entries of a full answer. A bucket may give fewer, and then a page takes several.
const minPage = 500

func (g *Bucket) Page(ctx context.Context, dir, from string) (blob.Entries, string, error) {
	return g.list(ctx, dir, queryFrom(dir, from), minPage)
}

func queryFrom(dir, from string) storage.Query {
	query := storage.Query{Prefix: prefixOf(dir), Delimiter: "/"}
	if from != "" {
		query.StartOffset = query.Prefix + from
	}
	return query
}

func (g *Bucket) Walk(ctx context.Context, dir string) ([]blob.Object, error) {
	entries, _, err := g.list(ctx, dir, storage.Query{Prefix: prefixOf(dir)}, math.MaxInt)
	return entries.Files, err
}

func prefixOf(dir string) string { return strings.TrimPrefix(dir+"/", "/") }

// list stops once it has enough entries, and then gives the last one's key. It takes whole answers, as each has its files before its directories.
func (g *Bucket) list(ctx context.Context, dir string, query storage.Query, enough int) (entries blob.Entries, last string, err error) {
	if err := query.SetAttrSelection([]string{"Name", "Generation", "Size", "Updated", "Metadata"}); err != nil {
		return blob.Entries{}, "", err
	}
	watch := newWatchdog(ctx, g.idleTimeout)
	defer watch.stop()
	defer func() { slices.Sort(entries.Dirs) }()
	for objects := g.bucket.Objects(watch.ctx, &query); ; watch.feed() {
		if page := objects.PageInfo(); len(entries.Dirs)+len(entries.Files) >= enough && page.Remaining() == 0 && page.Token != "" {
			return entries, last, nil
		}
		attrs, err := objects.Next()
		if errors.Is(err, iterator.Done) {
			return entries, "", nil
		}
		if err != nil {
			return blob.Entries{}, "", g.explain(dir, watch.cause(err))
		}
		name := strings.TrimPrefix(cmp.Or(attrs.Prefix, attrs.Name), query.Prefix)
		switch last = max(last, name); {
		case name == "", name == "/", name == "./", name == "../":
		case attrs.Prefix != "":
			entries.Dirs = append(entries.Dirs, strings.TrimSuffix(name, "/"))
		case !strings.HasSuffix(name, "/"): // Consoles make such objects to show an empty folder.
			entries.Files = append(entries.Files, blob.Object{
				Name:     name,
				Version:  strconv.FormatInt(attrs.Size, 10) + "-" + strconv.FormatInt(attrs.Generation, 10),
				Modified: attrs.Updated.UTC(),
				Link:     cmp.Or(attrs.Metadata["link"], attrs.Metadata["x-goog-meta-link"]),
			})
		}
	}
}

// Version asks for the metadata, since a cache may serve a public object's content for an hour.
func (g *Bucket) Version(ctx context.Context, path string) (string, error) {
	watch := newWatchdog(ctx, g.idleTimeout)
	defer watch.stop()
	attrs, err := g.bucket.Object(path).Attrs(watch.ctx)
	if err != nil {
		return "", g.explain(path, watch.cause(err))
	}
	return strconv.FormatInt(attrs.Generation, 10), nil
}

func (g *Bucket) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	watch := newWatchdog(ctx, g.idleTimeout)
	// Left compressed, a download is smaller, and damage to it is told from a dropped connection.
	reader, err := g.bucket.Object(path).ReadCompressed(true).NewReader(watch.ctx)
	if err != nil {
		defer watch.stop()
		return nil, g.explain(path, watch.cause(err))
	}
	return &download{reader: reader, watch: watch, address: g.Address(path)}, nil
}

func (g *Bucket) explain(path string, err error) error {
	var refusal *googleapi.Error
	switch {
	case errors.Is(err, storage.ErrObjectNotExist):
		err = fault.Missing.Mark(fs.ErrNotExist)
	case errors.Is(err, storage.ErrBucketNotExist):
		return fault.Missing.Mark(fmt.Errorf("%s: no such bucket", g.Address("")))
	case !errors.As(err, &refusal):
	case refusal.Code == http.StatusUnauthorized, refusal.Code == http.StatusForbidden:
		err = fault.Denied.Mark(fmt.Errorf("access denied (HTTP %d); a private bucket needs credentials that may list and read it", refusal.Code))
	default:
		// The client's own text holds the whole body, which can be a proxy's page.
		err = fault.OfStatus(refusal.Code).Mark(fmt.Errorf("the bucket answered HTTP %d %s", refusal.Code, http.StatusText(refusal.Code)))
	}
	return fmt.Errorf("%s: %w", g.Address(path), err)
}

type download struct {
	reader  io.ReadCloser
	watch   *watchdog
	address string
}

func (d *download) Read(p []byte) (int, error) {
	d.watch.feed()
	n, err := d.reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a dropped connection, not the end.
		err = fmt.Errorf("%s: %w", d.address, d.watch.cause(err))
	}
	return n, err
}

func (d *download) Close() error {
	defer d.watch.stop()
	return d.reader.Close()
}
