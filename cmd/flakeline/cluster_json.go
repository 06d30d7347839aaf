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
	signatures numbered[cluster.Hash]
	// texts are the names of tests and the reasons, which both repeat.
	texts numbered[string]
	lines []jsonLine
}

type jsonCluster struct {
	clusterTitle
	generic bool
}

// jsonLine has numbers in place of values, so that millions fit in memory. An attempt that passed has no signature.
type jsonLine struct{ signature, test, reason int32 }

const noSignature = -1

// numbered gives each distinct value a number.
type numbered[T comparable] struct {
	numbers map[T]int32
	values  []T
}

func (n *numbered[T]) number(value T) int32 {
	number, known := n.numbers[value]
	if !known {
		number = int32(len(n.values))
		n.numbers[value], n.values = number, append(n.values, value)
	}
	return number
}

func newJSONOutput(out *bufio.Writer) *jsonOutput {
	return &jsonOutput{out: out, index: cluster.NewIndex(), clusters: map[cluster.Hash]*jsonCluster{},
		signatures: numbered[cluster.Hash]{numbers: map[cluster.Hash]int32{}}, texts: numbered[string]{numbers: map[string]int32{}}}
}

func (o *jsonOutput) add(f *failure) error {
	line := jsonLine{signature: noSignature, test: o.texts.number(f.test)}
	if !f.passed {
		placement := o.index.Place(*f.signature)
		c := o.clusters[placement.Leader]
		if c == nil {
			c = &jsonCluster{titleOf(f.signature), f.signature.Generic}
			o.clusters[placement.Leader] = c
		}
		c.note(f.test)
		line.signature, line.reason = o.signatures.number(f.signature.Hash), o.texts.number(placement.Reason)
	}
	o.lines = append(o.lines, line)
	return nil
}

func (o *jsonOutput) finish() error {
	var text []byte
	for _, line := range o.lines {
		if test := o.texts.values[line.test]; line.signature == noSignature {
			text = appendJSON(append(text[:0], `{"cluster":null,"test":`...), test)
		} else {
			hash := o.signatures.values[line.signature]
			placement, _ := o.index.Find(hash)
			c := o.clusters[placement.Leader]
			text = hex.AppendEncode(append(text[:0], `{"cluster":"`...), placement.Leader[:])
			text = hex.AppendEncode(append(text, `","signature":"`...), hash[:])
			text = appendJSON(append(text, `","test":`...), test)
			text = appendJSON(append(text, `,"reason":`...), o.texts.values[line.reason])
			text = appendJSON(append(text, `,"title":`...), c.title)
			text = strconv.AppendBool(append(text, `,"generic":`...), c.generic)
		}
		text = append(text, "}\n"...)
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
