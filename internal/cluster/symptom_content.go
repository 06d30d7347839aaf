package cluster

import (
	"bytes"
	"regexp"

	"github.com/flakeline/flakeline/internal/cluster/excerpt"
)

// These read masked text.
var (
	exitStatus = guard(`(?i)(?:\bexit\w*|\breturn ?code|\bsignal)\b[\pL :=(-]{0,24}(?:\x02?\d+|killed|terminated)|`+
		`\bcode:? \d\d?\b|\*\*\* .*\d$|\bcommand failed\b.*`, "exit", "signal", "code", "***", "command failed")
	// A sentence whose only number is a 1 at its end gives an exit status, in any language.
	endsInOne = regexp.MustCompile(`^\D*\x021(?: \pL+)?\.?$`)
	// An exception's type is in English whatever the language of its message.
	saysTimeOut = guard(`(?i)time[ds]?[ _-]?out|deadline|cancell?ed`, "time", "deadline", "cancel")
	exception   = guard(`[\w.]*?(\w+)(?:Error|Exception)\b`, "error", "exception")
	// A masked address, id or path, or a name such as eu-west or shop/base.
	concreteName = regexp.MustCompile(`\x01|\b[a-z\d]+[./_-][a-z\d]{2}`)
)

// reasonBesideExitStatus is the part of a line that may say why it failed. That is all of a line with no exit
// status. Otherwise it is the sentence after the status, if any, since only the command comes before it.
func reasonBesideExitStatus(masked []byte) []byte {
	if !exitStatus.mayMatch(masked) {
		return masked
	}
	at := exitStatus.FindIndex(masked)
	switch {
	case at == nil:
		return masked
	case excerpt.PlainRun(string(masked[at[1]:])) > excerpt.Prose:
		return masked[at[1]:]
	}
	return nil
}

// hasContent reports whether a text has a value or a word of its own.
func hasContent(said []byte) bool {
	return !endsInOne.Match(said) && (bytes.ContainsAny(said, "0123456789") || hasOwnWord(said))
}

// namesSomething reports whether a text has a concrete name or a specific type of exception. Prose alone does
// not count, since it may be "timed out" in another language.
func namesSomething(said []byte) bool {
	if !exception.mayMatch(said) {
		return concreteName.Match(said)
	}
	if kind := exception.FindSubmatch(said); kind != nil && hasOwnWord(kind[1]) && !bytes.Contains(kind[1], []byte("Null")) {
		return true
	}
	return concreteName.Match(exception.ReplaceAll(said, nil))
}

func hasOwnWord(masked []byte) bool {
	for start, end := nextWord(masked, 0); start < end; start, end = nextWord(masked, end) {
		if word := masked[start:end]; !isCommon(word, wordHash(word)) {
			return true
		}
	}
	return false
}
