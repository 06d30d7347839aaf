package release

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// Kind is what sort of change an entry or a pull request is.
type Kind string

const (
	Urgent          Kind = "urgent"
	APIChange       Kind = "api-change"
	Feature         Kind = "feature"
	Change          Kind = "change"
	Deprecation     Kind = "deprecation"
	Removal         Kind = "removal"
	Bug             Kind = "bug"
	Security        Kind = "security"
	Performance     Kind = "performance"
	Dependency      Kind = "dependency"
	Chart           Kind = "chart"
	Instrumentation Kind = "instrumentation"
	Documentation   Kind = "documentation"
	Test            Kind = "test"
	Cleanup         Kind = "cleanup"
	Build           Kind = "build"
	KnownIssue      Kind = "known-issue"
	Other           Kind = "other"
	// Highlight and Prose are running text, under "What's New" and elsewhere.
	Highlight Kind = "highlight"
	Prose     Kind = "prose"
)

type kindNames struct {
	kind Kind
	// names are headings, labels and conventional types.
	names string
}

// kinds are in order of weight: a pull request with several is listed under the first.
var kinds = []kindNames{
	{Urgent, "urgent,urgent update note,urgent upgrade note,urgent upgrades note,upgrade note,breaking,breaking change,action required,no really you must read this before you upgrade"},
	{Security, "security,security fixes,security fix,security update,security enhancement,important security information"},
	{APIChange, "api change"},
	{Deprecation, "deprecation,deprecated,deprecations and removal"},
	{Removal, "removed,removal"},
	{Feature, "feature,feat,added,new feature,enhancement,improvement,features and enhancement,features enhancement,feature enhancement,exciting new feature"},
	{Bug, "bug,fix,fixes,fixed,bug fixes,bug fix,bugfix,bugfixes,bug or regression,regression"},
	{Performance, "performance,perf,performance improvement"},
	{Change, "changed,revert"},
	{Dependency, "dependencies,dependency,dep,dependency update,other dependencies,dependency upgrade"},
	{Chart, "helm chart"},
	{Instrumentation, "instrumentation,instrumentation metrics and event"},
	{Documentation, "documentation,doc"},
	{Test, "test,testing,failing test,flake"},
	{Cleanup, "cleanup,chore,refactor,refactoring,code refactoring,style,maintenance,other cleanup or flake"},
	{Build, "build,ci,ci cd,build system,continuous integration"},
	{KnownIssue, "known issue"},
	{Other, "other,other change,uncategorized,misc,miscellaneous,design"},
	{Highlight, "whats new,highlight,major theme,whats new major theme"},
	{Prose, ""},
}

var kindsByName = func() map[string]Kind {
	byName := map[string]Kind{}
	for _, k := range kinds {
		for name := range strings.FieldsFuncSeq(k.names, func(r rune) bool { return r == ',' }) {
			byName[nameKey(name)] = k.kind
		}
	}
	return byName
}()

// Kinds lists every kind, the weightiest first.
func Kinds() []Kind {
	return lists.Map(kinds, func(k kindNames) Kind { return k.kind })
}

func (k Kind) rank() int {
	return slices.IndexFunc(kinds, func(other kindNames) bool { return other.kind == k })
}

var (
	emojiCode = regexp.MustCompile(`:[a-z_]+:`)
	nameMarks = strings.NewReplacer("'", "", "’", "", "&", " and ")
)

// nameKey leaves out case, punctuation, emoji and a last "s".
func nameKey(name string) string {
	name = nameMarks.Replace(emojiCode.ReplaceAllString(strings.ToLower(name), ""))
	return strings.TrimSuffix(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), " "), "s")
}

func kindNamed(name string) Kind { return kindsByName[nameKey(name)] }

var conventional = regexp.MustCompile(`^([A-Za-z]+(?: [A-Za-z]+)?)(?:\(([^()]{1,60})\))?(!)?:\s+`)

// cutType takes a type off a text such as "fix(pool): drain first". The kind is empty if it has none.
func cutType(text string) (kind Kind, scope, rest string) {
	m := conventional.FindStringSubmatch(text)
	if m == nil {
		return "", "", text
	}
	// "chart:" names the component, and not the kind of change.
	if kind = kindNamed(m[1]); kind == "" || kind == Chart {
		return "", "", text
	}
	if m[3] != "" {
		kind = Urgent
	} else if kindNamed(m[2]) == Dependency {
		kind = Dependency
	}
	return kind, m[2], text[len(m[0]):]
}

var kindsByVerb = map[string]Kind{"fix": Bug, "fixed": Bug, "fixes": Bug, "add": Feature, "added": Feature, "adds": Feature,
	"introduce": Feature, "introduced": Feature, "bump": Dependency, "deprecate": Deprecation, "deprecated": Deprecation}

// kindByVerb is the last resort.
func kindByVerb(text string) Kind {
	verb, _, _ := strings.Cut(text, " ")
	if kind := kindsByVerb[strings.ToLower(verb)]; kind != "" {
		return kind
	}
	return Other
}

// KindNames lists the kinds for a message.
func KindNames() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(Kinds()), "[]"), " ", ", ")
}
