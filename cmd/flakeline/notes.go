package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strconv"
	"strings"

	"github.com/flakeline/flakeline/internal/client"
	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/text/plaintext"
	"github.com/flakeline/flakeline/internal/text/words"
)

type notesCommand struct {
	client.Flags
	Repo       string   `env:"FLAKELINE_REPO" placeholder:"OWNER/REPO" help:"The repository, where the project has several."`
	Template   string   `default:"karmada" placeholder:"karmada|keepachangelog|FILE" help:"A style, or a file in Go's text/template. The default is karmada."`
	KnownTests bool     `help:"Add the tests that are broken or flaky on the release's branch."`
	JSON       bool     `help:"Print what a template is given."`
	Tags       []string `arg:"" name:"tag" help:"FROM and TO, or TO alone for all since the release before. TO may be a branch, or not tagged yet."`
}

func (c *notesCommand) Run(std *streams) error {
	from, to := splitRange(c.Tags)
	if to == "" {
		return usageError{errors.New("give two tags, as in: flakeline notes v1.2.0 v1.2.1")}
	}
	template, err := c.template()
	if err != nil {
		return usageError{err}
	}
	server, err := connect(c.Flags, std)
	if err != nil {
		return err
	}
	var notes release.Notes
	query := url.Values{"repo": {c.Repo}, "from": {from}, "to": {to}, "known_tests": {strconv.FormatBool(c.KnownTests)}}
	if err := server.Get(context.Background(), "notes", query, &notes); err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(std.out).Encode(notes)
	}
	text, err := template.Render(notes)
	if err != nil {
		return usageError{err}
	}
	for _, warning := range notes.Warnings {
		std.warn(warning)
	}
	for _, note := range notes.Lacking {
		std.warn(fmt.Sprintf("#%d has no release note: %s", note.Pull, note.Text))
	}
	if notes.LeftOut > 0 {
		std.warn(fmt.Sprintf("left out %s with the note NONE", words.Count(notes.LeftOut, "pull request")))
	}
	_, err = fmt.Fprint(std.out, text)
	return err
}

func (c *notesCommand) template() (release.Template, error) {
	if style, known := release.Style(c.Template); known {
		return release.NewTemplate(c.Template, style)
	}
	text, err := plaintext.ReadFile(c.Template)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("--template %s: it is no file, and neither karmada nor keepachangelog", c.Template)
	}
	if err != nil {
		return release.Template{}, err
	}
	return release.NewTemplate(c.Template, text)
}

// splitRange also takes FROM..TO, as git does. To is empty for any other number of tags.
func splitRange(tags []string) (from, to string) {
	switch len(tags) {
	case 1:
		if from, to, isRange := strings.Cut(tags[0], ".."); isRange {
			return from, strings.TrimPrefix(to, ".")
		}
		return "", tags[0]
	case 2:
		return tags[0], tags[1]
	}
	return "", ""
}
