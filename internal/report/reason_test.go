package report_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/buildlog"
)

const prowEnding = `+ EXIT_VALUE=2
Cleaning up after docker in docker.
==========
Error response from daemon: cannot stop container
Done cleaning up after docker in docker.
{"component":"entrypoint","error":"wrapped process failed: exit status 2","level":"error","msg":"Error executing test process","time":"2024-01-02T15:04:05Z"}
`

const npmEnding = `npm ERR! code ELIFECYCLE
npm ERR! errno 1
npm ERR! shop@1.0.0 lint: ` + "`eslint .`" + `
npm ERR! Failed at the shop@1.0.0 lint script.
npm ERR! This is probably not a problem with npm.
npm ERR! Test failed.  See above for more details.
`

func progress(lines int) string { return strings.Repeat("copying one more file\n", lines) }

// stamped is some lines as Actions logs them in one minute.
func stamped(minute int, lines ...string) (log string) {
	for _, line := range lines {
		log += fmt.Sprintf("2025-03-04T10:%02d:00.1234567Z %s\n", minute, line)
	}
	return log
}

var reasonCases = []struct{ name, log, want string }{
	{"a compiler's error, and not the clean-up after it",
		"error: the old cache is harmless\n" + progress(300) + "pkg/a.go:3:9: error: undefined: x\nmake[1]: *** [Makefile:4: build] Error 1\nERROR: no cluster to delete\n" +
			"make[1]: Leaving directory '/src'\nmake: *** [Makefile:9: ci] Error 2\n" + progress(9) + prowEnding,
		"pkg/a.go:3:9: error: undefined: x"},
	{"an error without an exit",
		progress(9) + "\x1b[31mE0102 15:04:05.000001   12 up.go:8] could not lease a project\x1b[0m\r\nTests: 3, failures: 0\n" + prowEnding,
		"could not lease a project"},
	{"a command that was allowed to fail",
		"rm: cannot remove x\nmake: *** [clean] Error 1\n" + progress(300) + "2024-01-02T15:04:05.1Z panic: assignment to nil map\ngoroutine 1 [running]:\n",
		"panic: assignment to nil map"},
	{"an earlier command of the script",
		"$ ./warm-cache\nError: cannot reach the cache server\n$ ./lint\nsrc/cart.js:4:1: unexpected blank line\n", "src/cart.js:4:1: unexpected blank line"},
	{"a linter's finding, and not npm, the count or the coverage",
		"src/cart.js\n  4:7  error  'sum' is never used  no-unused-vars\n\n✖ 1 problem (1 error, 0 warnings)\nFile     | % Stmts | % Lines |\nerror.js |   91.2 |    90 |\n" + npmEnding,
		"src/cart.js:4:7 error 'sum' is never used no-unused-vars"},
	{"what a compiler says under the source",
		"error[E0308]: mismatched types\n  --> src/cart.rs:12:9\n   |\n12 |     pay(error);\n   |     --- ^^^^^ expected `u32`, found `&str`\n   |     |\n",
		"error[E0308]: mismatched types\n--> src/cart.rs:12:9\n12 | pay(error);\n| --- ^^^^^ expected `u32`, found `&str`"},
	{"a linker's error", "cart.c:(.text+0xa): undefined reference to `tax'\ncollect2: error: ld returned 1 exit status\nmake: *** [all] Error 1\n", "cart.c:(.text+0xa): undefined reference to `tax'"},
	{"npm's own error, without the dump of its fields",
		"npm error code ETIMEDOUT\nnpm error FetchError: request to the mirror failed\nnpm error     at get (a.js:1:2) {\nnpm error   port: 443,\nnpm error   requiredBy: '.'\nnpm error }\n",
		"npm error FetchError: request to the mirror failed\nnpm error at get (a.js:1:2) {\nnpm error code ETIMEDOUT"},
	{"npm's own error", "npm ERR! code E404\nnpm ERR! 404 Not Found - GET https://packages.example/left-pad\nnpm ERR! A complete log of this run can be found in:\n",
		"npm ERR! 404 Not Found - GET https://packages.example/left-pad\nnpm ERR! code E404"},
	{"the first error, with its place, and then what it failed",
		"error[E0425]: cannot find value `tax` in this scope\n --> src/cart.rs:7:5\n  |\nerror: aborting due to previous error\nerror: could not compile `shop`\n",
		"error[E0425]: cannot find value `tax` in this scope\n--> src/cart.rs:7:5\nerror: could not compile `shop`"},
	{"output that is shown after its exit",
		"process didn't exit successfully: `build-script` (exit status: 101)\n--- stderr\nld: cannot open libssl.so: No such file or directory\n",
		"ld: cannot open libssl.so: No such file or directory"},
	{"the exception of a traceback", "Traceback (most recent call last):\n  File \"up.py\", line 3, in <module>\n    raise_if_failed(reply)\nKeyError: 'region'\n", "KeyError: 'region'"},
	{"an exception without a message", "Traceback (most recent call last):\n  File \"up.py\", line 3, in check\n    assert total\nAssertionError\n", "AssertionError\nFile \"up.py\", line 3, in check\nassert total"},
	{"docker's and pnpm's wrappers",
		" ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL  web@1.0.0 build: `node b.js`\nERROR: failed to solve: process \"/bin/sh -c pnpm bundle every asset\" did not complete successfully: exit code: 1\n", ci.NoReason},
	{"red ink in any language", "Prüfe Pakete\n\x1b[31mSchlüssel abgelaufen: paket-quelle\x1b[0m\n", "Schlüssel abgelaufen: paket-quelle"},
	{"words of failure in names and passes", "cc -Werror -c src/error.c\n✓ throws an error when it cannot connect\nreports a failure ... ok\n", ci.NoReason},
	{"only wrappers", progress(3) + "2 errors\nBuild failed.\nmake: *** [all] Error 2\n" + npmEnding, ci.NoReason},
	{"only what failed", "no cache entry\n" + progress(5) + "> Task :cart:check FAILED\n", ci.NoReason},
	{"a faint clue, with the ending that another failure must share", "bundle is too big\nlimit 100 kB, size 104 kB\n", "bundle is too big\nlimit 100 kB, size 104 kB"},
	{"warnings that are errors", "src/Cart.java:9: warning: [rawtypes] found raw type: List\n" + progress(3) + "error: warnings found and -Werror specified\n",
		"src/Cart.java:9: warning: [rawtypes] found raw type: List\nerror: warnings found and -Werror specified"},
	{"a wrapper that is not known, with the error that it wraps", "KeyError: 'region'\n" + progress(300) + "Error: the release plugin failed for its chart bundle\n",
		"Error: the release plugin failed for its chart bundle\nKeyError: 'region'"},
	{"an error that ends in advice", "Error: the chart's schema is invalid, see the manual for details\nSee the manual for more information.\n",
		"Error: the chart's schema is invalid, see the manual for details"},
	{"a message in another script", "Error: 找不到配置文件\n", "Error: 找不到配置文件"},
	{"a quiet error after a loud one", "Error: connect ETIMEDOUT to the mirror\nsrc/a.js is not formatted\nmake: *** [check] Error 1\n",
		"Error: connect ETIMEDOUT to the mirror\nsrc/a.js is not formatted"},
	{"a timeout, whatever ran then",
		progress(3) + `{"component":"entrypoint","level":"error","msg":"Process did not finish before 2h0m0s timeout","time":"2024-01-02T15:04:05Z"}` + "\nsignal: killed\n" + prowEnding,
		"Process did not finish before 2h0m0s timeout"},
	{"retries and warnings", "WARNING: failed to fill the cache\nfetch failed, retrying\n" + progress(9) + "10%\r100%\rcurl: (6) Could not resolve host: mirror\n", "curl: (6) Could not resolve host: mirror"},
	{"klog's fatal line", "F0102 15:04:05.000001   12 main.go:8] quota is used up\n" + progress(40), "fatal: quota is used up"},
	{"the failed step, without its script or the steps after it",
		stamped(1, "##[group]Run ./deploy || echo error: cannot deploy", "fatal: quoted by the script", "##[endgroup]", "ssh: connection refused", "##[error]Process completed with exit code 255.",
			"##[group]Run ./dump-logs", "##[endgroup]", "Error: cannot list the pods", "Post job cleanup.", "fatal: not a git repository"),
		"ssh: connection refused"},
	{"long diagnostics", "Error: the volume is read-only\nmake: *** [up] Error 1\n" + strings.Repeat("node dump: lease cannot be renewed\n", 5000), "Error: the volume is read-only"},
	{"a secret", "fatal: cannot clone https://bot:hunter2@example.com/x", "fatal: cannot clone https://bot:[REDACTED]@example.com/x"},
	{"a line of any length", "panic: unknown symbol " + strings.Repeat("é", 200_000) + " ERROR: x\n", "panic: unknown symbol " + strings.Repeat("é", 239) + "…"},
	{"gzip that is cut off", strings.TrimSuffix(gzipped("panic: boom\n"), "\x00"), "panic: boom"},
	{"carriage returns for line ends", "start\rpanic: boom\rexit status 2\r", "panic: boom"},
	{"empty", "", ci.NoReason},
}

