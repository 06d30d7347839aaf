package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// BlobPath begins the paths to which downloads redirect. They spend no quota.
	BlobPath = "/blobs/"
	// A filtered list of runs ends here.
	maxListedRuns = 1000
)

type blob struct {
	content []byte
	expires time.Time
}

func inActions(handler func(call)) func(call) {
	return func(c call) {
		if c.token.NoActions {
			refuse(c.w, http.StatusForbidden, "Resource not accessible by personal access token")
			return
		}
		handler(c)
	}
}

func (c call) number(name string) int64 {
	n, _ := strconv.ParseInt(c.r.PathValue(name), 10, 64)
	return n
}

func (s *Server) listWorkflows(c call) {
	var names []string
	for _, run := range c.repo.runs {
		names = withLabels(names, []string{run.Workflow})
	}
	sendCountedPage(s, c, "workflows", names, len(names), func(name string) object {
		return object{"id": idOf(name), "name": name, "path": workflowPath(name)}
	})
}

func (s *Server) listRuns(c call) {
	query := c.r.URL.Query()
	first, last, _ := strings.Cut(query.Get("created"), "..")
	from, badFrom := time.Parse(time.RFC3339, first)
	to, badTo := time.Parse(time.RFC3339, last)
	if query.Has("created") && cmp.Or(badFrom, badTo) != nil {
		refuseField(c.w, "created", "invalid")
		return
	}
	runs := slices.DeleteFunc(slices.Clone(c.repo.runs), func(run *WorkflowRun) bool {
		conclusion, _ := run.outcome()
		return query.Has("created") && (run.Created.Before(from) || run.Created.After(to)) || query.Has("status") && query.Get("status") != conclusion
	})
	slices.SortFunc(runs, func(a, b *WorkflowRun) int { return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(b.ID, a.ID)) })
	total := len(runs)
	if query.Has("created") || query.Has("status") {
		runs = runs[:min(total, maxListedRuns)]
	}
	sendCountedPage(s, c, "workflow_runs", runs, total, c.repo.runJSON)
}

func (s *Server) listJobs(c call) {
	run, attempt := c.repo.run(c.number("run")), int(c.number("attempt"))
	if run == nil || attempt < 1 || attempt > len(run.attempts) {
		refuse(c.w, http.StatusNotFound, "Not Found")
		return
	}
	jobs := run.attempts[attempt-1]
	sendCountedPage(s, c, "jobs", jobs, len(jobs), func(job Job) object { return c.repo.jobJSON(run, attempt, job) })
}

func (s *Server) listArtifacts(c call) {
	run := c.repo.run(c.number("run"))
	if run == nil {
		refuse(c.w, http.StatusNotFound, "Not Found")
		return
	}
	sendCountedPage(s, c, "artifacts", run.artifacts, len(run.artifacts), func(a Artifact) object {
		return linked(object{"id": a.id, "name": a.Name, "size_in_bytes": cmp.Or(a.Size, int64(len(a.Content))), "expired": a.Expired,
			"created_at": a.created, "updated_at": a.created, "expires_at": nil}, c.repo.address("/actions/artifacts/", a.id), "archive_download")
	})
}

func (s *Server) getFile(c call) {
	for _, run := range c.repo.runs {
		if content, found := run.Files[c.r.PathValue("path")]; found && run.Commit == c.r.URL.Query().Get("ref") {
			send(c.w, http.StatusOK, object{"type": "file", "encoding": "base64", "content": []byte(content)})
			return
		}
	}
	refuse(c.w, http.StatusNotFound, "Not Found")
}

func (s *Server) listAnnotations(c call) {
	if c.token.FineGrained {
		refuse(c.w, http.StatusForbidden, "Resource not accessible by personal access token")
		return
	}
	for _, run := range c.repo.runs {
		for _, job := range slices.Concat(run.attempts...) {
			if job.id == c.number("job") {
				sendNumberedPage(s, c, job.Annotations, func(message string) object {
					fields := object{"path": ".github", "start_line": 1, "end_line": 1, "annotation_level": "failure", "message": message, "blob_href": WebURL}
					return with(fields, nil, "start_column end_column title raw_details")
				})
				return
			}
		}
	}
	refuse(c.w, http.StatusNotFound, "Not Found")
}

func (s *Server) redirectToLog(c call) {
	for _, run := range c.repo.runs {
		for _, job := range slices.Concat(run.attempts...) {
			if job.id == c.number("job") && job.Log != "" {
				s.redirectToBlob(c, "log", []byte(job.Log))
				return
			}
		}
	}
	refuse(c.w, http.StatusNotFound, "Not Found")
}

func (s *Server) redirectToArtifact(c call) {
	for _, run := range c.repo.runs {
		for _, artifact := range run.artifacts {
			switch {
			case artifact.id != c.number("artifact"):
				continue
			case c.token.NoArtifacts:
				refuse(c.w, http.StatusForbidden, "You must have the actions scope to download artifacts.")
			case artifact.Expired:
				refuse(c.w, http.StatusGone, "Artifact has expired")
			default:
				s.redirectToBlob(c, artifact.Name+".zip", artifact.Content)
			}
			return
		}
	}
	refuse(c.w, http.StatusNotFound, "Not Found")
}

// redirectToBlob stays on the API's own host, where a client is likeliest to send its token along.
func (s *Server) redirectToBlob(c call, name string, content []byte) {
	if c.token.Login == "" {
		refuse(c.w, http.StatusForbidden, "Must have admin rights to Repository.")
		return
	}
	path := fmt.Sprint(BlobPath, s.newID(), "/", name)
	s.blobs[path] = blob{content, s.now().Add(time.Minute)}
	c.w.Header().Set("Location", s.URL+path+"?sig=secret")
	c.w.WriteHeader(http.StatusFound)
}

func (s *Server) serveBlob(w http.ResponseWriter, r *http.Request) {
	switch found := s.blobs[r.URL.Path]; {
	case r.Header.Get("Authorization") != "":
		refuse(w, http.StatusBadRequest, "Authentication information is not given in the correct format")
	case s.now().After(found.expires):
		refuse(w, http.StatusForbidden, "The signature has expired")
	default:
		w.WriteHeader(http.StatusOK)
		_, _ = w.Write(found.content) // It goes to memory.
	}
}
