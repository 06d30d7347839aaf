package release

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/triage/terms"
)

// Request asks for a backport.
type Request struct {
	// Branch is as it was written. It is empty if none was named.
	Branch string
	// How is command, label or sentence, and Words is that itself. By is empty for a label.
	How, Words string
	By         string `json:",omitempty"`
}

const pick = `(?:back[- ]?port|cherry[- ]?pick)`

var (
	pickLabel   = regexp.MustCompile(`(?i)^(?:(?:action|status|process)[/:] ?)?(needs?[-_/: ]+|to[- ])?` + pick + `(?:[-_ ](needed|required|requested|candidate|pending))?(?:[-_/: ]+(?:to[-_/: ]+)?(\S+))?$`)
	pickCommand = regexp.MustCompile(`^(remove-)?` + pick + `$`)
	pickBot     = regexp.MustCompile(`(?i)^@[\w-]+ ` + pick + `((?: +(?:to +)?[\w./-]*\d[\w./-]*)+)\s*$`)
	picking     = regexp.MustCompile(`(?i)\b` + pick)
	sentenceEnd = regexp.MustCompile(`([.!?;])\s+|\n|,? but\b`)
)

func requestsOf(t Thread) (requests []Request) {
	for i, c := range append([]ci.Comment{{Author: t.Author, Body: t.Body}}, t.Comments...) {
		if !picking.MatchString(c.Body) {
			continue
		}
		for _, command := range triage.Commands(c.Body) {
			if m := pickCommand.FindStringSubmatch(command.Name); m != nil {
				requests = apply(requests, m[1] == "" && !slices.Contains(command.Args, "cancel"), commandTargets(command.Args),
					Request{How: "command", Words: strings.Join(append([]string{"/" + command.Name}, command.Args...), " "), By: c.Author.Login})
			}
		}
		// A robot's sentences, and a backport's own description, only explain.
		if name := strings.ToLower(c.Author.Login); c.Author.IsApp() || strings.HasSuffix(name, "-bot") || strings.HasSuffix(name, "robot") || i == 0 && picking.MatchString(t.Title) {
			continue
		}
		for sentence := range strings.Lines(sentenceEnd.ReplaceAllString(proseOf(triage.Lines(c.Body)), "$1\n")) {
			requests = readSentence(requests, strings.TrimSpace(sentence), c.Author.Login)
		}
	}
	for _, label := range t.Labels {
		if m := pickLabel.FindStringSubmatch(label); m != nil && (IsReleaseBranch(m[3]) || m[3] == "" && m[1]+m[2] != "") {
			requests = apply(requests, true, strings.Fields(m[3]), Request{How: "label", Words: label})
		}
	}
	if slices.ContainsFunc(requests, func(r Request) bool { return r.Branch != "" }) {
		requests = slices.DeleteFunc(requests, func(r Request) bool { return r.Branch == "" })
	}
	return requests
}

func readSentence(requests []Request, sentence, author string) []Request {
	const longestQuote = 300
	if m := pickBot.FindStringSubmatch(sentence); m != nil {
		return apply(requests, true, strings.Fields(strings.ReplaceAll(m[1], " to ", " ")), Request{How: "command", Words: sentence, By: author})
	}
	if !picking.MatchString(sentence) || sentence[0] == '/' || strings.Contains(sentence, "[ ]") {
		return requests
	}
	for _, w := range intentsIn(sentence) {
		requests = apply(requests, w.wanted, w.branches, Request{How: "sentence", Words: terms.Clip(plainText(sentence), longestQuote), By: author})
	}
	return requests
}

// apply adds a request for each branch if wanted is set, and otherwise withdraws it. With no branches, all are withdrawn.
func apply(requests []Request, wanted bool, branches []string, request Request) []Request {
	if len(branches) == 0 {
		branches = []string{""}
	}
	for _, branch := range branches {
		request.Branch = strings.Trim(branch, "`,")
		same := func(r Request) bool { return sameBranch(r.Branch, request.Branch) || !wanted && branch == "" }
		if !wanted {
			requests = slices.DeleteFunc(requests, same)
		} else if !slices.ContainsFunc(requests, same) {
			requests = append(requests, request)
		}
	}
	return requests
}