// cluesOf reads a damaged log as far as it goes, as the sources do.
func cluesOf(t *testing.T, log, green string, since time.Time) ci.Clues {
	t.Helper()
	read, err := report.ReadJobLog(strings.NewReader(log))
	shapes := buildlog.Shapes{}
	if err != nil && !report.IsBadContent(err) || report.ReadGreenLog(strings.NewReader(green), shapes) != nil {
		t.Fatal("cannot read a log", err)
	}
	return read.End.Clues(shapes, since)
}

// explain is the text of a failure of a job that has passed with one log, and failed with others.
func explain(t *testing.T, log, green string, others ...string) string {
	t.Helper()
	var traces []buildlog.Trace
	for _, other := range others {
		traces = append(traces, buildlog.TraceOf(cluesOf(t, other, green, time.Time{})))
	}
	return buildlog.Explain(cluesOf(t, log, green, time.Time{}), traces)
}

// reasonOf is the first line of a failure's text.
func reasonOf(log report.JobLog) string {
	first, _, _ := strings.Cut(buildlog.Explain(log.End.Clues(nil, time.Time{}), nil), "\n")
	return first
}

func requireReason(t *testing.T, text, want string) {
	t.Helper()
	if reason, _, _ := strings.Cut(text, "\n"+ci.MoreOfTheLog+"\n"); reason != want {
		t.Error(cmp.Diff(want, reason))
	}
}

