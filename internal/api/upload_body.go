package api

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"path"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/lists"
)

type uploadLimits struct {
	// bytes bounds the body, also once its Content-Encoding is undone.
	bytes int64
	// These bound what is held in memory until it is stored.
	files, attempts, text int
}

// The bytes are twice the largest report that users tell of. The rest is as for one archive.
var defaultUploadLimits = uploadLimits{bytes: 2 << 30, files: 200_000, attempts: 2_000_000, text: 256 << 20}

type uploadBody struct {
	content io.Reader
	// length is 0 if it is not stated.
	length                      int64
	name, contentType, encoding string
	// mayLackReports is set for a job that failed or was cancelled, which is worth a run by itself.
	mayLackReports bool
}

// read gives the reports to store, and what to say of each file. Its errors are worded for the client.
func (b uploadBody) read(limits uploadLimits) ([]ci.Report, []UploadedFile, error) {
	found := uploadContent{limits: limits, paths: map[string]bool{}}
	err := error(&http.MaxBytesError{})
	if b.length <= limits.bytes {
		err = b.eachFile(limits.bytes, found.add)
	}
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return nil, nil, tooLarge(words.Number(limits.bytes) + " bytes")
	case errors.As(err, new(huma.StatusError)):
		return nil, nil, err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, nil, huma.NewError(http.StatusRequestTimeout, "the body came too slowly, so nothing was stored")
	case err != nil:
		return nil, nil, huma.Error400BadRequest("the body cannot be read to its end, so nothing was stored: " + err.Error())
	case b.mayLackReports:
	case len(found.reports) == 0 && len(found.ignored) == 0:
		return nil, nil, huma.Error422UnprocessableEntity("the form holds no file")
	case len(found.reports) == 0:
		return nil, nil, huma.Error422UnprocessableEntity(fmt.Sprintf("nothing was stored: %s: %s", found.ignored[0].Path, *found.ignored[0].Problem))
	}
	report.DropCopies(found.reports)
	return found.reports, append(lists.Map(found.reports, uploadedFileOf), found.ignored...), nil
}

func tooLarge(limit string) error {
	return huma.NewError(http.StatusRequestEntityTooLarge, "the upload is past the limit of "+limit+": send its files in several uploads to the same run")
}

func (b uploadBody) eachFile(limit int64, visit func(name string, content io.Reader) error) (err error) {
	content := http.MaxBytesReader(nil, io.NopCloser(b.content), limit)
	switch strings.ToLower(b.encoding) {
	case "", "identity":
	case "gzip":
		if content, err = gzip.NewReader(content); err != nil {
			return err
		}
		content = http.MaxBytesReader(nil, content, limit)
	default:
		return huma.Error415UnsupportedMediaType(fmt.Sprintf("the Content-Encoding %q is not gzip", b.encoding))
	}
	kind, parameters, _ := mime.ParseMediaType(b.contentType) // Any other type is one file, whose content tells its format.
	if kind != "multipart/form-data" {
		file := bufio.NewReader(content)
		if _, err := file.Peek(1); errors.Is(err, io.EOF) && b.mayLackReports {
			return nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		return visit(b.name, file)
	}
	form := multipart.NewReader(content, parameters["boundary"])
	for {
		part, err := form.NextPart()
		if err == io.EOF { // A wrapped EOF is a form that was cut off.
			return nil
		} else if err != nil {
			return err
		}
		// Part.FileName drops the folders, which tell apart the files of one name.
		_, disposition, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
		if disposition["filename"] == "" {
			return huma.Error422UnprocessableEntity(fmt.Sprintf("the form's field %q is no file: describe the run in the query", part.FormName()))
		}
		if err := visit(disposition["filename"], part); err != nil {
			return err
		}
	}
}

// uploadContent gathers what the files of an upload hold.
type uploadContent struct {
	limits         uploadLimits
	reports        []ci.Report
	ignored        []UploadedFile
	paths          map[string]bool
	attempts, text int
}

func (c *uploadContent) add(name string, content io.Reader) error {
	name = c.unique(name)
	before := len(c.reports) + len(c.ignored)
	err := report.Walk(content, func(entry report.Entry) error {
		read := entry.Report(name)
		if report.IsPastLimit(entry.Err) {
			return huma.NewError(http.StatusRequestEntityTooLarge, fmt.Sprintf("nothing was stored: %s: %s", read.Path, read.Problem))
		}
		if entry.Path == "" && errors.Is(entry.Err, report.ErrNoReport) && !report.Counts(name, "", entry.Err) {
			c.ignore(name, read.Problem)
			return nil
		}
		c.reports, c.attempts = append(c.reports, read), c.attempts+len(read.Attempts)
		for _, attempt := range read.Attempts {
			c.text += len(attempt.Test) + len(attempt.Text)
		}
		return c.check()
	})
	if err != nil {
		return err
	}
	if len(c.reports)+len(c.ignored) == before {
		c.ignore(name, report.NoReportInArchive(name).Error())
	}
	// A form's next part would hide a break in this one.
	if _, err := io.Copy(io.Discard, content); err != nil {
		return err
	}
	return c.check()
}

func (c *uploadContent) ignore(name, why string) {
	c.ignored = append(c.ignored, UploadedFile{Path: name, Problem: &why, Ignored: true, Warnings: []string{}})
}

func (c *uploadContent) check() error {
	switch {
	case len(c.reports)+len(c.ignored) > c.limits.files:
		return tooLarge(words.Count(c.limits.files, "file"))
	case c.attempts > c.limits.attempts:
		return tooLarge(words.Count(c.limits.attempts, "attempt"))
	case c.text > c.limits.text:
		return tooLarge(words.Number(c.limits.text) + " bytes of names and failure text")
	}
	return nil
}

// unique cleans a name, and numbers it if the form has had it already, as curl sends no folders.
func (c *uploadContent) unique(name string) string {
	name = path.Clean("/" + strings.ReplaceAll(report.CleanName(name), `\`, "/"))[1:]
	unique := name
	for n := 2; c.paths[unique]; n++ {
		unique = fmt.Sprintf("%s (%d)", name, n)
	}
	c.paths[unique] = true
	return unique
}

func uploadedFileOf(read ci.Report) UploadedFile {
	var totals ci.Totals
	for _, attempt := range read.Attempts {
		totals.Count(attempt.Status)
	}
	return UploadedFile{Path: read.Path, Format: orNull(read.Format), Passed: totals.Passed, Failed: totals.Failed, Skipped: totals.Skipped,
		Warnings: append([]string{}, read.Warnings...), Problem: orNull(read.Problem)}
}
