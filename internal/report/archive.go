package report

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/flakeline/flakeline/internal/report/scan"
)

// tarBlock is the size of a tar header.
const tarBlock = 512

func isGzip(head []byte) bool { return scan.HasPrefix(head, "\x1f\x8b") }

func isZip(head []byte) bool {
	return scan.HasPrefix(head, "PK\x03\x04") || scan.HasPrefix(head, "PK\x05\x06")
}

func isTar(head []byte) bool {
	const magicAt = 257
	return len(head) > magicAt && (scan.HasPrefix(head[magicAt:], "ustar\x00") || scan.HasPrefix(head[magicAt:], "ustar  \x00"))
}

func (w *walker) tar(name string, r io.Reader, depth int) error {
	archive := tar.NewReader(r)
	for {
		header, err := archive.Next()
		switch {
		case err == io.EOF:
			return w.failure()
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return w.damaged(name, err)
		case header.Typeflag == tar.TypeReg:
			if err := w.inner(name, header.Name, archive, depth); err != nil {
				return err
			}
		}
	}
}

func (w *walker) zip(name string, r io.Reader, whole *io.SectionReader, depth int) error {
	if whole == nil {
		spool, err := os.CreateTemp("", "flakeline-*.zip")
		if err != nil {
			return err
		}
		defer os.Remove(spool.Name())
		defer spool.Close()
		size, err := io.Copy(spool, io.LimitReader(r, scan.MaxSpool+1))
		switch {
		case IsBadContent(err):
			return w.damaged(name, err)
		case err != nil:
			return err
		case size > scan.MaxSpool:
			return w.damaged(name, scan.PastLimit("the zip archive is larger than the limit of %d GiB", scan.MaxSpool>>30))
		}
		whole = io.NewSectionReader(spool, 0, size)
	}
	archive, err := zip.NewReader(whole, whole.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return w.damaged(name, &CorruptError{Cause: "the zip archive is cut off or damaged: its list of files cannot be read"})
	}
	for _, file := range archive.File {
		if !file.Mode().IsRegular() {
			continue
		}
		content, err := file.Open()
		if err != nil {
			return w.damaged(name, fmt.Errorf("%s: %w", file.Name, err))
		}
		err = w.inner(name, file.Name, content, depth)
		content.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// member is what an archive or gzip unpacks. It counts the bytes, and tells damage from a failure of the source.
type member struct {
	w       *walker
	r       io.Reader
	explain func(error) error
}

func (m *member) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	m.w.unpacked += int64(n)
	if failure := m.w.failure(); failure != nil {
		return n, failure
	}
	if err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a dropped connection, not the end.
		err = m.explain(err)
	}
	return n, err
}

func archiveDamage(err error) error {
	switch {
	case IsBadContent(err):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return &CorruptError{Cause: "the archive is cut off"}
	}
	return &CorruptError{Cause: CleanName("the archive is damaged: " + err.Error())}
}

// inPlace gives r's bytes in any order, or nil if it is only a stream. Failures are noted in watch.
func inPlace(r io.Reader, watch *watchedReader) *io.SectionReader {
	switch r := r.(type) {
	case *os.File:
		if info, err := r.Stat(); err == nil && info.Mode().IsRegular() {
			return io.NewSectionReader(watchedAt{r, watch}, 0, info.Size())
		}
	case interface {
		io.ReaderAt
		Size() int64
	}:
		return io.NewSectionReader(watchedAt{r, watch}, 0, r.Size())
	}
	return nil
}

type watchedAt struct {
	r     io.ReaderAt
	watch *watchedReader
}

func (w watchedAt) ReadAt(p []byte, offset int64) (int, error) {
	n, err := w.r.ReadAt(p, offset)
	if err != nil && err != io.EOF {
		w.watch.err = err
	}
	return n, err
}
