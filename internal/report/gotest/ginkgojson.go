package gotest

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// maxSpecParts bounds the containers and the labels of one spec. Real ones have about ten.
const maxSpecParts = 200

func GinkgoJSONBegins(head []byte) int {
	if !scan.Contains(head, `"SuiteDescription"`) {
		return -1
	}
	return scan.JSONBegins(head, "[{")
}

type ginkgoReader struct {
	parsed.JSONReader
}

func ReadGinkgoJSON(in *scan.Input, file *parsed.File) error {
	r := &ginkgoReader{JSONReader: parsed.NewJSONReader(in, file)}
	return r.JSON.Documents(func() { r.JSON.Array(r.suite) })
}

func (r *ginkgoReader) suite() {
	first, failed, failFast := len(r.File.Attempts), false, false
	var name, path string
	var reasons []string
	r.JSON.Object(func(key []byte) {
		switch string(key) {
		case "SuiteDescription":
			name = r.NextName()
		case "SuitePath":
			path = r.NextName()
		case "SuiteSucceeded":
			failed = string(r.JSON.Scalar()) == "false"
		case "SpecialSuiteFailureReasons":
			r.texts(&reasons)
		case "SuiteConfig":
			r.JSON.Object(func(key []byte) {
				if string(key) == "FailFast" {
					failFast = string(r.JSON.Scalar()) == "true"
				}
			})
		case "StartTime":
			r.NoteTime(r.JSON.Scalar())
		case "SpecReports":
			r.JSON.Array(r.spec)
		}
	})
	// A suite that did not compile has no name.
	name = cmp.Or(name, path[strings.LastIndexByte(path, '/')+1:])
	attempts := r.File.Attempts[first:]
	for i := range attempts {
		attempts[i].Suite = name
	}
	for _, reason := range reasons {
		MarkGinkgoStop(r.File, name, reason)
	}
	if failFast && SkipsAfterLastFailure(attempts) {
		r.File.MarkUnfinished(GinkgoFailedFast, name)
	}
	if failed && r.JSON.Err == nil && !parsed.AnyFailed(attempts) {
		text := strings.Join(reasons, "\n")
		r.JSON.Fail(r.Add(&ci.Attempt{
			Suite: name, Test: parsed.SuiteFailure, Status: ci.Failed, Setup: true, Duration: ci.UnknownDuration, Text: r.FailureText(text),
			CutOff: strings.HasPrefix(text, "Interrupted by") || strings.HasPrefix(text, "Suite did not run"),
		}))
	}
}

// texts adds the strings in a list, or in a list of lists.
func (r *ginkgoReader) texts(into *[]string) {
	r.JSON.Array(func() {
		if r.JSON.Peek() == '[' {
			r.texts(into)
		} else if text := r.NextText(); text != "" && len(*into) < maxSpecParts {
			*into = append(*into, scan.Shorten(text, scan.MaxName))
		}
	})
}

func (r *ginkgoReader) spec() {
	last := ci.Attempt{Duration: ci.UnknownDuration, Try: ci.LastTry}
	var containers, labels, ownLabels []string
	var node, leaf, state string
	var failure ginkgoFailure
	var earlier []string
	var tries, mustRepeat int
	r.JSON.Object(func(key []byte) {
		switch string(key) {
		case "ContainerHierarchyTexts":
			r.texts(&containers)
		case "ContainerHierarchyLabels":
			r.texts(&labels)
		case "LeafNodeLabels":
			r.texts(&ownLabels)
		case "LeafNodeType":
			node = string(r.JSON.Scalar())
		case "LeafNodeText":
			leaf = string(r.JSON.Scalar())
		case "State":
			state = string(r.JSON.Scalar())
		case "RunTime":
			if nanoseconds, err := strconv.ParseFloat(string(r.JSON.Scalar()), 64); err == nil && nanoseconds >= 0 && nanoseconds < scan.MaxSeconds*1e9 {
				last.Duration = time.Duration(nanoseconds)
			}
		case "NumAttempts":
			tries = min(r.JSON.Count(), scan.MaxTries)
		case "MaxMustPassRepeatedly":
			mustRepeat = r.JSON.Count()
		case "Failure":
			failure = r.failure()
		case "AdditionalFailures":
			r.JSON.Array(func() { earlier = r.appendEarlier(earlier) })
		}
	})
	if r.JSON.Err != nil {
		return
	}
	last.Test = r.Name([]byte(ginkgoName(node, append(containers, leaf), append(labels, ownLabels...))))
	last.Setup = node != "It"
	switch state {
	case "passed":
		last.Status = ci.Passed
	case "failed", "panicked", "timedout", "aborted", "interrupted":
		last.Status, last.Text = ci.Failed, r.FailureText(failure.text(state))
		last.CutOff = IsGinkgoEcho(state, last.Text)
	default:
		last.Status = ci.Skipped
	}
	for i := range tries - 1 {
		try := ci.Attempt{Test: last.Test, Status: ci.Failed, Duration: ci.UnknownDuration, Text: last.Text, Try: ci.TriedAgain}
		if mustRepeat > 1 {
			try.Status, try.Text, try.Try = ci.Passed, "", ci.LastTry
		} else if i < len(earlier) {
			try.Text = earlier[i]
		}
		r.JSON.Fail(r.Add(&try))
	}
	r.JSON.Fail(r.Add(&last))
}

// appendEarlier adds the text of an additional failure if it is that of an earlier try.
func (r *ginkgoReader) appendEarlier(earlier []string) []string {
	var state string
	var failure ginkgoFailure
	r.JSON.Object(func(key []byte) {
		switch string(key) {
		case "State":
			state = scan.CleanName(r.JSON.Scalar())
		case "Failure":
			failure = r.failure()
		}
	})
	message, isTry := strings.CutPrefix(failure.message, fmt.Sprintf("Failure recorded during attempt %d:", len(earlier)+1))
	if !isTry || len(earlier) == scan.MaxTries {
		return earlier
	}
	failure.message = strings.TrimSpace(message)
	return append(earlier, r.FailureText(failure.text(state)))
}

type ginkgoFailure struct {
	message, node, file, panicked, stack string
	line                                 int
}

func (r *ginkgoReader) failure() (f ginkgoFailure) {
	r.JSON.Object(func(key []byte) {
		switch string(key) {
		case "Message":
			f.message = r.NextText()
		case "ForwardedPanic":
			f.panicked = r.NextText()
		case "FailureNodeType":
			f.node = r.NextText()
		case "Location":
			r.JSON.Object(func(key []byte) {
				switch string(key) {
				case "FileName":
					f.file = r.NextText()
				case "LineNumber":
					f.line = r.JSON.Count()
				case "FullStackTrace":
					f.stack = r.NextText()
				}
			})
		}
	})
	return f
}

// text is laid out as in Ginkgo's other reports, so that one failure reads alike in all.
func (f ginkgoFailure) text(state string) string {
	text := fmt.Sprintf("[%s] %s\nIn [%s] at: %s:%d", strings.ToUpper(state), f.message, f.node, f.file, f.line)
	if f.panicked != "" {
		text += "\n\n" + f.panicked + "\n\nFull Stack Trace\n  " + strings.ReplaceAll(f.stack, "\n", "\n  ")
	}
	return text
}
