package packed

import (
	"bytes"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
)

// Deflate looks back 32 kB at most. Failures agree most at their start, so that is the part kept.
const dictionaryBytes = 32 << 10

// TextPacker compresses a failure's text against an example of the same failure, which leaves
// little more than what differs. It reuses its tables, and so serves one goroutine.
type TextPacker struct {
	writer *flate.Writer
}

// Pack returns nil if text equals example.
func (p *TextPacker) Pack(text, example string) ([]byte, error) {
	if text == example {
		return nil, nil
	}
	if p.writer == nil {
		// Higher levels clear large tables for each text, and pack no better. This one leaves the dictionary out only below 128 bytes.
		const level = 6
		var err error
		if p.writer, err = flate.NewWriter(io.Discard, level); err != nil {
			return nil, err
		}
	}
	var out bytes.Buffer
	p.writer.ResetDict(&out, dictionary(example))
	if _, err := io.WriteString(p.writer, text); err != nil {
		return nil, err
	}
	if err := p.writer.Close(); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// ReadText decodes what Pack returned for the same example.
func ReadText(data []byte, example string) (string, error) {
	if data == nil {
		return example, nil
	}
	reader := readers.Get().(*TextReader)
	defer readers.Put(reader)
	text, err := reader.Read(data, dictionary(example))
	return string(text), err
}

var readers = sync.Pool{New: func() any { return new(TextReader) }}

// TextReader is ReadText for many texts that are not kept. It reuses its memory, and so serves one goroutine.
type TextReader struct{ inflater inflater }

// Read returns a text that is valid until the next call.
func (r *TextReader) Read(data, example []byte) ([]byte, error) {
	if data == nil {
		return example, nil
	}
	text, ok := r.inflater.inflate(data, example[:min(len(example), dictionaryBytes)])
	if !ok {
		return nil, errCorrupt
	}
	return text, nil
}

func dictionary(example string) []byte {
	return []byte(example[:min(len(example), dictionaryBytes)])
}
