// Package owners finds who owns a test.
package owners

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/text/glob"
)

// Ownership is all that is known of who owns what. It is stored, so its JSON never changes.
type Ownership struct {
	Rules []Rule `json:"rules,omitempty"`
	// CodeOwners are a CODEOWNERS file's lines, in order.
	CodeOwners []Line `json:"codeowners,omitempty"`
	// Folders hold the owners that OWNERS files name, by folder; "." is the root.
	Folders map[string][]string `json:"folders,omitempty"`
	// Modules hold the folder of each Go module.
	Modules map[string]string `json:"modules,omitempty"`
	// TestFiles are the checkout's sources of tests in other languages than Go.
	TestFiles []string `json:"test_files,omitempty"`
}

// Rule gives owners to the tests that its globs match. An empty glob matches any.
type Rule struct {
	Suite  string   `json:"suite,omitempty" yaml:"suite"`
	Test   string   `json:"test,omitempty" yaml:"test"`
	Owners []string `json:"owners" yaml:"owners"`
}

// Owned is a test's owners, and where they come from: config, tag, CODEOWNERS or OWNERS.
type Owned struct {
	Owners []string
	Source string
}

// Finder answers from an Ownership. It serves one goroutine.
type Finder struct {
	ownership     Ownership
	suites, tests []*glob.Pattern
	lines         []func(file string) bool
	// byStem holds test files by their name without its extension.
	byStem  map[string][]string
	byPlace map[[2]string]Owned
}

// NewFinder compiles an Ownership for many questions.
func NewFinder(ownership Ownership) *Finder {
	f := &Finder{ownership: ownership, byStem: map[string][]string{}, byPlace: map[[2]string]Owned{}}
	for _, rule := range ownership.Rules {
		f.suites, f.tests = append(f.suites, glob.Compile(cmp.Or(rule.Suite, "*"))), append(f.tests, glob.Compile(cmp.Or(rule.Test, "*")))
	}
	for _, line := range ownership.CodeOwners {
		f.lines = append(f.lines, line.compile())
	}
	for _, file := range ownership.TestFiles {
		stem := withoutExtension(path.Base(file))
		f.byStem[stem] = append(f.byStem[stem], file)
	}
	return f
}

// sigsOf reads the tags of a name, such as [sig-node], also among labels: [Slow, sig-node].
func sigsOf(name string) (sigs []string) {
	for {
		at := strings.Index(name, "sig-")
		if at < 0 {
			return sigs
		}
		before, after := name[:at], strings.TrimLeft(name[at:], "abcdefghijklmnopqrstuvwxyz0123456789-")
		sig := name[at : len(name)-len(after)]
		opens, closes := strings.HasSuffix(before, "[") || strings.HasSuffix(before, ", "), strings.HasPrefix(after, "]") || strings.HasPrefix(after, ",")
		if name = after; opens && closes && sig != "sig-" && !slices.Contains(sigs, sig) {
			sigs = append(sigs, sig)
		}
	}
}

// Of gives the first answer of the config's rules, the test's tags, CODEOWNERS and OWNERS. file is the test's source file,
// where its report tells; otherwise that is worked out from the suite.
func (f *Finder) Of(suite, name, file string) Owned {
	for i, rule := range f.ownership.Rules {
		if f.suites[i].Match(suite) && f.tests[i].Match(name) {
			return Owned{rule.Owners, "config"}
		}
	}
	if sigs := sigsOf(name); len(sigs) > 0 {
		return Owned{sigs, "tag"}
	}
	owned, known := f.byPlace[[2]string{suite, file}]
	if !known {
		owned = f.ofFile(cmp.Or(f.inRepository(file), f.fileOf(suite)))
		f.byPlace[[2]string{suite, file}] = owned
	}
	return owned
}

func (f *Finder) ofFile(file string) Owned {
	if file == "" {
		return Owned{}
	}
	if at := f.lineOf(file); at >= 0 && len(f.ownership.CodeOwners[at].Owners) > 0 {
		return Owned{f.ownership.CodeOwners[at].Owners, "CODEOWNERS"}
	}
	for folder := file; folder != "." && folder != "/"; {
		if folder = path.Dir(folder); len(f.ownership.Folders[folder]) > 0 {
			return Owned{f.ownership.Folders[folder], "OWNERS"}
		}
	}
	return Owned{}
}

// lineOf is the index of the last line of CODEOWNERS that matches a file, or -1.
func (f *Finder) lineOf(file string) int {
	for i, line := range slices.Backward(f.lines) {
		if line(file) {
			return i
		}
	}
	return -1
}

func withoutExtension(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }
