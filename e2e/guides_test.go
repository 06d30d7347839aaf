package e2e

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// TestGuides follows each guide as a reader would, with stand-ins for GitHub and the bucket.
// It runs every "$ " line of a console block, and compares what that prints with the lines below it,
// where "..." stands for any lines, or for the rest of one. A yaml block that begins with "# NAME.yaml"
// is saved under that name. Other blocks are not run.
func TestGuides(t *testing.T) {
	pages := storetest.Must(filepath.Glob("../docs/guides/*.md"))
	if len(pages) == 0 {
		t.Fatal("there are no guides")
	}
	upload(sourcetest.NewBucket(t), breakage())
	for _, page := range pages {
		t.Run(filepath.Base(page), func(t *testing.T) {
			steps := guideSteps(string(storetest.Must(os.ReadFile(page))))
			if len(steps) == 0 {
				t.Fatal("the guide has no commands")
			}
			term := newTerminal(t)
			for i, step := range steps {
				switch {
				case step.file != "":
					writeFile(t, filepath.Join(term.dir, step.file), step.text)
				case strings.HasPrefix(step.command+" ", "server "):
					term.stopServer()
					term.serve(step)
				case strings.HasPrefix(step.command, "ingest "):
					term.stopServer()
					term.run(step, false)
				default:
					// A command may fail only where the guide goes on to show its status.
					term.run(step, i+1 < len(steps) && steps[i+1].command == "echo $?")
				}
			}
		})
	}
}

// guideStep is a command with the text that it prints, or a file with the text that it holds.
type guideStep struct{ command, file, text string }

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	namedFile   = regexp.MustCompile(`^# (\S+\.yaml)\n`)
)

func guideSteps(page string) (steps []guideStep) {
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		language, text := block[1], block[2]
		if name := namedFile.FindStringSubmatch(text); language == "yaml" && name != nil {
			steps = append(steps, guideStep{file: name[1], text: text})
		}
		if language == "console" {
			for _, part := range strings.Split("\n"+text, "\n$ ")[1:] {
				command, shown, _ := strings.Cut(part, "\n")
				steps = append(steps, guideStep{command: command, text: shown})
			}
		}
	}
	return steps
}

// varying matches what differs between two runs of a command: dates, times, durations and ports.
var varying = regexp.MustCompile(`\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:[\d.]+Z?)?)?|\b[\d.]+ m?s\b|127\.0\.0\.1:\d+`)

// shows reports whether a guide's text fits what was printed. The width of a table's columns does not count.
func shows(shown, printed string) bool {
	normalise := func(text string) (normal string) {
		for line := range strings.Lines(varying.ReplaceAllString(text, "<varies>")) {
			if words := strings.Fields(line); len(words) > 0 {
				normal += strings.Join(words, " ") + "\n"
			}
		}
		return normal
	}
	pattern := regexp.QuoteMeta(normalise(shown))
	pattern = regexp.MustCompile(`(?m)^(\\\.){3}\n`).ReplaceAllString(pattern, `(.*\n)*`)
	pattern = strings.ReplaceAll(pattern, `\.\.\.`+"\n", `.*\n`)
	return regexp.MustCompile(`^` + pattern + `$`).MatchString(normalise(printed))
}

func TestGuidesNoticeOtherOutput(t *testing.T) {
	const printed = "Ready at 127.0.0.1:41234, in 0.3 s\nSTATE   SEEN\nbroken  2025-03-20 10:45\nflaky   2025-03-19 08:00\n"
	for shown, want := range map[string]bool{
		"Ready at 127.0.0.1:8080, in 12.0 s\nSTATE SEEN\nbroken 2026-01-01 00:00\nflaky 2026-01-01 00:00\n": true,
		"Ready at ...\n...\nflaky 2026-01-01 00:00\n":                                                       true,
		"...\nbroken ...\n...\n":  true,
		"...\npassing ...\n...\n": false,
		"...\nbroken ...\n":       false,
		"STATE SEEN\n...\n":       false,
		"Ready at ...\n":          false,
		"":                        false,
	} {
		if shows(shown, printed) != want {
			t.Errorf("shows(%q) = %v", shown, !want)
		}
	}
}

// terminal is a reader's shell, in a folder that has the guides' sample reports.
type terminal struct {
	t   *testing.T
	dir string
	env []string
	// address stands for the guides' 127.0.0.1:8080.
	address    string
	status     int
	stopServer func()
}

