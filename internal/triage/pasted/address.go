package pasted

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flakeline/flakeline/internal/triage"
)

// Reference is the number of an issue or a pull request. Repo may be empty.
type Reference struct {
	Repo   string
	Number int
}

var reference = regexp.MustCompile(`(?i)^\(?(?:(?:issue|pr|mr|gh|pull request|merge request|pull)[ /-]?)?(?:([\w.-]+(?:/[\w.-]+)+)[#!]|[#!])?(\d{1,9})\)?[.,]?$`)

// ReferenceIn reads 12, #12, PR 12 and OWNER/REPO#12.
func ReferenceIn(text string) (Reference, bool) {
	if len(text) > maxAddress {
		return Reference{}, false
	}
	parts := reference.FindStringSubmatch(text)
	if parts == nil {
		return Reference{}, false
	}
	number, _ := strconv.Atoi(parts[2]) // Nine digits always fit.
	return Reference{parts[1], number}, number > 0
}

// Address is what a web address or a bucket's may name. It is never fetched.
type Address struct {
	// Page is one of Flakeline's own, or of its API.
	Page Page
	// Issue has the number 0 unless it is that of an issue or a pull request.
	Issue Reference
	// Build is known from the form of a Prow or Actions address, and Try from an attempt's. ActionsJob may be all that is known.
	Build triage.Build
	Try   int
	// Jobs are the names that the job may have, the likeliest first.
	Jobs []string
	// Above are the address and those above it, the longest first, without a scheme, query or closing slash.
	Above      []string
	Parameters []string
	Fragment   string
	// Segments are those of its path, unescaped.
	Segments []string
}

// Page is a thing that a project has a page for. Kind is clusters, tests, runs or jobs.
type Page struct {
	Project, Kind string
	ID            int64
}

const maxAddress = 4000

var (
	addressForm = regexp.MustCompile(`^(?:[a-zA-Z][\w+]*://|(?:[\w-]+(?:\.[\w-]+)+(?::\d+)?|[\w-]+:\d+)/|/p/|/api/v1/)\S*$`)
	ownPage     = regexp.MustCompile(`/(?:p|api/v1/projects)/([^/]+)/(?:(clusters|tests|runs|jobs|pulls|tested-pulls)|(?:issues|pulls)/([^/]+/[^/]+))/(\d{1,18})(?:/|$)`)
	issuePath   = regexp.MustCompile(`^(?:/api/v3)?(?:/repos)?/([^/]+/[^/]+|.+?)(?:/-)?/(?:issues|pulls?|merge_requests|pull-requests)/(\d{1,9})(?:\.diff|\.patch)?(?:/|$)`)
	actionsTry  = regexp.MustCompile(`/actions/runs/\d+/attempts/(\d{1,4})`)
	// checkRun is the older address of an Actions job, and that in GitHub's API.
	checkRun = regexp.MustCompile(`^(?:/repos)?/[^/]+/[^/]+/(?:runs|actions/jobs)/(\d+)`)
)

// AddressIn reads a text that is one address, with or without its scheme, and with what a chat puts around it.
func AddressIn(text string) (a Address, ok bool) {
	if text = strings.TrimRight(strings.TrimLeft(text, "<(\"'`"), ">)\"'`.,;"); len(text) > maxAddress || !addressForm.MatchString(text) {
		return a, false
	}
	if before, _, _ := strings.Cut(text, "/"); !strings.HasSuffix(before, ":") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil {
		return a, false
	}
	_, bare, _ := strings.Cut(text, "://")
	bare, a.Fragment, _ = strings.Cut(bare, "#")
	bare, query, _ := strings.Cut(bare, "?")
	for bare = strings.TrimRight(bare, "/"); strings.Contains(bare, "/"); bare = bare[:strings.LastIndexByte(bare, '/')] {
		a.Above = append(a.Above, bare)
	}
	a.Parameters = strings.Split(query, "&")
	for segment := range strings.SplitSeq(u.Path, "/") {
		if segment != "" {
			a.Segments = append(a.Segments, segment)
		}
	}
	if page := ownPage.FindStringSubmatch(u.Path); page != nil {
		id, _ := strconv.ParseInt(page[4], 10, 64) // Eighteen digits always fit.
		if a.Page = (Page{page[1], page[2], id}); page[3] != "" || strings.HasSuffix(page[2], "pulls") {
			a.Issue = Reference{page[3] + u.Query().Get("repo"), int(min(id, 999_999_999))}
		}
		return a, true
	}
	a.readBuild(text, u)
	if issue := issuePath.FindStringSubmatch(u.Path); issue != nil && a.Build.ID == "" {
		a.Issue.Repo = issue[1]
		a.Issue.Number, _ = strconv.Atoi(issue[2])
	}
	return a, true
}

func (a *Address) readBuild(text string, u *url.URL) {
	linked := triage.ReadLink(strings.Replace(text, "/repos/", "/", 1))
	if len(linked.Builds) > 0 {
		a.Build = linked.Builds[0]
	} else if job := checkRun.FindStringSubmatch(u.Path); job != nil {
		a.Build.ActionsJob = job[1]
	} else if job := u.Query().Get("check_run_id"); job != "" {
		a.Build.ActionsJob = job
	}
	if try := actionsTry.FindStringSubmatch(u.Path); try != nil {
		a.Try, _ = strconv.Atoi(try[1])
	}
	if len(linked.Jobs) > 0 {
		a.Jobs = slices.Compact([]string{linked.Jobs[0], triage.ResolveJobs(linked.Jobs, nil)[0]})
	}
	// Jenkins writes the job shop/unit as /job/shop/job/unit.
	var folders []string
	for at := 0; at+1 < len(a.Segments) && a.Build == (triage.Build{}); at++ {
		if a.Segments[at] == "job" {
			at++
			folders = append(folders, a.Segments[at])
		}
	}
	for ; len(folders) > 0 && len(a.Jobs) < 4; folders = folders[:len(folders)-1] {
		a.Jobs = append(a.Jobs, strings.Join(folders, "/"))
	}
}

// Builds are the ids that a build may have in it: each segment with a digit, also after the one before, as a multibranch pipeline's main/12.
func (a Address) Builds() (ids []string) {
	for at, segment := range a.Segments {
		if at > 0 && strings.ContainsAny(segment, "0123456789") {
			ids = append(ids, segment, strings.ReplaceAll(a.Segments[at-1], "%2F", "/")+"/"+segment)
		}
	}
	return ids
}

// NamesJob reports whether each part of a job's name is in the address, as it is in all of Jenkins' views of a build.
func (a Address) NamesJob(job string) bool {
	var parts []string
	for _, segment := range a.Segments {
		parts = append(parts, strings.Split(segment, "/")...)
	}
	return !slices.ContainsFunc(strings.Split(job, "/"), func(part string) bool { return !slices.Contains(parts, part) })
}

// IsOfOtherJob reports whether a run's own address shows that it is of another job, as the branches of one pipeline are.
func (a Address) IsOfOtherJob(runURL string) bool {
	own, _ := AddressIn(runURL)
	return len(own.Jobs) > 0 && (!a.NamesJob(own.Jobs[0]) || len(a.Jobs) > 0 && !own.NamesJob(a.Jobs[0]))
}

// NamesBuild reports whether it is the address of one build, rather than of a job.
func (a Address) NamesBuild() bool {
	return a.Build != triage.Build{} || len(a.Jobs) > 0 && slices.ContainsFunc(a.Segments, func(segment string) bool { return strings.Trim(segment, "0123456789") == "" })
}
