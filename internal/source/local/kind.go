package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/util/fault"
)

// Kind is a folder or a file of this machine.
var Kind = source.Kind{Name: "a folder", Resolve: resolve, Open: open}

func resolve(location string) (string, error) {
	if err := check(location); err != nil {
		return "", err
	}
	return filepath.Abs(location)
}

// check gives one line that names a wrong path, or a URL that no other kind has taken.
func check(location string) error {
	info, err := os.Stat(location)
	var failure *fs.PathError
	switch {
	case location == "":
		return errors.New("the source is empty: give a folder or gs://BUCKET/PREFIX")
	case err == nil && (info.IsDir() || info.Mode().IsRegular()):
		return nil
	case err == nil:
		return fmt.Errorf("%s: neither a folder nor a regular file", location)
	case strings.Contains(location, "://"), strings.HasPrefix(location, "gs:"):
		return wrongURL(location)
	case errors.Is(err, fs.ErrNotExist):
		return fault.NoFile.Mark(fmt.Errorf("%s: no such file or folder", location))
	case errors.As(err, &failure):
		return fmt.Errorf("%s: %w", location, failure.Err)
	}
	return err
}

// bucketPage is a page of Deck, gcsweb or Google's own that shows a part of a bucket.
var bucketPage = regexp.MustCompile(`^https?://(?:[^/]+/(?:(?:view|job-history)/(?:gs|gcs)|gcs|storage/browser)|storage\.(?:googleapis|cloud\.google)\.com)/([^?#;]+)`)

// wrongURL leaves out what could be a secret: the user's part and the query.
func wrongURL(location string) error {
	shown, _, _ := strings.Cut(location, "?")
	if scheme, rest, ok := strings.Cut(shown, "://"); ok {
		shown = scheme + "://" + rest[strings.LastIndex(rest, "@")+1:]
	}
	if page := bucketPage.FindStringSubmatch(shown); page != nil {
		return fmt.Errorf("%s: a web page is not a source; try gs://%s", shown, strings.TrimRight(page[1], "/"))
	}
	return fmt.Errorf("%s: not a folder or a gs://BUCKET/PREFIX address", shown)
}