func newTerminal(t *testing.T) *terminal {
	m := newMachine(t)
	addOrchard(m.github)
	// Only these, or the client would take the CI that runs this test for the reader's.
	env := slices.DeleteFunc(m.env, func(variable string) bool {
		return !regexp.MustCompile(`^(FLAKELINE_\w+|GITHUB_TOKEN|STORAGE_EMULATOR_HOST|PG\w+|HOME)=`).MatchString(variable)
	})
	term := &terminal{t: t, dir: t.TempDir(), address: strings.TrimPrefix(m.github.URL, "http://"), stopServer: func() {}}
	term.env = append(env, "PATH="+binaries+":"+os.Getenv("PATH"), "GIT_CEILING_DIRECTORIES="+filepath.Dir(term.dir), "FLAKELINE_LISTEN=127.0.0.1:0")
	if err := os.CopyFS(filepath.Join(term.dir, "docs/guides/reports"), os.DirFS("../docs/guides/reports")); err != nil {
		t.Fatal(err)
	}
	writeFile(t, filepath.Join(term.dir, ".exported"), "")
	return term
}

// addOrchard adds the guides' repository. A unit test has broken, and a spec failed three times and passed when it was run again.
func addOrchard(github *githubtest.Server) {
	github.AddRepo(repo)
	github.AddIssue(repo, ci.Issue{Title: "Document the scheduler"})
	for i := range 12 {
		run := githubtest.WorkflowRun{Created: time.Now().Add(time.Duration(i-12) * 8 * time.Hour), Jobs: []githubtest.Job{unitJob(i >= 8), e2eLeg("v1.32.0", -1, "")}}
		if i != 1 && i != 3 && i != 6 {
			github.AddRun(repo, run)
			continue
		}
		run.Jobs[1] = e2eLeg("v1.32.0", 1, "the standby cluster never took over")
		github.Rerun(repo, github.AddRun(repo, run), run.Created.Add(time.Hour), e2eLeg("v1.32.0", -1, ""))
	}
}

// shell prepares a script that sees what the commands before it exported, and the last one's status.
func (term *terminal) shell(ctx context.Context, script string) *exec.Cmd {
	script = strings.ReplaceAll(script, "127.0.0.1:8080", term.address)
	command := exec.CommandContext(ctx, "sh", "-c", ". ./.exported; export FLAKELINE_SERVER=http://"+term.address+"; (exit "+strconv.Itoa(term.status)+"); "+script)
	command.Dir, command.Env = term.dir, term.env
	return command
}

// asksTheServer matches the commands that change nothing, and so may be repeated while a server catches up.
var asksTheServer = regexp.MustCompile(`^flakeline (tests|clusters|check|replay)\b`)

func (term *terminal) run(step guideStep, mayFail bool) {
	ctx, cancel := context.WithTimeout(term.t.Context(), patience)
	defer cancel()
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		command := term.shell(ctx, step.command+"\nstatus=$?; export -p >.exported; exit $status")
		printed, err := command.CombinedOutput()
		if shows(step.text, string(printed)) && (err == nil || mayFail) {
			term.status = command.ProcessState.ExitCode()
			return
		}
		if !asksTheServer.MatchString(step.command) || time.Since(began) > patience/2 {
			term.t.Fatalf("$ %s\nended with status %d, and printed:\n%s\nThe guide shows:\n%s", step.command, command.ProcessState.ExitCode(), printed, step.text)
		}
	}
}

// serve leaves a server running until the guide ends, or starts another or ingest. Its log is not compared.
func (term *terminal) serve(step guideStep) {
	t := term.t
	var log bytes.Buffer
	ctx, cancel := context.WithCancel(t.Context())
	command := term.shell(ctx, "exec "+step.command)
	command.Stderr = &log
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = patience
	out := storetest.Must(command.StdoutPipe())
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	term.stopServer = sync.OnceFunc(func() {
		cancel()
		if _ = command.Wait(); t.Failed() || !command.ProcessState.Success() {
			t.Errorf("the server ended with %v:\n%s", command.ProcessState, &log)
		}
	})
	t.Cleanup(term.stopServer)
	printed := make([]byte, 4096)
	n, _ := out.Read(printed) // It announces itself in one write.
	address := regexp.MustCompile(`127\.0\.0\.1:\d+`).Find(printed[:n])
	if address == nil || !shows(step.text, string(printed[:n])) {
		t.Fatalf("$ %s\nprinted:\n%s\nThe guide shows:\n%s", step.command, printed[:n], step.text)
	}
	term.address = string(address)
}
