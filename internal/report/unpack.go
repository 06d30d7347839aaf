package report

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/flakeline/flakeline/internal/report/scan"
	"github.com/flakeline/flakeline/internal/text/plaintext"
)

// prologSize holds an XML declaration, and a banner before it.
const prologSize = 2 << 10

// unpacker undoes gzip and decodes text, and keeps the errors of the content apart from those of its source.
type unpacker struct {
	source  watchedReader
	content io.Reader
	openErr error
	size    int64
	// hash is given the content as File.Hash defines it.
	hash io.Writer
}

// Unpack reads r, gzipped or not, in the encoding that its byte order mark or a report's XML declaration gives. Other
// bytes pass as they are. Damage gives a *CorruptError without a position; an error of r is returned as it is.
// Each later read repeats the error.
func Unpack(r io.Reader) io.Reader {
	return &unpacker{source: watchedReader{r: r}, hash: io.Discard}
}

// open is Unpack for the parsers. The hash is of all that they have read.
func open(r io.Reader) (*scan.Input, *xxh3.Hasher) {
	hash := new(xxh3.Hasher)
	return scan.NewInput(&unpacker{source: watchedReader{r: r}, hash: hash}), hash
}

func (u *unpacker) Read(p []byte) (n int, err error) {
	if u.content == nil && u.openErr == nil {
		u.content, u.openErr = u.open()
	}
	if u.openErr != nil {
		return 0, u.explain(u.openErr)
	}
	n, err = u.content.Read(p)
	if u.size += int64(n); u.size > scan.MaxContent {
		return n, scan.PastLimit("the content is larger than the limit of %d GiB", scan.MaxContent>>30)
	}
	return n, u.explain(err)
}

func (u *unpacker) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case u.source.err != nil:
		return u.source.err
	case errors.Is(err, io.EOF):
		return io.EOF
	}
	return gzipDamage(err)
}

func gzipDamage(err error) error {
	switch {
	case IsBadContent(err):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return &CorruptError{Cause: "the gzip data is cut off"}
	}
	return &CorruptError{Cause: "the gzip data is damaged: " + err.Error()}
}

func (u *unpacker) open() (io.Reader, error) {
	var r io.Reader = &u.source
	for layers := 0; ; layers++ {
		buffered := bufio.NewReaderSize(r, prologSize)
		head, _ := buffered.Peek(prologSize) // The error comes again, after the bytes before it.
		if !isGzip(head) {
			return u.decoded(buffered, head), nil
		}
		if layers == scan.MaxGzipLayers {
			return nil, scan.PastLimit("the gzip data has more than %d layers", scan.MaxGzipLayers)
		}
		// gzip reads byte by byte, which the small buffer would turn into small reads of the source.
		var err error
		if r, err = gzip.NewReader(bufio.NewReaderSize(buffered, scan.HeadSize)); err != nil {
			return nil, err
		}
	}
}

func (u *unpacker) decoded(r io.Reader, head []byte) io.Reader {
	if declared := declaredEncoding(head); declared != nil {
		return plaintext.NewReader(io.TeeReader(r, u.hash), declared)
	}
	// No mark begins with ASCII, so nearly every report is spared the decoder's copies and small reads.
	if len(head) > 0 && head[0] >= utf8.RuneSelf {
		r = plaintext.NewReader(r, encoding.Nop)
	}
	return io.TeeReader(r, u.hash)
}

// watchedReader remembers a failure, since a download cut short and a gzip file cut short give the same error.
type watchedReader struct {
	r   io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	if w.err != nil {
		return 0, w.err
	}
	n, err := w.r.Read(p)
	if err != nil && err != io.EOF { // A wrapped EOF is a dropped connection, not the end.
		w.err = err
	}
	return n, err
}

var encodingLabel = regexp.MustCompile(`<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)`)

// declaredEncoding is the legacy encoding that the document in head declares, or nil. A declaration
// that can be read as ASCII is not in UTF-16, whatever it says.
func declaredEncoding(head []byte) encoding.Encoding {
	label := encodingLabel.FindSubmatchIndex(head)
	if label == nil || head[label[2]] == 'u' || head[label[2]] == 'U' {
		return nil
	}
	// It may follow a banner, but one that a log quotes says nothing of the log.
	if _, start := formatOf(head); label[0] > max(start, 0) {
		return nil
	}
	declared, err := htmlindex.Get(string(head[label[2]:label[3]]))
	if err != nil || declared == encoding.Replacement {
		return nil
	}
	return declared
}
