package advice

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/text/redact"
)

const subjectVariable = "FLAKELINE_TEST_SKIP_SUBJECT"

// TestSubject does its work only when the test below runs it.
func TestSubject(t *testing.T) {
	if os.Getenv(subjectVariable) == "" {
		t.Skip("another test runs it")
	}
	for _, name := range []string{"a", "ab", "it's $HOME", "x|y", "f(1)[2]", "path/to", "path/too", `back\slash`, "twice", "twice", "password=Zq8one", "password_reset", "pg://app:Zq8one@db"} {
		t.Run(name, func(*testing.T) {})
	}
}

func TestGoPatternSkipsJustItsTestsThroughAShell(t *testing.T) {
	var entries []Entry
	for _, name := range []string{"a", "it's_$HOME", "x|y", "f(1)[2]", "path/to", `back\slash`, "twice#01", redact.Key("k").Name("password=Zq8one"),
		redact.Key("k").Name("pg://app:Zq8one@db")} {
		entries = append(entries, Entry{Suite: "pkg", Name: "TestSubject/" + name})
	}
	passes := func(entries []Entry) (names []string) {
		command := exec.CommandContext(t.Context(), "sh", "-c", `"$0" -test.v -test.run=TestSubject -test.`+skipsOf(entries)[0].Argument[1:], os.Args[0])
		command.Env = append(os.Environ(), subjectVariable+"=1")
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		for _, match := range regexp.MustCompile(`--- PASS: (\S+)`).FindAllStringSubmatch(string(output), -1) {
			names = append(names, match[1])
		}
		return names
	}
	if diff := cmp.Diff([]string{"TestSubject", "TestSubject/ab", "TestSubject/path/too", "TestSubject/twice", "TestSubject/password_reset"}, passes(entries)); diff != "" {
		t.Error(diff)
	}
	if left := passes(append(entries, Entry{Suite: "pkg", Name: "TestSubject"})); len(left) > 0 {
		t.Errorf("with their parent skipped, these ran: %v", left)
	}
}

func TestGinkgoPatternMatchesTheSpecsText(t *testing.T) {
	for reported, texts := range map[string][2]string{
		"[It] Pods (v1) start [slow, net]":            {"Pods (v1) start", "Pods (v1) start twice"},
		"[It] [sig-node] Pods start [Conformance]":    {"[sig-node] Pods start [Conformance]", "[sig-node] Pods start [Serial]"},
		"E2e suite.[It] [sig-node] Pods don't  start": {"[sig-node] Pods don't start", "[sig-node] Pods do start"},
		"[sig-apps] Jobs end":                         {"[sig-apps] Jobs end", "[sig-apps] Jobs end well"},
	} {
		pattern := regexp.MustCompile(skipsOf([]Entry{{Name: reported}})[0].Pattern)
		if !pattern.MatchString("E2e suite "+texts[0]) || pattern.MatchString("E2e suite "+texts[1]) {
			t.Errorf("%s should match only the first of %s", pattern, strings.Join(texts[:], " and "))
		}
	}
	if skips := skipsOf([]Entry{{Suite: "tests.test_x", Name: "test_y"}, {Suite: "Orchard.Tests", Name: "TestY"}}); len(skips) > 0 {
		t.Errorf("other tools' tests got %v", skips)
	}
}

func TestGinkgoPatternSparesASpecThatOnlyEndsAlike(t *testing.T) {
	pattern := regexp.MustCompile(skipsOf([]Entry{{Suite: "E2e (suite)", Name: "[It] Pods start [slow]"}})[0].Pattern)
	if !pattern.MatchString("E2e (suite) Pods start") || pattern.MatchString("E2e (suite) Static Pods start") {
		t.Error(pattern)
	}
	pattern = regexp.MustCompile(skipsOf([]Entry{{Suite: "E2e shard 1", Name: "[It] Pods start"}})[0].Pattern)
	if !pattern.MatchString("E2e shard 2 Pods start") {
		t.Error(pattern)
	}
}
