package rundb

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/identity"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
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
	// mainlines have no Version until they are needed.
	mainlines   mainline.Set
	boards      map[string]seenBoards
	tabsChanged bool
}

type historyKey struct {
	ciJob string
	mainline.Origin
}

type history struct {
	ID, JobID int32
	JobName   string
}

// At four bytes each, these are the directories of a thousand large jobs.
const maxCachedListings = 5_000_000

func newHistoryIDs(projectID int32) historyIDs {
	return historyIDs{projectID: projectID, byKey: map[historyKey]history{}, directories: map[int32][]int32{}, boards: map[string]seenBoards{}}
}

// of places a run of a CI's job. Added means that its history is new, and that the job has others.
func (c *historyIDs) of(ctx context.Context, db store.Querier, ciJob string, origin mainline.Origin) (h history, added bool, err error) {
	key := historyKey{ciJob, origin}
	if h, known := c.byKey[key]; known {
		return h, false, nil
	}
	job, err := c.job(ctx, db, ciJob)
	if err != nil {
		return h, false, err
	}
	stored, err := store.All[storedPlace](ctx, db, `SELECT id, branch, presubmit FROM histories WHERE job_id = $1`, job.ID)
	if err != nil {
		return h, false, err
	}
	others := lists.Map(stored, func(p storedPlace) mainline.Place { return p.Place })
	place := c.mainlines.Join(origin, others)
	h = history{JobID: job.ID, JobName: job.Name}
	if at := slices.Index(others, place); at >= 0 {
		h.ID = stored[at].ID
	} else {
		added = len(others) > 0
		h.ID, err = c.at(ctx, db, job.ID, place)
	}
	c.byKey[key] = h
	return h, added, err
}

type storedPlace struct {
	ID int32
	mainline.Place
}

// named finds or stores a history by its job's stable name.
func (c *historyIDs) named(ctx context.Context, db store.Querier, name historyName) (int32, error) {
	job, err := c.jobNamed(ctx, db, name.Job, name.Job)
	if err != nil {
		return 0, err
	}
	return c.at(ctx, db, job.ID, name.Place)
}

func (c *historyIDs) at(ctx context.Context, db store.Querier, jobID int32, place mainline.Place) (int32, error) {
	return store.Value[int32](ctx, db, `
		WITH found AS (SELECT id FROM histories WHERE (job_id, presubmit, branch) = ($2, $3, $4)),
		     added AS (INSERT INTO histories (project_id, job_id, presubmit, branch) SELECT $1, $2, $3, $4 WHERE NOT EXISTS (SELECT FROM found) RETURNING id)
		SELECT id FROM found UNION ALL SELECT id FROM added`, c.projectID, jobID, place.Presubmit, place.Branch)
}

// applyRules gives a run's stable job, and the branch that it really tests.
func (c *historyIDs) applyRules(ctx context.Context, db store.Querier, ciJob, ciBranch string) (job, branch string, err error) {
	if c.rules == nil {
		rules, err := JobRulesOf(ctx, db, c.projectID)
		if err != nil {
			return "", "", err
		}
		c.rules = &rules
	}
	job, branch = c.rules.Apply(ciJob, ciBranch)
	return job, branch, nil
}

type namedJob struct {
	ID   int32
	Name string
}

// job finds or stores the job to which the rules give a CI's job, and makes the CI's name one of its own.
func (c *historyIDs) job(ctx context.Context, db store.Querier, ciJob string) (namedJob, error) {
	name, _, err := c.applyRules(ctx, db, ciJob, "")
	if err != nil {
		return namedJob{}, err
	}
	return c.jobNamed(ctx, db, name, ciJob)
}

func (c *historyIDs) jobNamed(ctx context.Context, db store.Querier, name, ciJob string) (namedJob, error) {
	job := namedJob{Name: name}
	err := db.QueryRow(ctx, `
		SELECT id FROM jobs j WHERE project_id = $1 AND name = $2
		AND ARRAY(SELECT name FROM job_names WHERE project_id = $1 AND name IN ($2, $3) AND job_id = j.id AND NOT tab) @> ARRAY[$2, $3]`,
		c.projectID, name, ciJob).Scan(&job.ID)
	if !errors.Is(err, pgx.ErrNoRows) {
		return job, err
	}
	var statements pgx.Batch
	var named bool
	store.LockDictionary(&statements, c.projectID)
	statements.Queue(`
		WITH found AS (SELECT id FROM jobs WHERE project_id = $1 AND name = $2),
		     added AS (INSERT INTO jobs (project_id, name) SELECT $1, $2 WHERE NOT EXISTS (SELECT FROM found) RETURNING id),
		     job AS (SELECT id FROM found UNION ALL SELECT id FROM added),
		     named AS (
				INSERT INTO job_names AS n (project_id, name, job_id)
				SELECT $1, name, id FROM job, (
					SELECT $2::text UNION SELECT $3::text WHERE NOT EXISTS (SELECT FROM jobs WHERE project_id = $1 AND name = $3)) names (name)
				ON CONFLICT (project_id, name) DO UPDATE SET job_id = excluded.job_id, tab = false WHERE n.tab OR n.job_id <> excluded.job_id
				RETURNING 1)
		SELECT id, EXISTS (SELECT FROM named) FROM job`, c.projectID, job.Name, ciJob).
		QueryRow(func(row pgx.Row) error { return row.Scan(&job.ID, &named) })
	err = db.SendBatch(ctx, &statements).Close()
	c.tabsChanged = c.tabsChanged || named
	return job, err
}

// list adds sorted tests to a history's directory. It writes only when one is new there.
func (c *historyIDs) list(ctx context.Context, db store.Querier, historyID int32, tests []int32) error {
	listed, loaded := c.directories[historyID]
	if !loaded {
		err := db.QueryRow(ctx, `SELECT ARRAY(SELECT test_id FROM history_tests WHERE history_id = $1 ORDER BY test_id)`, historyID).Scan(&listed)
		if err != nil {
			return err
		}
		if c.listings >= maxCachedListings {
			c.directories, c.listings = map[int32][]int32{}, 0
		}
	}
	if missing := lists.Without(tests, listed); len(missing) > 0 {
		_, err := db.Exec(ctx, `INSERT INTO history_tests SELECT $1, unnest($2::int[]) ON CONFLICT DO NOTHING`, historyID, missing)
		if err != nil {
			return err
		}
		listed = lists.SortedSet(append(listed, missing...))
	}
	c.directories[historyID], c.listings = listed, c.listings+len(listed)-len(c.directories[historyID])
	return nil
}
