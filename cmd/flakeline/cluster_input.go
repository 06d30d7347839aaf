package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/client/failurefile"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/report"
)

// clusterInput signs the failures of files and hands them to add, in order.
type clusterInput struct {
	std      *streams
	signAll  bool
	add      func(*failure) error
	failures int
}

func (in *clusterInput) read(path string) error {
	source := in.std.in
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		source = file
	}
	const headSize = 16 << 10 // enough to reach the keys of a report
	var start bytes.Buffer
	head, err := io.ReadAll(io.LimitReader(report.Unpack(io.TeeReader(source, &start)), headSize))
	if err != nil {
		return err
	}
	if len(head) == 0 {
		fmt.Fprintf(in.std.err, "flakeline: %s: warning: the file is empty\n", path)
	}
	content := io.MultiReader(&start, source) // from the start again, as text must be decoded only once
	if failurefile.Detect(head) {
		return in.readList(path, report.Unpack(content))
	}
	return in.readReport(path, content)
}

func (in *clusterInput) readList(path string, r io.Reader) error {
	rows, anyText := 0, false
	err := failurefile.Map(r,
		func() func(*failurefile.Row) signed { return newRowSigner(in.signAll).sign },
		func(row *failurefile.Row, s *signed) error {
			rows, anyText = rows+1, anyText || row.HasText
			in.failures++
			return in.add(&failure{test: s.test, cause: row.Cause, project: row.Project, line: row.Line, passed: s.passed, signature: &s.signature})
		})
	if rows > 0 && !anyText {
		fmt.Fprintf(in.std.err, "flakeline: %s: warning: no object has \"text\" or \"failure_text\", so failures are grouped by test alone\n", path)
	}
	return err
}

func (in *clusterInput) readReport(path string, r io.Reader) error {
	file, readErr := report.Read(r)
	if errors.Is(readErr, report.ErrNoReport) {
		return fmt.Errorf(`neither JSON objects with "test" and "text" nor a test report (%w)`, readErr)
	}
	for _, warning := range file.Warnings {
		fmt.Fprintf(in.std.err, "flakeline: %s: warning: %s\n", path, warning)
	}
	for _, attempt := range file.Attempts {
		if attempt.Status != ci.Failed {
			continue
		}
		test := ci.TestFamily(attempt.Suite, attempt.Test)
		in.failures++
		if err := in.add(&failure{test: test, signature: new(cluster.Sign(test, attempt.Text))}); err != nil {
			return err
		}
	}
	return readErr
}
