package dotnet

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

const mstestWarning = "MSTest's report may keep only the last try of a retried test, and so hide flakes; keep the report of each try"

// maxAssemblies is more test assemblies than any solution has.
const maxAssemblies = 1000

type trxReader struct {
	parsed.XMLReader
	// classes are by the hash of a test's id, and ids are those of the attempts. Either may come first in the file.
	classes map[uint64]trxClass
	// assemblies are by their paths.
	assemblies map[string]*ci.Origin
	ids        []uint64
	// runError tells of a failure of the run as a whole.
	runError string
}

type trxClass struct {
	name     string
	assembly *ci.Origin
}

// TRXBegins leaves alone CppUnit's report, which has the same root.
func TRXBegins(head []byte) int {
	if start := scan.RootedAt("TestRun")(head); start >= 0 && !scan.Contains(head, "<FailedTests") {
		return start
	}
	return -1
}

func ReadTRX(in *scan.Input, file *parsed.File) error {
	r := &trxReader{XMLReader: parsed.NewXMLReader(in, file), classes: map[uint64]trxClass{}, assemblies: map[string]*ci.Origin{}}
	err := r.Documents(func() error { return r.Inside(r.element) })
	for i, id := range r.ids {
		attempt := &file.Attempts[i]
		attempt.Suite, attempt.Origin = r.classes[id].name, r.classes[id].assembly
		attempt.Test = withoutClass(attempt.Suite, attempt.Test)
	}
	r.markLastTries()
	if err != nil || r.runError == "" {
		return err
	}
	return r.AddOutsideTests("", r.runError, 0)
}

// markLastTries marks a failure as final unless the same id passes later, so that another test of that name is not taken for its retry.
func (r *trxReader) markLastTries() {
	attempts, passed := r.File.Attempts, map[uint64]bool{}
	for i := len(r.ids) - 1; i >= 0 && r.Failed > 0; i-- {
		if attempts[i].Status == ci.Passed {
			passed[r.ids[i]] = true
		} else if !passed[r.ids[i]] {
			attempts[i].Try = ci.LastTry
		}
	}
}

func (r *trxReader) element() error {
	switch string(r.XML.Name) {
	case "Times":
		r.NoteTime(r.XML.Attr("start"))
	case "UnitTest":
		return r.definition()
	case "ResultSummary":
		if r.AttrIs("outcome", "Aborted") || r.AttrIs("outcome", "Timeout") || r.AttrIs("outcome", "Error") {
			r.runError = "the run's outcome is " + r.AttrName("outcome")
			r.File.MarkUnfinished("The outcome of the test run as a whole is %s.", r.AttrName("outcome"))
		}
	case "RunInfo":
		if trxStatus(r.XML.Attr("outcome")) == ci.Failed {
			return r.Inside(r.runInfo)
		}
	case "StdOut", "StdErr":
		return r.SkipText()
	default:
		if r.atResult() {
			return r.result("")
		}
	}
	return nil
}

func (r *trxReader) runInfo() error {
	var text string
	err := r.AppendText(&text)
	if strings.Contains(text, "test run was aborted") || strings.Contains(text, "host process crashed") {
		r.File.MarkUnfinished("The test host crashed or was aborted.")
	}
	// xUnit.net logs each failed test as an error of the run too.
	if len(r.runError) < scan.MaxText && (r.Failed == 0 || !strings.HasSuffix(text, "[FAIL]")) {
		r.runError = parsed.JoinLines(text, r.runError)
	}
	return err
}

func (r *trxReader) atResult() bool {
	return bytes.HasSuffix(r.XML.Name, []byte("TestResult")) || string(r.XML.Name) == "TestResultAggregation"
}

func (r *trxReader) definition() error {
	id, storage := xxh3.Hash(r.XML.Attr("id")), r.assembly("storage")
	return r.Inside(func() error {
		if string(r.XML.Name) == "TestMethod" && len(r.classes) < scan.MaxAttempts {
			class := r.AttrName("className")
			// Older versions add the assembly: "Shop.CartTests, Shop, Version=1.0".
			if !strings.HasSuffix(class, ")") {
				class, _, _ = strings.Cut(class, ", ")
			}
			r.classes[id] = trxClass{class, cmp.Or(r.assembly("codeBase"), storage)}
			if bytes.Contains(r.XML.Attr("adapterTypeName"), []byte("mstestadapter")) {
				r.Warn(mstestWarning)
			}
		}
		return nil
	})
}

// assembly is the origin for the path in an attribute, or nil.
func (r *trxReader) assembly(attr string) *ci.Origin {
	path := r.XML.Attr(attr)
	origin := r.assemblies[string(path)]
	if origin == nil && len(path) > 0 && len(path) < scan.MaxName && len(r.assemblies) < maxAssemblies {
		origin = new(assemblyOrigin(r.XMLName(path)))
		r.assemblies[string(path)] = origin
	}
	return origin
}

// result reads a test, or the rows or tests that it stands for.
func (r *trxReader) result(parent string) error {
	name, id := r.AttrName("testName"), xxh3.Hash(r.XML.Attr("testId"))
	attempt := ci.Attempt{Test: name, Status: trxStatus(r.XML.Attr("outcome")), Duration: parseClock(r.XML.Attr("duration")), Setup: IsDotnetCleanup(name)}
	if row := r.AttrName("dataRowInfo"); row != "" && name == parent {
		attempt.Test += " (Data Row " + row + ")"
	}
	// Rows share their test's id.
	if parent != "" {
		attempt.Try = ci.LastTry
	}
	// MSTest leaves out the outcome when it is Error.
	unstated := r.XML.Attr("outcome") == nil
	attemptsBefore, failedBefore := len(r.File.Attempts), r.Failed
	var text string
	err := r.Inside(func() error {
		switch element := string(r.XML.Name); {
		case element == "Message", element == "StackTrace":
			return r.AppendText(&text)
		case element == "StdOut", element == "StdErr", element == "TextMessages":
			return r.SkipText()
		case r.atResult():
			return r.result(name)
		}
		return nil
	})
	if unstated && text != "" {
		attempt.Status = ci.Failed
	}
	hasRows := len(r.File.Attempts) > attemptsBefore
	if err != nil || hasRows && (attempt.Status != ci.Failed || r.Failed > failedBefore) {
		return err
	}
	if err = r.AddCase(attempt, text); err == nil {
		r.ids = append(r.ids, id)
	}
	return err
}

func trxStatus(outcome []byte) ci.Status {
	switch string(outcome) {
	case "Passed", "PassedButRunAborted":
		return ci.Passed
	case "Failed", "Error", "Timeout", "Aborted":
		return ci.Failed
	}
	return ci.Skipped
}

// parseClock reads a duration such as 00:01:09.58.
func parseClock(raw []byte) time.Duration {
	var total time.Duration
	for part := range bytes.SplitSeq(raw, []byte{':'}) {
		seconds := scan.ParseSeconds(part)
		if seconds < 0 || total > scan.MaxSeconds*time.Second/60 {
			return ci.UnknownDuration
		}
		total = 60*total + seconds
	}
	return total
}
