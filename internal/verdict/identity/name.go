package identity

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Name is all that a report says of which test a result belongs to. A test is a group of names.
type Name struct {
	Suite, Test string
	Place
}

// Place is where a test lives. An empty field is one that the report does not tell.
type Place struct {
	// Repo is the run's ci.Run.Namespace, and the others are as in ci.Origin.
	Repo, File, Suites, Target string
}

// Member is a name that is known, with its test.
type Member struct {
	Name
	ID, TestID int32
	// First is the start of the run that brought it. It is zero for a name stored before places were.
	First time.Time
	// Fixed means that its port, path or time has proved to be a parameter.
	Fixed bool
}

// Places gives the places of one report's attempts.
type Places struct {
	repo, build string
	known       map[Place]Place
	// alike counts the different places that look alike once they are masked.
	alike map[Place]int
}

// NewPlaces serves one report of a run, given the run's namespace and build.
func NewPlaces(repo, build string) *Places {
	return &Places{repo, path.Base(build), map[Place]Place{}, map[Place]int{}}
}

// Of leaves out of an origin what differs from run to run. Suites that differ in nothing else are numbered.
func (p *Places) Of(origin *ci.Origin) Place {
	if origin == nil {
		return Place{Repo: p.repo}
	}
	// A folder of runs has each run's name where a module's would stand.
	raw := Place{p.repo, origin.File, strings.TrimPrefix(origin.Enclosing(), p.build+ci.RootMark), origin.Target}
	place, known := p.known[raw]
	if known {
		return place
	}
	place = Place{p.repo, lineNumber.ReplaceAllString(raw.File, ""), ci.WithoutShard(raw.Suites), raw.Target}
	if ci.IsAbsolute(place.File) {
		at := strings.LastIndexByte(place.File, '/')
		place.File = maskFolder(place.File[:at]) + place.File[at:]
	}
	if masked := maskSuites(place.Suites); masked != place.Suites {
		place.Suites = masked
		if p.alike[place]++; p.alike[place] > 1 {
			place.Suites = fmt.Sprintf("%s #%d", masked, p.alike[place])
		}
	}
	p.known[raw] = place
	return place
}

var (
	lineNumber = regexp.MustCompile(`:\d+$`)
	uuid       = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// generated is a UUID, a hash, a long number or a build's.
	generated  = regexp.MustCompile(uuid.String() + `|\b[0-9a-f]{7,}\b|\d{5,}|(?i:\b(?:build|run|job|attempt|pipeline)[ #_-]*\d+)`)
	tempFolder = regexp.MustCompile(`(/(?:tmp|T|Temp|_temp)/)[^/]+`)
	number     = regexp.MustCompile(`\d+`)
	// pytest's counters take few values, which come again by chance.
	pytestCounter = regexp.MustCompile(`(?:pytest-|popen-gw)\d+`)
)

func maskSuites(suites string) string {
	suites, _ = ci.MaskVolatile(suites)
	return generated.ReplaceAllString(suites, "*")
}

func maskFolder(folder string) string {
	return generated.ReplaceAllString(tempFolder.ReplaceAllString(folder, "$1*"), "*")
}

// A trait is one respect in which the names of a family can differ. They are tried in this order.
type trait int

const (
	byModule trait = iota
	byFile
	byTarget
	bySuites
	// Those from here on tell tests apart only within a run.
	byRoot
	byTags
	traitCount
)

// traits are empty where a name does not tell.
type traits [traitCount]string

func (n Name) traits() traits {
	t := traits{ci.GoModule(n.Suite, n.Test), n.File, n.Target, n.Suites, "", bracketed(n.Test)}
	if root, suites, found := strings.Cut(n.Suites+" ", ci.RootMark); found {
		t[byRoot], t[bySuites] = root, strings.TrimSpace(suites)
	}
	if isAssembly(n.File) {
		t[byModule], t[byFile] = n.File, ""
	}
	return t
}

// bracketed lists what a name has in brackets, but for what may be an address, a path or a time. The names of a family
// differ in it only by their tags, and it is much quicker than ci.Tags.
func bracketed(name string) string {
	var labels []string
	for _, part := range strings.Split(name, "[")[1:] {
		inside, _, _ := strings.Cut(part, "]")
		for label := range strings.SplitSeq(inside, ", ") {
			if label != "It" && !strings.ContainsAny(label, `0123456789/\@`) {
				labels = append(labels, label)
			}
		}
	}
	slices.Sort(labels)
	return "[" + strings.Join(slices.Compact(labels), ", ") + "]"
}

func isAssembly(file string) bool {
	return strings.HasSuffix(file, ".dll") || strings.HasSuffix(file, ".exe")
}

// parameters are the parts of a name that may be fixed or change with each run. The day on which it
// first ran is left out, as that comes again all day without being fixed.
func (m Member) parameters() string {
	name := m.Suite + " " + m.Test
	if !strings.ContainsAny(name, `0123456789/\`) {
		return ""
	}
	name = pytestCounter.ReplaceAllString(name, "")
	_, parts := ci.MaskVolatile(name)
	parts = slices.DeleteFunc(parts, func(part string) bool {
		day, err := time.Parse(time.DateOnly, part)
		return err == nil && day.Sub(m.First).Abs() < 48*time.Hour
	})
	return strings.Join(append(parts, uuid.FindAllString(name, -1)...), " ")
}
