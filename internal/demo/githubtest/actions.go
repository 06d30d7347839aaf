package githubtest

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// WorkflowRun is a run of a workflow. Zero fields take what a push to main would give.
type WorkflowRun struct {
	ID int64
	// RunName replaces Workflow in the run's description, as a workflow's run-name does.
	Workflow, RunName     string
	Event, Branch, Commit string
	// Fork is the OWNER/REPO that a pull request came from, if that is another.
	Fork    string
	Created time.Time
	// Files are what its commit has, by path.
	Files map[string]string
	// Jobs are those of the first attempt.
	Jobs []Job

	attempts  [][]Job
	artifacts []Artifact
}

// Job is a job of a workflow run. It takes ten minutes unless it says otherwise.
type Job struct {
	Name string
	// Conclusion is success if empty, or Running.
	Conclusion string
	// FailingStep names the step that fails in a failed job.
	FailingStep string
	// Log is missing if it is empty, as when it has expired.
	Log, Runner string
	// NoRunner means that none took it. CheckRun means that it is no job, but what a test reporter added to the run.
	NoRunner, CheckRun bool
	// Annotations are the messages on its check run.
	Annotations []string
	// Delay is from the start of the attempt.
	Delay, Takes time.Duration
	// Artifacts are uploaded in the job's last seconds.
	Artifacts []Artifact

	id      int64
	started time.Time
}

// Running is the Conclusion of a job that has none yet.
const Running = "in_progress"

// Artifact is an archive that a job uploads.
type Artifact struct {
	Name    string
	Content []byte
	// Size, if not zero, is listed in place of the true one.
	Size    int64
	Expired bool

	id      int64
	created time.Time
}

// Zip packs files, given by name.
func Zip(files map[string]string) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, _ := archive.Create(name) // Writing to memory does not fail.
		_, _ = file.Write([]byte(files[name]))
	}
	archive.Close()
	return packed.Bytes()
}

// CheckoutLog is what actions/checkout prints to a job's log. The target is as it gives it to git:
// "-B main refs/remotes/origin/main", "refs/tags/v1", "refs/remotes/pull/7/merge" or a commit.
func CheckoutLog(at time.Time, repo, dir, target, commit string) (log string) {
	for _, line := range []string{"##[group]Run actions/checkout@v4", "Syncing repository: " + repo, "Working directory is '" + dir + "'",
		"[command]/usr/bin/git checkout --progress --force " + target, "[command]/usr/bin/git log -1 --format=%H", commit} {
		log += fmt.Sprintln(at.UTC().Format("2006-01-02T15:04:05.0000000Z"), line)
	}
	return log
}

// AddRun stores a workflow run, and returns its id.
func (s *Server) AddRun(repoName string, run WorkflowRun) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	run.ID, run.Workflow = cmp.Or(run.ID, s.newID()), cmp.Or(run.Workflow, "CI")
	run.Event, run.Branch, run.Commit = cmp.Or(run.Event, "push"), cmp.Or(run.Branch, "main"), cmp.Or(run.Commit, commitOf(run.ID))
	run.Created = cmp.Or(run.Created, s.now().Add(-time.Hour)).UTC().Truncate(time.Second)
	s.attempt(&run, run.Created, nil, run.Jobs)
	r := s.mustRepo(repoName)
	r.runs = append(r.runs, &run)
	return run.ID
}

// Rerun adds an attempt that executes the given jobs again and repeats the others in its list. If there
// are no others, the earlier artifacts vanish.
func (s *Server) Rerun(repoName string, id int64, at time.Time, jobs ...Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	run := s.mustRepo(repoName).run(id)
	repeated := slices.DeleteFunc(slices.Clone(run.attempts[len(run.attempts)-1]), func(old Job) bool {
		return slices.ContainsFunc(jobs, func(job Job) bool { return job.Name == old.Name })
	})
	if len(repeated) == 0 {
		run.artifacts = nil
	}
	s.attempt(run, at.UTC().Truncate(time.Second), repeated, jobs)
}

// FinishJobs replaces the jobs of a run's only attempt, as when those that were Running have ended.
func (s *Server) FinishJobs(repoName string, id int64, jobs ...Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	run := s.mustRepo(repoName).run(id)
	run.attempts, run.artifacts = nil, nil
	s.attempt(run, run.Created, nil, jobs)
}

func (s *Server) attempt(run *WorkflowRun, at time.Time, listed, executed []Job) {
	for i := range listed {
		listed[i].id = s.newID() // A repeated job has a new id and its old times.
	}
	for _, job := range executed {
		job.id, job.started = s.newID(), at.Add(job.Delay)
		job.Conclusion, job.Takes = cmp.Or(job.Conclusion, "success"), cmp.Or(job.Takes, 10*time.Minute)
		for _, artifact := range job.Artifacts {
			artifact.id, artifact.created = s.newID(), job.started.Add(job.Takes-uploadTakes/2)
			run.artifacts = append(run.artifacts, artifact)
		}
		listed = append(listed, job)
	}
	run.attempts = append(run.attempts, listed)
}

// uploadTakes is the length of each job's last step.
const uploadTakes = 4 * time.Second

func (r *repo) run(id int64) *WorkflowRun {
	if i := slices.IndexFunc(r.runs, func(run *WorkflowRun) bool { return run.ID == id }); i >= 0 {
		return r.runs[i]
	}
	return nil
}

// outcome is the conclusion of the latest attempt, and when that began.
func (run *WorkflowRun) outcome() (conclusion string, started time.Time) {
	worst, order := 0, []string{"skipped", "success", "cancelled", "timed_out", "failure", Running}
	started = run.Created
	for _, job := range run.attempts[len(run.attempts)-1] {
		worst = max(worst, slices.Index(order, job.Conclusion))
		if began := job.started.Add(-job.Delay); began.After(started) {
			started = began
		}
	}
	return order[worst], started
}
