package bot

import (
	"cmp"
	"errors"
	"strings"
	"text/template"
)

// parts are what a template may use. All but Broken and Several are Markdown in which users' text is safe.
type parts struct {
	Broken, Several                              bool
	Summary, Error, Where, Tests, Jobs, Since    string
	Builds, Reproduce, Related, Owners, PageLink string
}

const (
	// With a marker and a person's notes, this stays within GitHub's 65,536 characters.
	longestBody = 48_000

	footer = `
---

Filed by Flakeline, which keeps this text up to date and closes the issue once the failure has stopped.{{with .PageLink}} {{.}}{{end}}
`
	anythingElse = `{{.Summary}}

{{.Where}}{{with .Reproduce}}
To reproduce it:

{{.}}{{end}}{{with .Related}}
Related:

{{.}}{{end}}`
)

// The headings are those of each project's forms, so that its tools and its readers find their way.
var builtInTemplates = map[string]string{
	"plain": `{{.Summary}}{{with .Owners}} Owned by {{.}}.{{end}}

### Error

{{.Error}}
### Where it fails

{{.Where}}{{with .Builds}}
### Recent builds with {{if $.Several}}these errors{{else}}this failure{{end}}

{{.}}{{end}}{{with .Reproduce}}
### To reproduce it

{{.}}{{end}}{{with .Related}}
### Related

{{.}}{{end}}` + footer,

	"kubernetes": `{{$how := "flaking"}}{{if .Broken}}{{$how = "failing"}}{{end}}### Which jobs are {{$how}}?

{{.Jobs}}
### Which tests are {{$how}}?

{{.Tests}}
### Since when has it been {{$how}}?

{{.Since}}

### Testgrid link

{{or .Builds "None.\n"}}
### Reason for failure (if possible)

{{.Error}}
### Anything else we need to know?

` + anythingElse + `
### Relevant SIG(s)

{{or .Owners "Unknown."}}
` + footer,

	"karmada": `{{$how := "flaking"}}{{if .Broken}}{{$how = "failing"}}{{end}}#### Which jobs are {{$how}}:

{{.Jobs}}
#### Which test(s) are {{$how}}:

{{.Tests}}
#### Reason for failure:

{{.Error}}
#### Anything else we need to know:

` + anythingElse + `{{with .Builds}}
Recent builds with {{if $.Several}}these errors{{else}}this failure{{end}}:

{{.}}{{end}}{{with .Owners}}
Owned by {{.}}.
{{end}}` + footer,
}

func render(nameOrText string, with parts) (string, error) {
	text, builtIn := builtInTemplates[cmp.Or(nameOrText, "plain")]
	if !builtIn {
		// A fence counts only at the start of a line, wherever the user has put it.
		if text, with.Error = nameOrText, "\n"+with.Error; with.Reproduce != "" {
			with.Reproduce = "\n" + with.Reproduce
		}
	}
	parsed, err := template.New("template").Parse(text)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	err = parsed.Execute(&b, with)
	body := strings.TrimSpace(strings.ReplaceAll(b.String(), "\r\n", "\n"))
	if err == nil && (body == "" || len(body) > longestBody) {
		err = errors.New("it gives no text, or more than GitHub takes")
	}
	return body + "\n", err
}

// CheckTemplate names what is wrong with a template.
func CheckTemplate(nameOrText string) error {
	if nameOrText != "" && builtInTemplates[nameOrText] == "" && !strings.Contains(nameOrText, "{{") {
		return errors.New("it is none of plain, kubernetes and karmada, and no text with a part such as {{.Error}}")
	}
	const x = "x"
	_, broken := render(nameOrText, parts{true, true, x, x, x, x, x, x, x, x, x, x, x})
	_, flaky := render(nameOrText, parts{Summary: x, Error: x, Where: x, Tests: x, Jobs: x, Since: x})
	return cmp.Or(broken, flaky)
}
