package bot

import (
	"slices"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/triage"
)

func TestFormsReadBackAsForms(t *testing.T) {
	for _, name := range []string{"kubernetes", "karmada"} {
		for state, kind := range map[ci.State]string{ci.Broken: "failing", ci.Flaky: "flake"} {
			facts := usualFacts()
			facts.Causes = []ci.Cause{causeOf(1, state, 9)}
			facts.Causes[0].Tests[0].Job, facts.Causes[0].Owners = "ci-unit", []string{"sig-node"}
			draft := Plan(facts, Policy{Template: name}, now).Drafts[0]
			form := triage.NewReader(triage.Settings{}).Read(triage.Thread{Issue: ci.Issue{Title: draft.Title, Body: draft.Body}}).Form
			if form == nil || form.Kind != kind || !slices.Equal(form.Jobs, []string{"ci-unit"}) || !slices.Equal(form.Tests, []string{"Test1"}) || draft.Labels[1] != "sig/node" {
				t.Errorf("%s reads as %+v, with %q:\n%s", name, form, draft.Labels, draft.Body)
			}
		}
	}
}

func TestFaultyTemplatesAreNamed(t *testing.T) {
	for text, want := range map[string]string{"k8s": "none of plain", "{{.Eror}}": "Eror", "{{if}}": "missing value", "{{.Related}}": "no text"} {
		if err := CheckTemplate(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func TestCommandsToReproduce(t *testing.T) {
	for test, want := range map[*ci.AffectedTest]string{
		{Suite: "example.com/a/b", Name: "TestA/it's", State: ci.Flaky}: `go test example.com/a/b -race -count=100 -run '^TestA$/^it'\''s$'`,
		{Suite: "pkg.test_io.TestRead", Name: "test_a[1]"}:              `pytest 'pkg/test_io.py::TestRead::test_a[1]'`,
		// A secret's mark is in no runner's names.
		{Suite: "example.com/a/b", Name: "TestA/password=REDACTED_kqzmwhtbra/reads"}: `go test example.com/a/b -count=1 -run '^TestA$/^password[=].*$/^reads$'`,
		{Suite: "example.com/a/b", Name: "TestA/pg://app:REDACTED_kqzmwhtbra@db"}:    `go test example.com/a/b -count=1 -run '^TestA$/^pg:$/^$/^app[:].*[@]db$'`,
		{Name: "[It] takes token=REDACTED_kqzmwhtbra twice"}:                         `ginkgo --focus ' takes\s+token[=].*\s+twice\s*$' ` + ginkgoFolders,
		{Suite: "test_io", Name: "test_a[pg://app:REDACTED_kqzmwhtbra@db]"}:          `pytest 'test_io.py::test_a'`,
		{Suite: "com.example.ATest", Name: "adds"}:                                   "",
	} {
		if got := strings.TrimSuffix(strings.TrimPrefix(reproduce(*test), "```text\n"), "\n```\n"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
