package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/retry"
)

// previewLines is how much of a failure's text is shown to people; --json has all of it.
const previewLines = 5

type parseCommand struct {
	JSON  bool     `help:"Print a line of JSON for each attempt."`
	Files []string `arg:"" name:"file" help:"Reports, logs or archives of them; - is standard input."`
}

// Run reads every file, also after a bad one.
func (c *parseCommand) Run(std *streams) error {
	out := bufio.NewWriter(std.out)
	var result error
	for _, path := range c.Files {
		found := false
		var printErr error
		err := walkFile(path, std.in, func(entry report.Entry) error {
			found = true
			name := strings.TrimSuffix(path+"/"+entry.Path, "/")
			if printErr = c.print(out, name, entry); printErr != nil {
				return printErr
			}
			for _, warning := range entry.File.Warnings {
				fmt.Fprintf(std.err, "flakeline: %s: warning: %s\n", name, warning)
			}
			if entry.Err != nil {
				result = std.complain(name, entry.Err)
			}
			return nil
		})
		switch {
		case printErr != nil:
			return printErr
		case err != nil:
			result = std.complain(path, err)
		case !found:
			result = std.complain(path, report.NoReportInArchive(path))
		}
	}
	return result
}

// complain prints why a file could not be read, and returns errReported.
func (std *streams) complain(path string, err error) error {
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		err = named.Err
	}
	fmt.Fprintf(std.err, "flakeline: %s: %v\n", path, err)
	return errReported
}

func (c *parseCommand) print(out *bufio.Writer, name string, entry report.Entry) error {
	if c.JSON {
		if err := printAttempts(out, entry.File.Attempts); err != nil {
			return err
		}
	} else if entry.File.Format != "" {
		printSummary(out, name, entry.File, entry.Err == nil)
	}
	return out.Flush()
}

func walkFile(path string, stdin io.Reader, visit func(report.Entry) error) error {
	if path == "-" {
		return report.Walk(stdin, visit)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return report.Walk(file, visit)
}

type attemptLine struct {
	Suite  string `json:"suite"`
	Test   string `json:"test"`
	Status string `json:"status"`
	// DurationMS is null where the report gives none.
	DurationMS *float64 `json:"duration_ms"`
	Text       string   `json:"text"`
	Setup      bool     `json:"setup,omitempty"`
	CutOff     bool     `json:"cut_off,omitempty"`
	Cached     bool     `json:"cached,omitempty"`
}

func printAttempts(out io.Writer, attempts []ci.Attempt) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, attempt := range attempts {
		line := attemptLine{
			Suite: attempt.Suite, Test: attempt.Test, Status: attempt.Status.String(), Text: attempt.Text,
			Setup: attempt.Setup, CutOff: attempt.CutOff, Cached: attempt.Cached,
		}
		if attempt.Duration != ci.UnknownDuration {
			line.DurationMS = new(float64(attempt.Duration) / float64(time.Millisecond))
		}
		if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	return nil
}

func printSummary(out io.Writer, path string, file report.File, complete bool) {
	var totals ci.Totals
	for _, attempt := range file.Attempts {
		totals.Count(attempt.Status)
	}
	state := string(file.Format)
	if !complete {
		state += ", incomplete"
	}
	fmt.Fprintf(out, "%s (%s): %d passed, %d failed, %d skipped\n", path, state, totals.Passed, totals.Failed, totals.Skipped)
	if file.Unfinished != "" {
		fmt.Fprintf(out, "  UNFINISHED %s\n", file.Unfinished)
	}
	for _, failure := range retry.Judge([]ci.Report{file.Report(path, nil)}) {
		label := "FAILED"
		if failure.Retry == ci.Retried {
			label = "FLAKED"
		}
		if failure.CutOff {
			label = "CUT OFF"
		}
		fmt.Fprintf(out, "  %s %s\n", label, strings.TrimPrefix(failure.Suite+": "+failure.Test, ": "))
		if objection := failure.Retry.Objection(); objection != "" {
			fmt.Fprintf(out, "    %s\n", objection)
		}
		printPreview(out, failure.Text)
	}
}

func printPreview(out io.Writer, text string) {
	shown := 0
	for line := range strings.Lines(text) {
		if shown++; shown > previewLines {
			fmt.Fprintln(out, "      ...")
			return
		}
		fmt.Fprintf(out, "      %.200s\n", strings.TrimSuffix(line, "\n"))
	}
}
