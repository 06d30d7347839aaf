package issuefile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// fields are a row's values by key. An object's members stand beside it: user.login is userlogin.
type fields map[string]any

// The keys of each field, the most telling first: GitHub's REST API, gh, data sets and spreadsheets.
var (
	numberKeys      = []string{"number", "issuenumber", "issueno", "no", "num", "#", "issue#", "issue"}
	titleKeys       = []string{"title", "issuetitle", "summary"}
	bodyKeys        = []string{"body", "issuebody", "description"}
	idKeys          = []string{"githubid", "issuegithubid", "databaseid", "id", "issueid"}
	stateKeys       = []string{"state", "issuestate", "status"}
	stateReasonKeys = []string{"statereason", "issuestatereason"}
	authorKeys      = []string{"userlogin", "authorlogin", "issueuserlogin", "issueauthorlogin", "user", "author", "issueuser", "issueauthor", "createdby", "reporter"}
	authorIDKeys    = []string{"userid", "authorid", "issueuserid"}
	labelKeys       = []string{"labelsnodes", "labels", "issuelabels", "labelnames", "label"}
	assigneeKeys    = []string{"assigneesnodes", "assignees", "issueassignees", "assigneelogin", "assignee"}
	milestoneKeys   = []string{"milestonetitle", "issuemilestonetitle", "milestone", "issuemilestone"}
	createdKeys     = []string{"createdat", "issuecreatedat", "created", "createddate", "opened"}
	updatedKeys     = []string{"updatedat", "issueupdatedat", "updated", "updateddate"}
	closedKeys      = []string{"closedat", "issueclosedat", "closeddate", "closed"}
	addressKeys     = []string{"htmlurl", "issuehtmlurl", "url", "link", "issueurl", "commentsurl", "issuecommentsurl"}
	repoKeys        = []string{"repositoryfullname", "repositorynamewithowner", "issueownerrepo", "repo", "repository", "reponame", "repositoryname", "repositoryurl", "issuerepositoryurl"}
	pullKeys        = []string{"pullrequest", "ispullrequest", "issuepullrequest", "pullrequesturl", "ispr"}
	commentBodyKeys = []string{"commentbody", "body"}
	// In the REST API, comments is a number.
	commentCountKeys = []string{"commentcount", "commentscount", "issuecommentscount", "issuecommentcount", "commentstotalcount", "numcomments", "comments", "issuecomments"}
	timeKeys         = slices.Concat(createdKeys, updatedKeys, closedKeys)
)

func isKnownKey(key string) bool {
	return slices.Contains(slices.Concat(numberKeys, titleKeys, bodyKeys, stateKeys, authorKeys, labelKeys, assigneeKeys, milestoneKeys, timeKeys, repoKeys), key)
}

// keyOf makes created_at, createdAt and "Created At" one key.
func keyOf(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '#' {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func flatten(object map[string]any) fields {
	flat := make(fields, len(object))
	flat.add("", object)
	return flat
}

func (f fields) add(prefix string, object map[string]any) {
	for name, value := range object {
		key := prefix + keyOf(name)
		f[key] = value
		if inner, isObject := value.(map[string]any); isObject {
			f.add(key, inner)
		}
	}
}

func (f fields) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { _, found := f[key]; return found })
}

func (f fields) isEvent() bool { return f.text("event") != "" }

func (f fields) isComment() bool {
	return f.has("commentbody") || !f.has(titleKeys...) && f.has("body") && !f.has("number") && f.has("issueurl", "issuenumber")
}

// recognised reports whether the keys are those of an issue, a comment or an event.
func (f fields) recognised() bool {
	placed := f.has(numberKeys...) || f.has(addressKeys...)
	return placed && (f.has(titleKeys...) || f.has("event", "body", "commentbody", "state", "labels")) ||
		f.has("title", "issuetitle") && f.has("body", "issuebody", "labels", "createdat")
}

// text is the first of the keys' values that is plain and not blank.
func (f fields) text(keys ...string) string {
	for _, key := range keys {
		if text := plain(f[key]); strings.TrimSpace(text) != "" {
			return text
		}
	}
	return ""
}

// word is text without the spaces around it, for a field that cannot hold a word such as NULL.
func (f fields) word(keys ...string) string {
	for _, key := range keys {
		// Somebody's login is nan.
		if text := strings.TrimSpace(plain(f[key])); !isMissing(text) || text != "" && strings.HasSuffix(key, "login") {
			return text
		}
	}
	return ""
}

// isMissing knows how databases, data frames and people spell that there is no value.
func isMissing(text string) bool {
	return len(text) <= 4 && slices.Contains([]string{"", "null", "none", "nan", "nat", "na", "n/a", "#n/a", "<na>", "-", "–", "—", `\n`}, strings.ToLower(text))
}

// plain is empty for a null, a list or an object.
func plain(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case json.Number:
		return value.String()
	case bool:
		return strconv.FormatBool(value)
	}
	return ""
}

// quoted shortens a value for a message.
func quoted(text string) string {
	const most = 40
	if runes := []rune(strings.TrimSpace(text)); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return fmt.Sprintf("%q", strings.TrimSpace(text))
}
