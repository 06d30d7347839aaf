package store_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/store/statedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/verdict"
)

// otherServer is the same project through a Store of its own.
func (r results) otherServer() results {
	r.st = storetest.Must(schema.Open(r.t.Context(), r.st.Config().ConnString()))
	r.t.Cleanup(r.st.Close)
	return r
}

func uploadOf(job string, n int, shard string, attempts ...string) upload.Upload {
	report := reportOf("junit.xml", attempts...)
	copy(report.Hash[:], fmt.Sprint(n, shard))
	return upload.Upload{Shard: shard, Reports: []ci.Report{report}, Run: ci.Run{Job: job, Build: fmt.Sprint(n), Kind: ci.Periodic, Repo: "acme/shop",
		RepoURL: "https://git.example/acme/shop", Branch: "main", Commit: fmt.Sprint("c", n), Started: firstStart.Add(time.Duration(n) * time.Hour)}}
}

// These are so unlike that each is a cluster of its own, in whichever order they come.
var unlikeCauses = []string{"the follower lagged behind the leader", "checksum of the snapshot differs", "quota for persistent volumes exceeded",
	"certificate signed by unknown authority", "basket total ignores the voucher", "lease renewal was refused by the broker",
	"template has no field named colour", "index rebuild left orphaned segments"}

// sendersOf gives each job two shards. Each build brings tests that are new to all jobs, and in one job after the other a pull request.
func sendersOf(seed uint64) (senders [][]upload.Upload) {
	const jobs, builds = 4, 8
	random := rand.New(rand.NewPCG(seed, 0))
	for job := range jobs {
		for _, shard := range []string{"Left", "Right"} {
			var own []upload.Upload
			for n := range builds {
				attempts := []string{fmt.Sprintf("TestOnly%s%c", shard, 'A'+job)}
				for _, i := range random.Perm(2 + n) {
					attempt := fmt.Sprintf("Test%s%c", shard, 'A'+i)
					if random.IntN(4) == 0 {
						attempt += ": " + unlikeCauses[random.IntN(1+n)]
					}
					attempts = append(attempts, attempt)
				}
				sent := uploadOf(fmt.Sprintf("job-%c", 'a'+job), n, shard, attempts...)
				if n == 2+job {
					sent.Run.Kind, sent.Run.Pulls = ci.Presubmit, []ci.Pull{{Number: n, Head: "head"}}
				}
				own = append(own, sent)
			}
			senders = append(senders, own)
		}
	}
	return senders
}

