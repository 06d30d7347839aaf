package owners

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
)

// Line is a line of a CODEOWNERS file. One without owners takes them away.
type Line struct {
	Pattern string   `json:"pattern"`
	Owners  []string `json:"owners,omitempty"`
}

// A space after a backslash is part of a pattern.
var field = regexp.MustCompile(`(?:\\.|\S)+`)

// ParseCodeOwners reads a CODEOWNERS file. Like GitHub, it passes over lines that it cannot use.
func ParseCodeOwners(text string) []Line {
	var lines []Line
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		fields := field.FindAllString(line, -1)
		if comment := slices.IndexFunc(fields, func(f string) bool { return f[0] == '#' }); comment >= 0 {
			fields = fields[:comment]
		}
		if len(fields) > 0 && !strings.ContainsAny(fields[0][:1], "![^") {
			lines = append(lines, Line{fields[0], fields[1:]})
		}
	}
	return lines
}

// GitHub reads brackets and braces as plain text.
var plainBrackets = strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, `\{`, `\{`, `\}`, `\}`, `[`, `\[`, `{`, `\{`, `}`, `\}`)

// compile follows gitignore, but for a pattern that ends in /*, which does not reach into subfolders.
func (l Line) compile() func(file string) bool {
	body, onlyFolders := strings.CutSuffix(plainBrackets.Replace(l.Pattern), "/")
	onlyFiles := !onlyFolders && strings.HasSuffix(body, "/*")
	if !strings.Contains(body, "/") {
		body = "**/" + body
	}
	if strings.HasSuffix(body, "/**") {
		body += "/*" // To doublestar, a/** is also a itself.
	}
	body = strings.Trim(body, "/")
	below := body + "/**/*"
	return func(file string) bool {
		return !onlyFolders && doublestar.MatchUnvalidated(body, file) || !onlyFiles && doublestar.MatchUnvalidated(below, file)
	}
}

type people struct {
	Approvers []string `yaml:"approvers"`
	Reviewers []string `yaml:"reviewers"`
}

// ParseOwners gives the approvers of an OWNERS file, or its reviewers if it has none. Of its filters
// only that for all files counts.
func ParseOwners(text string) ([]string, error) {
	var file struct {
		All     people            `yaml:",inline"`
		Filters map[string]people `yaml:"filters"`
	}
	if err := yaml.Unmarshal([]byte(text), &file); err != nil {
		return nil, err
	}
	if approvers := append(file.All.Approvers, file.Filters[".*"].Approvers...); len(approvers) > 0 {
		return approvers, nil
	}
	return append(file.All.Reviewers, file.Filters[".*"].Reviewers...), nil
}
