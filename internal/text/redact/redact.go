// Package redact finds the passwords, tokens and keys in text, and replaces them.
//
// Most secrets are found as a key that names a credential, a binding and a value. The firmer the
// key and the binding are, the less the value has to look like a secret. The others are known by
// their place in an address or a command, or by their own form.
package redact

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Version is raised whenever more is found than before, which has stored text redacted again.
const Version = 1

// Reach is the longest secret that is sure to be found whole: more than a 8192-bit key in PEM.
const Reach = 8 << 10

const markWord = "REDACTED"

// Text replaces each secret by [REDACTED].
func Text(text string) string {
	return replace(text, func(string) string { return "[" + markWord + "]" })
}

// Marked reports whether a secret may have been taken out of text.
func Marked(text string) bool { return strings.Contains(text, markWord) }

// MarkedBytes is Marked for a text in a buffer.
func MarkedBytes(text []byte) bool { return bytes.Contains(text, []byte(markWord)) }

// Key keeps apart names that differ only in a secret. Without it, a guess at the secret cannot be tested against the mark.
type Key []byte

var uuid = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// Name replaces each secret by a mark such as REDACTED_kqzmwhtbra. It has no brackets or digits,
// which in a test's name would be taken for a tag or a port.
func (k Key) Name(name string) string { return replaceInName(name, k.mark) }

// restOfPath is what follows a secret in the path of a report, or in the name of a run that was overwritten.
var restOfPath = regexp.MustCompile(`(?:(?:/.*)?(?:\.(?:xml|json|trx|tap|txt|log|gz|tgz|tar|zip))+)?(?:@\d{4}-\d\d-\d\dT[\d:]+Z[^/]*)?$`)

func replaceInName(name string, mark func(string) string) string {
	return replace(name, func(secret string) string {
		end := restOfPath.FindStringIndex(secret)[0]
		if end == 0 {
			end = len(secret)
		}
		return mark(secret[:end]) + secret[end:]
	})
}

func (k Key) mark(secret string) string {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(secret))
	sum := mac.Sum(nil)
	// The mark of a UUID looks like a UUID, so that it is still left out of a test's key. It may change with each run.
	if uuid.MatchString(secret) {
		return fmt.Sprintf("%s_%x-%x-%x-%x-%x", markWord, sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
	}
	for i, b := range sum {
		sum[i] = 'a' + b%26
	}
	return markWord + "_" + string(sum[:10])
}

// Secrets turns stored names back into those that their reader has in hand. It is safe for concurrent use.
type Secrets struct{ byMark sync.Map }

// Learn is Key.Name, and remembers what it took out.
func (s *Secrets) Learn(k Key, name string) string {
	return replaceInName(name, func(secret string) string {
		mark := k.mark(secret)
		s.byMark.Store(mark, secret)
		return mark
	})
}

// Restore puts back the secrets that it has learnt.
func (s *Secrets) Restore(name string) string {
	if !Marked(name) {
		return name
	}
	return nameMark.ReplaceAllStringFunc(name, func(mark string) string {
		if secret, known := s.byMark.Load(mark); known {
			return secret.(string)
		}
		return mark
	})
}

var nameMark = regexp.MustCompile(markWord + `_(?:[a-z]{10}|` + uuid.String() + `)`)

// Blank replaces both secrets and their marks by one word, so that a name can be compared with its stored form.
func Blank(name string) string { return nameMark.ReplaceAllString(Key(nil).Name(name), markWord) }

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// InJSON applies Text or Name to each string of a JSON document.
func InJSON(document string, redact func(string) string) string {
	return jsonString.ReplaceAllStringFunc(document, func(literal string) string {
		var text string
		if json.Unmarshal([]byte(literal), &text) != nil {
			return literal
		}
		redacted := redact(text)
		if redacted == text {
			return literal
		}
		encoded, _ := json.Marshal(redacted) // A string always encodes.
		return string(encoded)
	})
}

// A mark can change how the text beside it reads, so the result is searched again. Real text needs two passes.
const maxPasses = 8

func replace(text string, mark func(secret string) string) string {
	for range maxPasses {
		spans := find(text, maxEncodings)
		if len(spans) == 0 {
			break
		}
		slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
		var out strings.Builder
		done := 0
		for i := 0; i < len(spans); {
			joined := spans[i]
			for i++; i < len(spans) && spans[i].start <= joined.end; i++ {
				joined.end = max(joined.end, spans[i].end)
			}
			out.WriteString(text[done:joined.start])
			out.WriteString(mark(text[joined.start:joined.end]))
			done = joined.end
		}
		text = out.String() + text[done:]
	}
	return text
}