func (r results) send(uploads []upload.Upload) error {
	writer := rundb.NewWriter(r.st, r.project.ID)
	for _, sent := range uploads {
		id, _, err := writer.SaveUpload(r.t.Context(), sent, time.Now())
		if err == nil {
			err = storetest.Runner(r.st).AwaitVerdict(r.t.Context(), r.project, id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// curate merges two of the shared causes, and deletes runs that have shared tests and signatures.
func (r results) curate() error {
	ctx := r.t.Context()
	if err := r.send([]upload.Upload{uploadOf("curated", 0, "", "TestLeftA: "+unlikeCauses[0], "TestLeftB: "+unlikeCauses[1])}); err != nil {
		return err
	}
	ids, err := store.Column[int64](ctx, r.st, `SELECT cluster_id FROM signatures WHERE example = ANY($1) ORDER BY example`, unlikeCauses[:2])
	if err == nil {
		err = clusterdb.MergeClusters(ctx, r.st, r.project.ID, ids[0], ids[1:], curation.AnyChange)
	}
	for n := 2; n < 6 && err == nil; n++ {
		if err = r.send([]upload.Upload{uploadOf("doomed", n, "", fmt.Sprintf("TestLeft%c: %s", 'C'+n, unlikeCauses[n]))}); err == nil {
			_, err = rundb.DeleteJob(ctx, r.st, r.project.ID, "doomed")
		}
	}
	return err
}

// record is all that is stored, without ids.
func (r results) record() []string {
	return storetest.Must(store.Column[string](r.t.Context(), r.st, `
		SELECT concat_ws(' ', 'test', suite, name, (SELECT count(*) FROM test_names WHERE test_id = t.id)) FROM tests t
		UNION ALL SELECT concat_ws(' ', 'run', ci_job, build, result, passed, failed, outage, presubmit) FROM runs JOIN histories h ON h.id = history_id
		UNION ALL SELECT concat_ws(' ', 'failure', ci_job, build, name, finding, (SELECT string_agg(example, ', ' ORDER BY example) FROM signatures WHERE cluster_id = f.cluster_id))
			FROM failed_attempts f JOIN runs r ON r.id = run_id JOIN tests t ON t.id = test_id
		UNION ALL SELECT concat_ws(' ', 'state', j.name, presubmit, t.name, state, since, until)
			FROM states JOIN histories h ON h.id = history_id JOIN jobs j ON j.id = job_id JOIN tests t ON t.id = test_id
		UNION ALL SELECT concat_ws(' ', 'waiting', (SELECT count(*) FROM pending_revisions), (SELECT count(*) FROM stale_titles))
		ORDER BY 1`))
}

func TestUploadsAtOnceEndAsIfMadeOneByOne(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			senders, alone, first := sendersOf(seed), newResults(t), newResults(t)
			alone.must(alone.send(slices.Concat(senders...)))
			alone.must(alone.curate())

			servers := []results{first, first.otherServer()}
			var writing errgroup.Group
			for i, uploads := range senders {
				writing.Go(func() error { return servers[i%2].send(uploads) })
			}
			writing.Go(servers[1].curate)
			// Its caches follow the revisions while they are being made.
			var reading sync.WaitGroup
			var done atomic.Bool
			reading.Go(func() {
				for ; !done.Load(); time.Sleep(5 * time.Millisecond) {
					first.tests(firstStart.Add(24*time.Hour), query.TestFilter{})
					first.totals()
				}
			})
			err := writing.Wait()
			done.Store(true)
			reading.Wait()
			first.must(err)

			first.deliver()
			alone.deliver()
			wantEqual(t, first.record(), alone.record())
			wantEqual(t, first.totals(), alone.totals())
			wantEqual(t, first.tests(firstStart.Add(24*time.Hour), query.TestFilter{}), alone.tests(firstStart.Add(24*time.Hour), query.TestFilter{}))
		})
	}
}

// amidChangeOf calls meanwhile within a transaction that has locked a job and changed its runs.
func (r results) amidChangeOf(job string, meanwhile func(tx pgx.Tx)) {
	r.must(r.st.ChangeJobs(r.t.Context(), r.project.ID, func(tx pgx.Tx) error {
		var statements pgx.Batch
		store.LockJobs(&statements, r.project.ID, job)
		store.AnnounceAttempts(&statements, r.project.ID)
		statements.Queue(`UPDATE runs SET passed = passed + 1 WHERE ci_job = $1`, job)
		r.must(tx.SendBatch(r.t.Context(), &statements).Close())
		meanwhile(tx)
		return nil
	}))
}

// startWaiting returns once some work waits for a lock, and fails the test if it ends instead.
func (r results) startWaiting(work func() error) (ended <-chan error) {
	r.t.Helper()
	end := make(chan error, 1)
	go func() { end <- work() }()
	for !storetest.Must(store.Value[bool](r.t.Context(), r.st, `SELECT EXISTS (SELECT `+lockHolders+` AND NOT granted)`)) {
		select {
		case err := <-end:
			r.t.Fatalf("it did not wait, and ended with %v", err)
		case <-time.After(time.Millisecond):
		}
	}
	return end
}

func twoJobs(t *testing.T) (r, other results) {
	r = newResults(t)
	r.must(r.send([]upload.Upload{uploadOf("slow", 0, "", "TestA"), uploadOf("quick", 0, "", "TestA")}))
	return r, r.otherServer()
}

func (r results) saving(sent upload.Upload) func() error {
	return func() error {
		_, _, err := rundb.NewWriter(r.st, r.project.ID).SaveUpload(r.t.Context(), sent, time.Now())
		return err
	}
}

func (r results) changedJobs(since int64) (jobs []string, latest int64) {
	latest = storetest.Must(historydb.LatestRevision(r.t.Context(), r.st, historydb.HistoryRevisions, r.project.ID))
	r.must(historydb.EachHistoryChange(r.t.Context(), r.st, historydb.Reach{ProjectID: r.project.ID}, since, nil, func(c historydb.HistoryChange) { jobs = append(jobs, c.Name) }))
	return jobs, latest
}

func TestAReaderMissesNoChangeThatBeganFirstAndEndedLast(t *testing.T) {
	r, other := twoJobs(t)
	jobs, seen := r.changedJobs(historydb.AllRevisions)
	wantEqual(t, jobs, []string{"slow", "quick"})
	r.amidChangeOf("slow", func(pgx.Tx) {
		r.must(other.saving(uploadOf("quick", 1, "", "TestA", "TestNew: "+unlikeCauses[0]))())
		jobs, seen = r.changedJobs(seen)
		wantEqual(t, jobs, []string{"quick"})
	})
	jobs, _ = r.changedJobs(seen)
	wantEqual(t, jobs, []string{"slow"})
}

func TestWhatWaitsForAChangeToAJob(t *testing.T) {
	r, other := twoJobs(t)
	pull := uploadOf("quick", 1, "", "TestA")
	pull.Run.Kind, pull.Run.Pulls = ci.Presubmit, []ci.Pull{{Number: 1}}
	for name, c := range map[string]struct {
		first string
		work  func() error
	}{
		"an upload to that job":         {`SELECT`, other.saving(uploadOf("slow", 1, "", "TestA"))},
		"an upload that sorts a job":    {`SELECT`, other.saving(pull)},
		"a commit, once it has begun":   {`SET CONSTRAINTS ALL IMMEDIATE`, other.saving(uploadOf("quick", 2, "", "TestA"))},
		"its judging":                   {`SELECT`, func() error { return statedb.JudgeHistory(t.Context(), other.st, r.project.ID, 1, verdict.Judge) }},
		"a change to the whole project": {`SELECT`, func() error { return rundb.SetMainlinePatterns(t.Context(), other.st, r.project.ID, nil) }},
	} {
		t.Log(name)
		var ended <-chan error
		r.amidChangeOf("slow", func(tx pgx.Tx) {
			storetest.Must(tx.Exec(t.Context(), c.first))
			ended = r.startWaiting(c.work)
		})
		r.must(<-ended)
	}
	wantEqual(t, storetest.Must(store.Value[int](t.Context(), r.st, `SELECT count(*) FROM runs`)), 5)
}

func TestARankingIsFrozenOnlyOnceNoEarlierFailureCanArrive(t *testing.T) {
	r, other := twoJobs(t)
	freeze := func() error {
		_, _, err := historydb.Freeze(t.Context(), other.st, historydb.Scope{ProjectID: r.project.ID}, 0)
		return err
	}
	var ended <-chan error
	r.amidChangeOf("slow", func(pgx.Tx) {
		r.must(freeze())
		r.must(other.saving(uploadOf("quick", 1, "", "TestA: "+unlikeCauses[0]))())
		ended = r.startWaiting(freeze)
		// It holds up no writer meanwhile.
		r.must(other.saving(uploadOf("quick", 2, "", "TestA: "+unlikeCauses[0]))())
	})
	r.must(<-ended)
}

// countingConn counts how often it is written to. A short request is one write, and its answer is waited for.
type countingConn struct {
	net.Conn
	writes *atomic.Int32
}

func (c countingConn) Write(data []byte) (int, error) {
	c.writes.Add(1)
	return c.Conn.Write(data)
}

func TestAnUploadTakesFewRoundTrips(t *testing.T) {
	r, writes := newResults(t), new(atomic.Int32)
	config := r.st.Config()
	config.MaxConns, config.ShouldPing = 1, func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	config.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return countingConn{conn, writes}, err
	}
	r.st.Close()
	r.st.Pool = storetest.Must(pgxpool.NewWithConfig(t.Context(), config))
	t.Cleanup(r.st.Close)
	writer, n := rundb.NewWriter(r.st, r.project.ID), 0
	// The first uploads of a kind also store the job, and prepare statements.
	trips := func(cause func() string) int32 {
		for range 3 {
			n++
			writes.Store(0)
			_, _, err := writer.SaveUpload(t.Context(), uploadOf("unit", n, "", "TestA", "TestB: "+cause(), "-TestC"), time.Now())
			r.must(err)
		}
		return writes.Load()
	}
	wantEqual(t, trips(func() string { return unlikeCauses[0] }), 7)
	wantEqual(t, trips(func() string { return unlikeCauses[n] }), 8)
}
