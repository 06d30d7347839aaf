package store

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/identity"
)

// historyIDs finds or stores the job and history of a run, and keeps their directories of tests.
type historyIDs struct {
	projectID   int32
	byKey       map[historyKey]history
	directories map[int32][]int32
	listings    int
	// version is the project's identity_version, and rules are nil until they are needed.
	version int
	rules   *identity.Jobs
	// vacated are histories that no run may join.
	vacated     []int32
	boards      map[string]seenBoards
	tabsChanged bool
}

type historyKey struct {
	ciJob, branch string
	presubmit     bool
}

type history struct {
	ID      int32
	JobName string
}

// At four bytes each, these are the directories of a thousand large jobs.
const mostRememberedListings = 5_000_000

func newHistoryIDs(projectID int32) historyIDs {
	return historyIDs{projectID: projectID, byKey: map[historyKey]history{}, directories: map[int32][]int32{}, boards: map[string]seenBoards{}}
}

// of places a run. Builds that die early often name no branch, and alone they would make a history
// in which everything fails. So such a run joins its job's first history, and a history without a
// branch takes the first that appears.
func (c *historyIDs) of(ctx context.Context, db querier, run ci.Run) (history, error) {
	if err := c.noteBoards(ctx, db, run); err != nil {
		return history{}, err
	}
	key := historyKey{run.Job, run.Branch, run.Kind.TestsUnmergedCode()}
	if h, known := c.byKey[key]; known {
		return h, nil
	}
	job, err := c.job(ctx, db, run.Job)
	if err != nil {
		return history{}, err
	}
	h := history{JobName: job.Name}
	_, branch := c.rules.Apply(run.Job, run.Branch)
	err = db.QueryRow(ctx, `
		WITH found AS (
			UPDATE histories SET branch = coalesce(nullif($4, ''), branch)
			WHERE id = (SELECT min(id) FROM histories WHERE job_id = $2 AND presubmit = $3 AND ($4 = '' OR branch IN ($4, ''))
			            AND id <> ALL(coalesce($5::int[], '{}')))
			RETURNING id
		), added AS (
			INSERT INTO histories (project_id, job_id, presubmit, branch)
			SELECT $1, $2, $3, $4 WHERE NOT EXISTS (SELECT FROM found) RETURNING id
		)
		SELECT id FROM found UNION ALL SELECT id FROM added`, c.projectID, job.ID, key.presubmit, branch, c.vacated).Scan(&h.ID)
	c.byKey[key] = h
	return h, err
}

type namedJob struct {
	ID   int32
	Name string
}

// job finds or stores the job to which the rules give a CI's job, and makes the CI's name one of its own.
func (c *historyIDs) job(ctx context.Context, db querier, ciJob string) (namedJob, error) {
	if c.rules == nil {
		rules, err := jobRulesOf(ctx, db, c.projectID)
		if err != nil {
			return namedJob{}, err
		}
		c.rules = &rules
	}
	var job namedJob
	var named bool
	job.Name, _ = c.rules.Apply(ciJob, "")
	err := db.QueryRow(ctx, `
		WITH found AS (SELECT id FROM jobs WHERE project_id = $1 AND name = $2),
		     added AS (INSERT INTO jobs (project_id, name) SELECT $1, $2 WHERE NOT EXISTS (SELECT FROM found) RETURNING id),
		     job AS (SELECT id FROM found UNION ALL SELECT id FROM added),
		     named AS (
				INSERT INTO job_names AS n (project_id, name, job_id)
				SELECT $1, name, id FROM job, (
					SELECT $2::text UNION SELECT $3::text WHERE NOT EXISTS (SELECT FROM jobs WHERE project_id = $1 AND name = $3)) names (name)
				ON CONFLICT (project_id, name) DO UPDATE SET job_id = excluded.job_id, tab = false WHERE n.tab OR n.job_id <> excluded.job_id
				RETURNING 1)
		SELECT id, EXISTS (SELECT FROM named) FROM job`, c.projectID, job.Name, ciJob).Scan(&job.ID, &named)
	c.tabsChanged = c.tabsChanged || named
	return job, err
}

// list adds sorted tests to a history's directory. It writes only when one is new there.
func (c *historyIDs) list(ctx context.Context, db querier, historyID int32, tests []int32) error {
	listed, loaded := c.directories[historyID]
	if !loaded {
		var err error
		listed, err = queryColumn[int32](ctx, db, `SELECT test_id FROM history_tests WHERE history_id = $1 ORDER BY test_id`, historyID)
		if err != nil {
			return err
		}
		if c.listings >= mostRememberedListings {
			c.directories, c.listings = map[int32][]int32{}, 0
		}
	}
	if missing := without(tests, listed); len(missing) > 0 {
		_, err := db.Exec(ctx, `INSERT INTO history_tests SELECT $1, unnest($2::int[]) ON CONFLICT DO NOTHING`, historyID, missing)
		if err != nil {
			return err
		}
		listed = sortedSet(append(listed, missing...))
	}
	c.directories[historyID], c.listings = listed, c.listings+len(listed)-len(c.directories[historyID])
	return nil
}

// without returns the members of one sorted set that another lacks.
func without(set, other []int32) []int32 {
	var rest []int32
	for _, id := range set {
		for len(other) > 0 && other[0] < id {
			other = other[1:]
		}
		if len(other) == 0 || other[0] != id {
			rest = append(rest, id)
		}
	}
	return rest
}

// judgeMarks holds the earliest change to each history.
type judgeMarks map[int32]time.Time

func (m *judgeMarks) mark(historyID int32, started time.Time) {
	if *m == nil {
		*m = judgeMarks{}
	}
	if from, marked := (*m)[historyID]; !marked || started.Before(from) {
		(*m)[historyID] = started
	}
}

func (m *judgeMarks) flush(ctx context.Context, db querier) error {
	for historyID, from := range *m {
		if _, err := db.Exec(ctx, `UPDATE histories SET judge_from = least(judge_from, $2) WHERE id = $1`, historyID, from); err != nil {
			return err
		}
	}
	clear(*m)
	return nil
}
