// Package report turns the bytes of a test report into attempts, and a build log into the
// lines that tell why the build failed. It uses no clock or network, and no file but the
// temporary copy of a zip archive that arrives as a stream.
//
// formats.go lists every format. The parsers are in a subpackage for each family, and build on
// scan (bytes to lines, XML and JSON), parsed (what a parser fills in) and console (the lines of a log).
package report

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/report/buildlog"
	"github.com/flakeline/flakeline/internal/report/gotest"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// File is what one report holds. It has the fields of parsed.File, without the methods that the parsers fill it by.
type File parsed.File

// These are declared in subpackages, which callers need not import.
type (
	Format       = parsed.Format
	CorruptError = scan.CorruptError
	Checkout     = buildlog.Checkout
)

const (
	MaxText          = scan.MaxText
	GoPackageFailure = gotest.PackageFailure
)

var (
	// ErrNoReport means that the content is in none of the known formats.
	ErrNoReport = errors.New("not a test report")
	// ErrOtherXML is the ErrNoReport of an XML document about something else, such as coverage.
	ErrOtherXML = fmt.Errorf("%w: another kind of XML", ErrNoReport)
)

// IsBadContent reports whether err is the fault of the file itself, so that reading it again is futile.
func IsBadContent(err error) bool {
	var corrupt *CorruptError
	return errors.Is(err, ErrNoReport) || errors.As(err, &corrupt)
}

// IsPastLimit reports whether err refuses a file for its size or depth.
func IsPastLimit(err error) bool {
	corrupt, is := errors.AsType[*CorruptError](err)
	return is && corrupt.PastLimit
}

// Read reads a report in any known format, which it finds by content. With a *CorruptError
// it returns the attempts that came before the damage, and none for a file past a limit. An error of r is returned as it is.
func Read(r io.Reader) (File, error) {
	in, hash := open(r)
	head := in.Head()
	var file parsed.File
	if found, start := formatOf(head); start >= 0 {
		file.Format = found.name
		in.Skip(start)
		return conclude(in, hash, &file, found.read(in, &file))
	}
	noReport := whyNoReport(head) // Before reading on overwrites head.
	if mayBeConsole(head) {
		if err := consoleLog(in, &file).ReadAll(); file.Format != "" {
			return conclude(in, hash, &file, err)
		}
	}
	return File{}, cmp.Or(in.Err(), noReport)
}

// formatOf gives the format of the document in head and its offset, or -1.
func formatOf(head []byte) (format, int) {
	for _, candidate := range formats {
		if candidate.begins == nil {
			continue
		}
		if start := candidate.begins(head); start >= 0 && !showsConsole(head[:start]) {
			return candidate, start
		}
	}
	return format{}, -1
}

// showsConsole tells a log that quotes a document from a banner before it.
func showsConsole(banner []byte) bool {
	if len(banner) == 0 {
		return false
	}
	var file parsed.File
	_ = consoleLog(scan.NewInput(bytes.NewReader(banner)), &file).ReadAll() // Only the attempts matter.
	return len(file.Attempts) > 0 || bytes.Contains(banner, []byte("=== RUN "))
}

// mayBeConsole rules out markup, and binary data by its share of NUL and other low bytes.
func mayBeConsole(head []byte) bool {
	const sample, textShare = 1024, 64
	low := 0
	for _, b := range head[:min(len(head), sample)] {
		if b < '\a' {
			low++
		}
	}
	text := head[scan.SkipSpace(head, 0):]
	return low <= sample/textShare && !scan.HasPrefix(text, "<?xml") && !scan.HasPrefix(text, "<!") && !scan.HasPrefix(text, "<html")
}

func conclude(in *scan.Input, hash *xxh3.Hasher, file *parsed.File, err error) (File, error) {
	if !IsPastLimit(err) {
		in.Drain()
		err = cmp.Or(in.Err(), err)
	}
	if file.Hash = hash.Sum128().Bytes(); IsPastLimit(err) {
		// The rest is left unread, so the hash is of the start.
		return File{Format: file.Format, Hash: file.Hash}, err
	}
	noteStops(file)
	if err == nil && len(file.Attempts) == 0 && !file.PassesUnlisted {
		file.Warnings = append(file.Warnings, "no tests ran")
	}
	return File(*file), err
}

// Peek gives the format of r and the earliest time near its start. It reads on only while there is no sign of a
// report. An archive has those of its first report. The error is nil once there is a format, even if the file is damaged.
func Peek(r io.Reader) (Format, time.Time, error) {
	var start bytes.Buffer
	file, err := Read(io.LimitReader(Unpack(io.TeeReader(r, &start)), scan.HeadSize))
	if errors.Is(err, ErrNoReport) && !errors.Is(err, ErrOtherXML) {
		enough := errors.New("found a report")
		if failure := Walk(rewound(r, &start), func(entry Entry) error {
			if file, err = entry.File, entry.Err; file.Format != "" {
				return enough
			}
			return nil
		}); failure != nil && !errors.Is(failure, enough) {
			err = failure
		}
	}
	if file.Format != "" && IsBadContent(err) {
		err = nil
	}
	return file.Format, file.Time, err
}

// rewound is r from its start again, given what was read of it. A file stays one, so that a zip is read in place.
func rewound(r, consumed io.Reader) io.Reader {
	if file, ok := r.(io.Seeker); ok {
		if _, err := file.Seek(0, io.SeekStart); err == nil {
			return r
		}
	}
	return io.MultiReader(consumed, r)
}

// CleanName makes a name from outside, such as a file's, fit to store and show on one line.
func CleanName(name string) string { return scan.CleanName([]byte(name)) }
