package release

import (
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"unicode"

	"github.com/flakeline/flakeline/internal/text/words"
)

//go:embed styles
var styles embed.FS

// Style returns a template that is built in: karmada or keepachangelog.
func Style(name string) (text string, known bool) {
	content, err := styles.ReadFile("styles/" + name + ".tmpl")
	return string(content), err == nil && name != "parts"
}

// Template writes Notes.
type Template struct{ parsed *template.Template }

// NewTemplate takes Go's text/template. The name is for its errors.
func NewTemplate(name, text string) (Template, error) {
	parts := template.Must(template.New(name).Funcs(template.FuncMap{"text": asText, "code": asCode, "item": asItem}).ParseFS(styles, "styles/parts.tmpl"))
	parsed, err := parts.Parse(text)
	return Template{parsed}, err
}

// Render leaves out control characters and shows direction marks, so that a note cannot steer a terminal.
func (t Template) Render(notes Notes) (string, error) {
	var out strings.Builder
	err := t.parsed.Execute(&out, notes)
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, words.ShowDirectionMarks(out.String())), err
}

// Of is for templates: the notes of some kinds, by component.
func (n Notes) Of(kinds ...Kind) ([]Note, error) { return n.chosen(kinds, true) }

// Except is for templates: the notes of all other kinds.
func (n Notes) Except(kinds ...Kind) ([]Note, error) { return n.chosen(kinds, false) }

func (n Notes) chosen(kinds []Kind, among bool) (notes []Note, err error) {
	if at := slices.IndexFunc(kinds, func(k Kind) bool { return k.rank() < 0 }); at >= 0 {
		return nil, fmt.Errorf("%q is none of the kinds %s", kinds[at], KindNames())
	}
	for _, group := range n.Groups {
		if slices.Contains(kinds, group.Kind) == among {
			notes = append(notes, group.Notes...)
		}
	}
	return byComponent(notes), nil
}

var (
	special    = regexp.MustCompile("[\\\\`*_\\[\\]]")
	angles     = strings.NewReplacer("<", "&lt;", ">", "&gt;")
	backticks  = regexp.MustCompile("`+")
	codeOrTag  = regexp.MustCompile("`[^`\n]+`|<[^\n]?")
	blockStart = regexp.MustCompile("^(?:#{1,6}(?:\\s|$)|[=-]+$|>|```|~~~)")
)

// asText makes Markdown show a text as it is, on one line.
func asText(text string) string {
	return angles.Replace(special.ReplaceAllString(strings.Join(strings.Fields(text), " "), `\$0`))
}

func asCode(text string) string {
	text, quote := strings.Join(strings.Fields(text), " "), "`"
	for _, run := range backticks.FindAllString(text, -1) {
		quote = max(quote, run+"`")
	}
	if quote != "`" {
		text = " " + text + " "
	}
	return quote + text + quote
}

// asItem keeps a note's inline Markdown and its lists, but lets it open no heading, fence or HTML.
func asItem(markdown string) string {
	lines := strings.Split(markdown, "\n")
	for i, line := range lines {
		if line = strings.TrimSpace(line); blockStart.MatchString(line) {
			line = `\` + line
		}
		lines[i] = codeOrTag.ReplaceAllStringFunc(line, func(match string) string {
			if match[0] == '`' {
				return match
			}
			return angles.Replace(match)
		})
	}
	return strings.Join(lines, "\n  ")
}
