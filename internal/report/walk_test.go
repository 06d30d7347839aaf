package report_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/foreign"
)

// zipped and tarred take names and contents in turn. A buffer takes everything, so their errors are dropped.
func zipped(files ...string) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for file := range slices.Chunk(files, 2) {
		content, _ := archive.Create(file[0])
		_, _ = io.WriteString(content, file[1])
	}
	archive.Close()
	return packed.String()
}

func tarred(files ...string) string {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for file := range slices.Chunk(files, 2) {
		_ = archive.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))})
		_, _ = io.WriteString(archive, file[1])
	}
	archive.Close()
	return packed.String()
}

func walked(r io.Reader) (found []string, err error) {
	err = report.Walk(r, func(entry report.Entry) error {
		stored := entry.Report("top")
		found = append(found, strings.TrimSpace(fmt.Sprintln(stored.Path, len(stored.Attempts), stored.Problem)))
		return nil
	})
	return found, err
}

const oneCase = `<testsuite><testcase name="a"/></testsuite>`

func TestWalk(t *testing.T) {
	long := tarred("a.xml", oneCase, "b.log", strings.Repeat("x\n", 100_000))
	for _, test := range []struct {
		name, content string
		want          []string
	}{
		{"a report alone", gzipped(oneCase), []string{"top 1"}},
		{"no report", "hello", []string{"top 0 not a test report: its content is in none of the known formats. " + foreign.WhatWorks}},
		{"an empty archive", zipped(), nil},
		{"nested archives, by content", zipped("r", oneCase, "pom.xml", "<project/>\n", "x.png", "\x89PNG\x00", "__MACOSX/._r.xml", "", "logs", gzipped(tarred("d/r.gz", gzipped(oneCase), "z", zipped("t", "1..1\nok 1\n")))),
			[]string{"top/r 1", "top/logs/d/r.gz 1", "top/logs/z/t 1"}},
		{"a bad file is named, and the others are read", zipped("font.xml", "", "junit.xml", "", "b.xml", "<testsuite><testcase name='a'/>", "c.zip", "PK\x03\x04", "d.xml", oneCase), []string{
			"top/junit.xml 0 not a test report: the file is empty", "top/b.xml 1 line 1 (byte 31): the file is cut off inside <testsuite>",
			"top/c.zip 0 the zip archive is cut off or damaged: its list of files cannot be read", "top/d.xml 1"}},
		{"no path leaves its archive, and none repeats", tarred("../../a", oneCase, "/a", oneCase, `..\b`, oneCase), []string{"top/a 1", "top/a (2) 1", "top/b 1"}},
		{"a cut-off tar", long[:len(long)/2], []string{"top/a.xml 1", "top 0 the archive is cut off"}},
		{"too deep", zipped("1", zipped("2", zipped("3", zipped("4", zipped("5", oneCase))))), []string{"top/1/2/3/4 0 archives nest deeper than the limit of 4"}},
		{"a log whose tests come late", zipped("log", strings.Repeat("x\n", 100_000)+"--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tp\t0.1s\n"), []string{"top/log 1"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			temporary := t.TempDir()
			t.Setenv("TMPDIR", temporary)
			for _, r := range []io.Reader{strings.NewReader(test.content), iotest.HalfReader(strings.NewReader(test.content))} {
				got, err := walked(r)
				if diff := cmp.Diff(test.want, got); diff != "" || err != nil {
					t.Error(diff, err)
				}
			}
			if left, _ := os.ReadDir(temporary); len(left) > 0 {
				t.Error("left behind:", left)
			}
		})
	}
}

func TestAnArchiveOfTooManyFilesIsRefused(t *testing.T) {
	const block = 512
	got, err := walked(repeated(tarred("._a", "")[:block], 200_001))
	if err != nil || len(got) != 1 || !strings.Contains(got[0], "past the limit of 200000 files") {
		t.Error(got, err)
	}
}

func TestAFailedDownloadIsNoDamage(t *testing.T) {
	for _, archive := range []string{zipped("a", oneCase), tarred("a", oneCase+strings.Repeat(" ", 5000)), gzipped(tarred("a", oneCase))} {
		got, err := walked(io.MultiReader(strings.NewReader(archive[:len(archive)/2]), iotest.ErrReader(io.ErrUnexpectedEOF)))
		if len(got) > 0 || !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Error(got, err)
		}
	}
}

func TestOneRunInTwoFormatsCountsOnce(t *testing.T) {
	var reports []ci.Report
	for _, name := range []string{"ginkgo-verbose.txt", "ginkgo.xml", "ginkgo.json", "pytest.xml", "gotestsum.xml", "gotestsum-rerun.xml"} {
		reports = append(reports, read(t, fixture(t, name)).Report(name, nil))
	}
	report.DropCopies(reports)
	var got []int
	for _, stored := range reports {
		got = append(got, len(stored.Attempts))
	}
	if diff := cmp.Diff([]int{0, 0, 10, 7, 7, 9}, got); diff != "" || !strings.HasSuffix(reports[1].Warnings[0], "ginkgo-json") {
		t.Error(diff, reports[1].Warnings)
	}
}

func TestAFailureThatOnlyThePoorerFormatShowsIsKept(t *testing.T) {
	reports := []ci.Report{
		{Format: "ctrf", Attempts: []ci.Attempt{{Test: "a", Status: ci.Passed}, {Test: "b", Status: ci.Passed}, {Test: "c", Status: ci.Failed}}},
		{Format: "junit", Attempts: []ci.Attempt{{Test: "a", Status: ci.Passed}, {Test: "b", Status: ci.Failed}, {Test: "c", Status: ci.Failed}}},
	}
	report.DropCopies(reports)
	if diff := cmp.Diff([]ci.Attempt{{Test: "b", Status: ci.Failed}}, reports[1].Attempts); diff != "" {
		t.Error(diff)
	}
}

func TestAnExternalEntityStaysText(t *testing.T) {
	file := read(t, `<!DOCTYPE r [<!ENTITY x SYSTEM "testdata/README.md">]>`+"\n"+`<test-run><test-case name="&x;" result="Passed"/></test-run>`)
	if file.Attempts[0].Test != "&x;" {
		t.Error(file.Attempts)
	}
}