func TestTheReasonOfABuild(t *testing.T) {
	for _, test := range reasonCases {
		t.Run(test.name, func(t *testing.T) { requireReason(t, explain(t, test.log, ""), test.want) })
	}
}

func TestAReasonThatIsNotFoundShowsTheEnding(t *testing.T) {
	got := explain(t, "$ setup\nready\n$ check-links\nhttps://a.example 404\nhttps://b.example 410\n"+npmEnding, "")
	if want := ci.NoReason + "\n" + ci.MoreOfTheLog + "\nhttps://a.example 404\nhttps://b.example 410"; got != want {
		t.Error(cmp.Diff(want, got))
	}
}

func TestErrorsWithoutRoomAreCounted(t *testing.T) {
	var log string
	for name := 'a'; name <= 'z'; name++ {
		log += fmt.Sprintf("src/%c.c:1:1: error: unknown type\n", name)
	}
	lines := strings.Split(explain(t, log, ""), "\n")
	if len(lines) != 20 || lines[0] != "src/a.c:1:1: error: unknown type" || lines[10] != "(and 16 more)" {
		t.Errorf("%d lines: %q", len(lines), lines)
	}
}

func TestAPrivateKeyAtTheEndIsNotShown(t *testing.T) {
	body := strings.Repeat("MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n", 30)
	if text := explain(t, "-----BEGIN PRIVATE KEY-----\n"+body+"-----END PRIVATE KEY-----\nfatal: the key is refused\n", ""); strings.Contains(text, "MIIE") {
		t.Error(text)
	}
}

func TestLinesOfAGreenBuildAreNoReason(t *testing.T) {
	usual := func(id int) string {
		return fmt.Sprintf("2025-03-0%d 10:00:00 ERROR: cannot reach collector-%d after %dms\n", id, id, 31*id) + progress(id)
	}
	const finding = "docs/index.md: a heading is too long"
	text := explain(t, finding+"\n"+usual(1), usual(2))
	if text != finding {
		t.Errorf("with a green log the text is %q", text)
	}
	requireReason(t, explain(t, finding+"\n"+usual(1), ""), "ERROR: cannot reach collector-1 after 31ms\n"+finding)
	if text := explain(t, usual(1), usual(2)); !strings.HasPrefix(text, ci.NoReason) || !strings.HasSuffix(text, "copying one more file") {
		t.Errorf("a build that only broke off has the text %q", text)
	}
}

func TestLinesOfEveryFailureAreNoReason(t *testing.T) {
	const always = "FATAL: the pipeline has been halted, page the captain"
	failure := func(reason string) string { return reason + "\n" + progress(3) + always + "\n" }
	disk, quota, host := failure("cannot extend the disk image"), failure("quota of addresses exceeded"), failure("unable to resolve the mirror")

	requireReason(t, explain(t, host, ""), always)
	requireReason(t, explain(t, host, "", disk, quota), "unable to resolve the mirror\n"+always)
	requireReason(t, explain(t, failure("3 links are dead"), "", disk, quota), ci.NoReason)
	// A job that stays broken prints its reason every time.
	requireReason(t, explain(t, failure(""), "", failure(""), failure(""), disk, quota, failure("")), always)
}

func TestAStepThatMayFailIsToldByItsTime(t *testing.T) {
	step := func(minute int, reason string) string {
		return stamped(minute, "##[group]Run make", "##[endgroup]", reason, "##[error]Process completed with exit code 2.")
	}
	log := step(1, "error: the optional linter disagrees") + step(5, "error: the linker is missing")
	clues := cluesOf(t, log, "", time.Date(2025, 3, 4, 10, 4, 0, 0, time.UTC))
	requireReason(t, buildlog.Explain(clues, nil), "error: the linker is missing")
}

func TestTheLogOfAFailedDownload(t *testing.T) {
	broken := func() io.Reader {
		return io.MultiReader(strings.NewReader(progress(9)), iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	_, err := report.ReadJobLog(broken())
	if green := report.ReadGreenLog(broken(), buildlog.Shapes{}); !errors.Is(err, io.ErrUnexpectedEOF) || !errors.Is(green, io.ErrUnexpectedEOF) {
		t.Error(err, green)
	}
}

func FuzzReason(f *testing.F) {
	for _, seed := range reasonCases {
		f.Add([]byte(seed.log[max(0, len(seed.log)-1000):]))
	}
	f.Fuzz(func(t *testing.T, log []byte) {
		text := explain(t, string(log), "")
		if requireStorable(t, text); strings.Count(text, "\n") >= 20 {
			t.Errorf("more than 20 lines: %q", text)
		}
	})
}
