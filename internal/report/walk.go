package report

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// Entry is a report that Walk found, or a damaged archive.
type Entry struct {
	// Path is the way to it through the archives, as in logs.tar.gz/junit.xml. It is unique in one walk, never
	// leads upwards, and is empty for the walked file itself.
	Path string
	File File
	// Err is nil or of IsBadContent.
	Err error
}

// Report is the entry as a run stores it, given the name of the file that was walked.
func (e Entry) Report(walked string) ci.Report {
	return e.File.Report(strings.TrimSuffix(walked+"/"+e.Path, "/"), e.Err)
}

// Walk visits the reports in a zip or tar archive, gzipped or not, and in the archives within it. It passes over
// other files. If r is no archive, it is read as by Read and is the one entry.
//
// A zip is read in place if r is a file or has ReadAt and Size, as io.NewSectionReader gives; otherwise it is copied
// to a temporary file. Damage and limits are entries, so an error is one of r, of that copy or of visit.
func Walk(r io.Reader, visit func(Entry) error) error {
	w := &walker{visit: visit, seen: map[string]int{}, source: watchedReader{r: r}}
	err := w.file("", &w.source, inPlace(r, &w.source), 0)
	if errors.Is(err, errPastLimit) {
		return visit(Entry{Err: scan.PastLimit("the archive is past the limit of %d files, %d GiB unpacked, or %d attempts and %d MiB of their text",
			scan.MaxArchiveFiles, scan.MaxArchiveContent>>30, scan.MaxAttempts, scan.MaxNameBytes>>20)})
	}
	return err
}

var errPastLimit = errors.New("past the limits of an archive")

type walker struct {
	visit  func(Entry) error
	source watchedReader
	seen   map[string]int
	// These count towards the limits.
	files, attempts, text int
	unpacked              int64
}

// file reads one file of any kind. whole is the same bytes, if they can be read in any order.
func (w *walker) file(name string, r io.Reader, whole *io.SectionReader, depth int) error {
	content := bufio.NewReaderSize(r, tarBlock)
	head, _ := content.Peek(tarBlock) // The error comes again, after the bytes before it.
	for layers := 0; isGzip(head); layers++ {
		unzipped, err := gzip.NewReader(bufio.NewReaderSize(content, scan.HeadSize))
		if layers == scan.MaxGzipLayers {
			err = scan.PastLimit("the gzip data has more than %d layers", scan.MaxGzipLayers)
		}
		if err != nil {
			return w.report(name, File{}, gzipDamage(err), depth)
		}
		content, whole = bufio.NewReaderSize(&member{w: w, r: unzipped, explain: gzipDamage}, tarBlock), nil
		head, _ = content.Peek(tarBlock)
	}
	switch {
	case !isZip(head) && !isTar(head):
		file, err := Read(content)
		return w.report(name, file, err, depth)
	case depth == scan.MaxArchiveDepth:
		return w.damaged(name, scan.PastLimit("archives nest deeper than the limit of %d", scan.MaxArchiveDepth))
	case isZip(head):
		return w.zip(name, content, whole, depth)
	}
	return w.tar(name, content, depth)
}

func (w *walker) report(name string, file File, err error, depth int) error {
	if failure := w.failure(); failure != nil {
		return failure
	}
	// An archive of a program or a disk holds all kinds of XML.
	if depth > 0 && file.Format == "" && (!Counts(name, "", err) || !scan.Contains([]byte(strings.ToLower(path.Base(name))), "test", "unit", "report", "result")) {
		return nil
	}
	w.attempts += len(file.Attempts)
	for i := range file.Attempts {
		w.text += len(file.Attempts[i].Test) + len(file.Attempts[i].Text)
	}
	return w.visit(Entry{Path: w.unique(name), File: file, Err: err})
}

// damaged tells of an archive that could not be read to its end.
func (w *walker) damaged(name string, err error) error {
	if failure := w.failure(); failure != nil {
		return failure
	}
	return w.visit(Entry{Path: w.unique(name), Err: archiveDamage(err)})
}

// failure is what ends the whole walk.
func (w *walker) failure() error {
	if w.source.err == nil && (w.files > scan.MaxArchiveFiles || w.unpacked > scan.MaxArchiveContent || w.attempts > scan.MaxAttempts || w.text > scan.MaxNameBytes) {
		return errPastLimit
	}
	return w.source.err
}

func (w *walker) unique(name string) string {
	if w.seen[name]++; w.seen[name] > 1 {
		return w.unique(fmt.Sprintf("%s (%d)", name, w.seen[name]))
	}
	return name
}

// inner reads a file of the archive at outer.
func (w *walker) inner(outer, name string, r io.Reader, depth int) error {
	// Under a root, cleaning drops each .. that would lead out.
	name = path.Clean("/" + strings.ReplaceAll(CleanName(name), `\`, "/"))
	if w.files++; strings.Contains(name, "/__MACOSX/") || strings.HasPrefix(path.Base(name), "._") || strings.Contains(name, "/node_modules/") {
		return w.failure()
	}
	return w.file(strings.TrimPrefix(outer+name, "/"), &member{w: w, r: r, explain: archiveDamage}, nil, depth+1)
}
