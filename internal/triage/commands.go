package triage

import (
	"regexp"
	"slices"
	"strings"
)

// Command is a Prow command, such as "/remove-kind bug". Its name is in lower case.
type Command struct {
	Name string
	Args []string
}

var commandLine = regexp.MustCompile(`^/([A-Za-z][A-Za-z-]*)(?:\s+(.*))?$`)

// Commands returns the commands that begin a line outside code, quotes and HTML comments.
func Commands(markdown string) []Command {
	if !strings.HasPrefix(markdown, "/") && !strings.Contains(markdown, "\n/") {
		return nil
	}
	var commands []Command
	for _, line := range Lines(markdown) {
		if match := commandLine.FindStringSubmatch(strings.TrimRight(line.Text, " \t")); match != nil && line.IsProse() {
			commands = append(commands, Command{strings.ToLower(match[1]), strings.Fields(match[2])})
		}
	}
	return commands
}

// Wishes are the labels and assignees that commands have asked for.
type Wishes struct {
	Labels, Assignees []string
}

var (
	labelFamilies = []string{"kind", "sig", "wg", "area", "priority", "triage", "lifecycle"}
	labelValue    = regexp.MustCompile(`^[a-z\d][\w./-]*$`)
	login         = regexp.MustCompile(`^[A-Za-z\d][\w-]*$`)
)

// Apply carries out the commands in a text that author wrote.
func (w *Wishes) Apply(markdown, author string) {
	for _, command := range Commands(markdown) {
		family, remove := strings.CutPrefix(command.Name, "remove-")
		switch {
		case family == "assign" || family == "unassign":
			w.assign(command.Args, author, remove || family == "unassign")
		case slices.Contains(labelFamilies, family):
			for _, value := range command.Args {
				if value = strings.ToLower(strings.TrimSuffix(value, ",")); labelValue.MatchString(value) {
					w.label(family, value, remove)
				}
			}
		}
	}
}

func (w *Wishes) label(family, value string, remove bool) {
	label := family + "/" + value
	// An issue is at one stage of its lifecycle.
	w.Labels = slices.DeleteFunc(w.Labels, func(l string) bool {
		return l == label || !remove && family == "lifecycle" && strings.HasPrefix(l, "lifecycle/")
	})
	if !remove {
		w.Labels = append(w.Labels, label)
	}
}

func (w *Wishes) assign(people []string, author string, remove bool) {
	if len(people) == 0 {
		people = []string{author}
	}
	for _, person := range people {
		if person = strings.Trim(person, "@,"); !login.MatchString(person) {
			continue
		}
		w.Assignees = slices.DeleteFunc(w.Assignees, func(a string) bool { return strings.EqualFold(a, person) })
		if !remove {
			w.Assignees = append(w.Assignees, person)
		}
	}
}
