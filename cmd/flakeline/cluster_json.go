package main

import (
	"bufio"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/flakeline/flakeline/internal/cluster"
)

// jsonOutput prints a line for each failure. It waits for the last, since a later failure can change a title.
// It writes the JSON itself, since encoding/json would take as long as the clustering.
type jsonOutput struct {
	out        *bufio.Writer
	index      *cluster.Index
	clusters   map[cluster.Hash]*jsonCluster
	signatures map[cluster.Hash]*jsonSignature
	// quoted has the names of tests and the reasons as JSON. Both repeat.
	quoted map[string]*[]byte
	// quotedRepeat is the reason of every failure whose signature is known.
	quotedRepeat *[]byte
	lines        []jsonLine
}

type jsonCluster struct {
	clusterTitle
	leader  cluster.Hash
	generic bool
	// ending is that of all of its lines, once the title is final.
	ending []byte
}

type jsonSignature struct {
	hash    cluster.Hash
	cluster *jsonCluster
}

// jsonLine points to what it shares with others, so that millions fit in memory. An attempt that passed has no signature.
type jsonLine struct {
	signature    *jsonSignature
	test, reason *[]byte
}

func newJSONOutput(out *bufio.Writer) *jsonOutput {
	return &jsonOutput{out: out, index: cluster.NewIndex(), clusters: map[cluster.Hash]*jsonCluster{},
		signatures: map[cluster.Hash]*jsonSignature{}, quoted: map[string]*[]byte{}}
}

func (o *jsonOutput) quote(text string) *[]byte {
	quoted := o.quoted[text]
	if quoted == nil {
		quoted = new(appendJSON(make([]byte, 0, len(text)+len(`""`)), text))
		o.quoted[text] = quoted
	}
	return quoted
}

func (o *jsonOutput) add(f *failure) error {
	line := jsonLine{test: o.quote(f.test)}
	if !f.passed {
		if line.signature, line.reason = o.signatures[f.signature.Hash], o.quotedRepeat; line.signature == nil {
			line.signature, line.reason = o.place(f.signature)
		}
		line.signature.cluster.note(f.test)
	}
	o.lines = append(o.lines, line)
	return nil
}

// place adds a new signature, and gives it with the reason for its cluster.
func (o *jsonOutput) place(s *cluster.Signature) (*jsonSignature, *[]byte) {
	placement := o.index.Place(*s)
	c := o.clusters[placement.Leader]
	if c == nil {
		c = &jsonCluster{clusterTitle: titleOf(s), leader: placement.Leader, generic: s.Generic}
		o.clusters[placement.Leader] = c
	}
	placed := &jsonSignature{s.Hash, c}
	if o.signatures[s.Hash] = placed; o.quotedRepeat == nil {
		repeat, _ := o.index.Find(s.Hash)
		o.quotedRepeat = o.quote(repeat.Reason)
	}
	return placed, o.quote(placement.Reason)
}

func (o *jsonOutput) finish() error {
	var text []byte
	for _, line := range o.lines {
		if line.signature == nil {
			text = append(append(append(text[:0], `{"cluster":null,"test":`...), *line.test...), "}\n"...)
		} else {
			c := line.signature.cluster
			if c.ending == nil {
				c.ending = appendJSON([]byte(`,"title":`), c.title)
				c.ending = append(strconv.AppendBool(append(c.ending, `,"generic":`...), c.generic), "}\n"...)
			}
			text = hex.AppendEncode(append(text[:0], `{"cluster":"`...), c.leader[:])
			text = hex.AppendEncode(append(text, `","signature":"`...), line.signature.hash[:])
			text = append(append(text, `","test":`...), *line.test...)
			text = append(append(append(text, `,"reason":`...), *line.reason...), c.ending...)
		}
		if _, err := o.out.Write(text); err != nil {
			return err
		}
	}
	return nil
}

// appendJSON appends s as a JSON string.
func appendJSON(out []byte, s string) []byte {
	if !utf8.ValidString(s) {
		s = strings.ToValidUTF8(s, "\ufffd")
	}
	out = append(out, '"')
	start := 0
	for i := range len(s) {
		switch c := s[i]; {
		case c > '"' && c != '\\':
		case c == '"' || c == '\\':
			out, start = append(append(out, s[start:i]...), '\\', c), i+1
		case c < ' ':
			out, start = hex.AppendEncode(append(append(out, s[start:i]...), `\u00`...), []byte{c}), i+1
		}
	}
	return append(append(out, s[start:]...), '"')
}
