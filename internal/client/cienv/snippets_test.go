package cienv_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// documented gives the submatches of a pattern in a page of the manual.
func documented(t *testing.T, name, pattern string) []string {
	t.Helper()
	page, err := os.ReadFile("../../../docs/" + name)
	match := regexp.MustCompile(pattern).FindStringSubmatch(string(page))
	if match == nil {
		t.Fatalf("the page lacks %s: %v", pattern, err)
	}
	return match[1:]
}

func TestTheDocumentedSnippetsEndAsTheTestsDo(t *testing.T) {
	for system, step := range map[string]struct{ shell, pattern string }{
		"GitLab":    {"bash -eo pipefail", `# GitLab.*\nscript:\n  - (.*)\nafter_script:\n  - (.*)`},
		"CircleCI":  {"bash -eo pipefail", `# CircleCI\n- run: (.*)`},
		"Buildkite": {"bash -e", `# Buildkite.*\n.*\n  command: (.*)`},
		"Prow":      {"bash", `# Prow.*\ncommand: \[bash, -c, "(.*)"\]`},
		"Jenkins":   {"sh -xe", `// Jenkins\nsh '''(.*)'''`},
	} {
		for _, status := range []struct{ tests, upload int }{{0, 0}, {0, 1}, {3, 0}, {3, 1}} {
			dir, shell := t.TempDir(), strings.Fields(step.shell)
			commands := fmt.Sprintf(`TESTS() { return %d; }; flakeline() { echo "$@" >sent; return %d; }; `, status.tests, status.upload)
			for i, script := range documented(t, "guides/other-ci.md", step.pattern) {
				if system == "Buildkite" {
					script = strings.ReplaceAll(script, "$$", "$")
				}
				command := exec.CommandContext(t.Context(), shell[0], append(shell[1:], "-c", commands+script)...)
				command.Dir = dir
				output, err := command.CombinedOutput()
				if want := []int{status.tests, 0}[i]; command.ProcessState.ExitCode() != want {
					t.Errorf("%s with %+v: %v, want status %d\n%s", system, status, err, want, output)
				}
			}
			if sent, err := os.ReadFile(filepath.Join(dir, "sent")); !strings.HasPrefix(string(sent), fmt.Sprint("upload --exit-code ", status.tests)) {
				t.Errorf("%s with %+v sent %q, %v", system, status, sent, err)
			}
		}
	}
}

func TestNoStepAroundTheActionFailsAGreenJob(t *testing.T) {
	type step struct {
		Uses, Run string
		GoesOn    bool `yaml:"continue-on-error"`
	}
	var workflow []step
	var action struct{ Runs struct{ Steps []step } }
	file, err := os.ReadFile("../../../action.yml")
	if err != nil || yaml.Unmarshal(file, &action) != nil || yaml.Unmarshal([]byte(documented(t, "upload.md", "(?s)yaml\n(- id: tests.*?)```")[0]), &workflow) != nil {
		t.Fatalf("cannot read the steps: %v", err)
	}
	for _, step := range append(workflow, action.Runs.Steps...) {
		if step.Uses != "" {
			if !step.GoesOn {
				t.Errorf("a failure of %s fails the job", step.Uses)
			}
			continue
		}
		// With no PATH there is neither Go nor a client.
		command := exec.CommandContext(t.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", "TESTS() { true; }; "+step.Run)
		command.Env = []string{"PATH=" + t.TempDir(), "GITHUB_OUTPUT=" + filepath.Join(t.TempDir(), "output")}
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", step.Run, err, output)
		}
	}
}
