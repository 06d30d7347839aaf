package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/report/foreign"
)

func TestParse(t *testing.T) {
	const flaky = `<testsuite name="s"><testcase name="a" time="0.0015"><failure>1 &lt; 2</failure></testcase><testcase name="a"/></testsuite>`
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"flaky.xml": flaky, "cut.xml": `<testsuite><testcase name="b"/>`, "none.xml": "<testsuites/>", "empty.xml": ""} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	type outcome struct {
		Status   int
		Out, Err string
	}
	for args, want := range map[string]outcome{
		"parse --json -": {0, `{"suite":"s","test":"a","status":"failed","duration_ms":1.5,"text":"1 < 2"}` + "\n" +
			`{"suite":"s","test":"a","status":"passed","duration_ms":null,"text":""}` + "\n", ""},
		"parse empty.xml absent.xml cut.xml flaky.xml": {1,
			"cut.xml (junit, incomplete): 1 passed, 0 failed, 0 skipped\nflaky.xml (junit): 1 passed, 1 failed, 0 skipped\n  FLAKED s: a\n      1 < 2\n",
			"flakeline: empty.xml: not a test report: the file is empty\nflakeline: absent.xml: no such file or directory\n" +
				"flakeline: cut.xml: line 1 (byte 31): the file is cut off inside <testsuite>\n"},
		"parse --json none.xml": {0, "", "flakeline: none.xml: warning: no tests ran\n"},
		"parse --yaml none.xml": {2, "", "flakeline: unknown flag --yaml (see flakeline --help)\n"},
	} {
		var out, errs strings.Builder
		status := run(strings.Fields(args), &streams{in: strings.NewReader(flaky), out: &out, err: &errs})
		if diff := cmp.Diff(want, outcome{status, out.String(), errs.String()}); diff != "" {
			t.Errorf("%s: %s", args, diff)
		}
	}
}

func TestParseReadsArchives(t *testing.T) {
	for content, want := range map[string]string{
		"=== RUN   TestA\n": "-/d/go.txt (go-text): 0 passed, 1 failed, 0 skipped\n  UNFINISHED The output of go test ends before a package has a result.\n  CUT OFF TestA\nflakeline: -/d/go.txt: warning: the output ends while tests are running\n",
		"hello":             "flakeline: -: the archive holds no test report. " + foreign.WhatWorks + "\n",
	} {
		var packed bytes.Buffer
		archive := tar.NewWriter(&packed)
		if err := errors.Join(archive.AddFS(fstest.MapFS{"d/go.txt": {Data: []byte(content)}}), archive.Close()); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		run([]string{"parse", "-"}, &streams{in: &packed, out: &out, err: &out})
		if diff := cmp.Diff(want, out.String()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestHelpIsNoError(t *testing.T) {
	var out strings.Builder
	if status := run([]string{"parse", "--help"}, &streams{out: &out, err: &out}); status != 0 || !strings.Contains(out.String(), "--json") {
		t.Error(status, out.String())
	}
}

func TestNoLineOfAFailureIsACommand(t *testing.T) {
	const report = "<testsuite><testcase name=\"Test\u202edessap\"><failure>cold\n::error::made up\nsee ##vso[task.complete]</failure></testcase></testsuite>"
	for _, args := range []string{"parse -", "parse --json -", "cluster -"} {
		var out strings.Builder
		run(strings.Fields(args), &streams{in: strings.NewReader(report), out: &out, err: &out})
		if !strings.Contains(out.String(), `Test\u202Edessap`) || regexp.MustCompile(`(?m)^\s*::error|##vso`).MatchString(out.String()) {
			t.Errorf("%s printed %s", args, &out)
		}
	}
}
