package release

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	nameVersion = regexp.MustCompile(`(?i)\d{1,9}\.\d{1,9}(\.\d{1,9})?(-(?:alpha|beta|rc)\.?\d*)?`)
	fileFacts   = regexp.MustCompile(`^\d+ lines \(\d+ loc\)`)
	fileName    = regexp.MustCompile(`(?i)^\S+\.md$`)
)

// withoutFrame blanks what GitHub's page has above a file, and returns the name that it shows.
func withoutFrame(lines []string) (name string) {
	const longestFrame = 60
	end := -1
	for i, line := range lines[:min(len(lines), longestFrame)] {
		if line = strings.TrimSpace(line); fileFacts.MatchString(line) || end >= 0 && line == "Raw" {
			end = i
		}
	}
	for i := range end + 1 {
		if line := strings.TrimSpace(lines[i]); fileName.MatchString(line) {
			name = line
		}
		lines[i] = ""
	}
	return name
}

func versionInName(name string) string {
	m := nameVersion.FindStringSubmatch(name)
	if m == nil {
		return ""
	}
	return "v" + Key(m[0])
}

var repoLink = regexp.MustCompile(githubPath + `/(pull|issues|releases|compare|commit|blob|tree)/`)

// RepoOf is the repository that a changelog links to most, or empty. It is sure if most of the
// lines that name a pull request link there, as a single link may be to some dependency.
func RepoOf(text string) (repo string, sure bool) {
	weights, pulls, naming := map[string]int{}, map[string]int{}, 0
	for line := range strings.Lines(text) {
		if pullLink.MatchString(line) {
			naming++
		}
		for _, m := range repoLink.FindAllStringSubmatch(line, -1) {
			if weights[m[1]]++; m[2] != "blob" && m[2] != "tree" {
				weights[m[1]] += 10
			}
			if m[2] == "pull" {
				pulls[m[1]]++
			}
		}
	}
	if len(weights) == 0 {
		return "", false
	}
	repo = slices.MaxFunc(slices.Collect(maps.Keys(weights)), func(a, b string) int { return cmp.Or(weights[a]-weights[b], cmp.Compare(b, a)) })
	return repo, 2*pulls[repo] > naming
}

// MayBeChangelog reports whether a file's name allows it, and whether that alone settles it.
func MayBeChangelog(name string) (may, is bool) {
	name = strings.TrimSuffix(strings.ToLower(name), ".gz")
	extension := path.Ext(name)
	may = slices.Contains([]string{"", ".md", ".markdown", ".txt", ".text", ".rst"}, extension) || strings.Trim(extension, ".0123456789") == ""
	return may, extension == ".md" || extension == ".markdown" || may && strings.Contains(strings.ReplaceAll(nameKey(name), " ", ""), "changelog")
}

// IsChangelog tells the start of a changelog from that of a test's log.
func IsChangelog(head string) bool {
	blocks := blocksOf(linesOf(head))
	headings, entries, credited, versioned := 0, 0, 0, false
	for _, b := range blocks {
		if b.kind == heading && isKnownHeading(b.text) {
			_, opens := titleOf(plainText(b.text))
			headings, versioned = headings+1, versioned || opens
		} else if endsCredit.MatchString(b.text) {
			entries, credited = entries+1, credited+1
		} else if b.kind == item {
			entries++
		}
	}
	return (versioned && entries > 0 || headings > 0 && credited > 1) && 5*(headings+entries) >= len(blocks)
}
