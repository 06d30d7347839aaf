package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/store/localpg"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

var faultSeeds = flag.Uint64("fault-seeds", 1, "how many schedules TestFaultsLoseNothing plays")

// unreliable has one of a bucket's answers in twenty go wrong, while on is true.
func unreliable(seed uint64, on *atomic.Bool) func(http.ResponseWriter, *http.Request, http.Handler) {
	var mutex sync.Mutex
	dice := rand.New(rand.NewPCG(seed, 1))
	return func(w http.ResponseWriter, r *http.Request, answer http.Handler) {
		mutex.Lock()
		throw := dice.IntN(60)
		mutex.Unlock()
		switch {
		case throw > 2 || !on.Load():
			answer.ServeHTTP(w, r)
			return
		case throw == 0:
			http.Error(w, "try again", http.StatusServiceUnavailable)
			return
		case throw == 1:
			time.Sleep(300 * time.Millisecond)
		default:
			whole := httptest.NewRecorder()
			answer.ServeHTTP(whole, r)
			w.Header().Set("Content-Length", strconv.Itoa(whole.Body.Len()))
			w.WriteHeader(whole.Code)
			_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
			_ = http.NewResponseController(w).Flush()
		}
		panic(http.ErrAbortHandler)
	}
}

// fillDisk has Postgres refuse to store results, with the error of a full disk.
const fillDisk = `
	CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END $$;
	CREATE OR REPLACE TRIGGER full_disk BEFORE INSERT ON reports EXECUTE FUNCTION refuse()`

// uploadOf is a build as a request, which holds all that its files in a bucket would say.
func uploadOf(build simulate.Build) (path string, report []byte) {
	return fmt.Sprintf("api/v1/projects/default/uploads?job=%s&build=%s&kind=periodic&result=%s&started=%s", build.Run.Job, build.Run.Build,
		build.Run.Result, build.Run.Started.UTC().Format(time.RFC3339)), simulate.JUnit(build.Attempts)
}

func TestFaultsLoseNothing(t *testing.T) {
	builds := troubled(time.Now().Add(-time.Hour).Truncate(time.Second), 4)
	quiet := undisturbed(t, builds)
	for seed := range *faultSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { playFaults(t, seed, builds, quiet) })
	}
}

// playFaults has builds arrive out of order, in a bucket and as uploads, with a fault after each wave.
func playFaults(t *testing.T, seed uint64, builds []simulate.Build, quiet []string) {
	dice, stormy := rand.New(rand.NewPCG(seed, 0)), new(atomic.Bool)
	stormy.Store(true)
	bucket, dir := sourcetest.NewBucket(t), t.TempDir()
	bucket.Disturb = unreliable(seed, stormy)
	postgres := storetest.Must(localpg.Start(t.Context(), dir))
	t.Cleanup(func() { postgres.Close() })
	persist := func(statements string) {
		eventually(t, "Postgres answers", func() bool {
			conn, err := pgx.Connect(t.Context(), postgres.URL())
			if err == nil {
				defer conn.Close(t.Context())
				_, err = conn.Exec(t.Context(), statements)
			}
			return err == nil
		})
	}
	m := machineWith(t, "FLAKELINE_DATA_DIR="+dir)
	m.github.AddRepo(repo)
	start := func() *server {
		persist(`SELECT`)
		return m.serve("--interval", "300ms", "--since", "all", "--no-actions", bucketURL, "github:"+repo)
	}
	s := start()
	var unacknowledged []simulate.Build
	send := func() {
		unacknowledged = slices.DeleteFunc(unacknowledged, func(build simulate.Build) bool {
			path, report := uploadOf(build)
			status, _ := s.ask(http.MethodPost, path, bytes.NewReader(report))
			return status == http.StatusOK
		})
	}
	kill := func() { s.kill() }
	faults := []func(){kill, kill, kill,
		func() {
			persist(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()`)
		},
		func() {
			pid, _, _ := strings.Cut(string(storetest.Must(os.ReadFile(filepath.Join(dir, "postgres/data/postmaster.pid")))), "\n")
			_ = syscall.Kill(storetest.Must(strconv.Atoi(pid)), syscall.SIGKILL)
			time.Sleep(100 * time.Millisecond)
			persist(`SELECT`)
		},
		func() {
			persist(fillDisk)
			time.Sleep(time.Second)
			persist(`DROP TRIGGER IF EXISTS full_disk ON reports`)
		},
		func() { m.github.Inject(githubtest.Fault{Times: 2, Status: http.StatusBadGateway}) },
		func() { m.github.Inject(githubtest.Fault{Times: 2, CutShort: true}) },
	}
	builds, want := slices.Clone(builds), slices.Clone(quiet)
	dice.Shuffle(len(builds), func(i, j int) { builds[i], builds[j] = builds[j], builds[i] })
	for wave, fault := range dice.Perm(len(faults)) {
		for _, build := range builds[wave*len(builds)/len(faults) : (wave+1)*len(builds)/len(faults)] {
			if build.Run.Job == "ci-1" {
				unacknowledged = append(unacknowledged, build)
			} else {
				upload(bucket, []simulate.Build{build})
			}
		}
		m.github.AddIssue(repo, ci.Issue{Title: fmt.Sprint("Wave ", wave)})
		want = append(want, fmt.Sprintf("issues | %d | Wave %d | open", wave+1, wave))
		var sending sync.WaitGroup
		sending.Go(send)
		time.Sleep(time.Duration(dice.IntN(600)) * time.Millisecond)
		faults[fault]()
		if sending.Wait(); s.command.ProcessState != nil {
			s = start()
		}
	}
	stormy.Store(false)
	eventually(t, "every upload is acknowledged", func() bool { send(); return len(unacknowledged) == 0 })
	slices.Sort(want)
	s.settlesOn(want)
	eventually(t, "every source is read", func() bool {
		return !slices.ContainsFunc(get[api.List[api.Source]](s, "sources").Items, func(s api.Source) bool { return s.Error != nil || s.LastSuccess == nil })
	})
	s.stop()
}

func TestAFullDiskIsToldAsSuch(t *testing.T) {
	database := pgtest.URL(t)
	s := machineWith(t, "FLAKELINE_DATABASE_URL="+database).serve()
	execute(t, database, fillDisk)
	path, report := uploadOf(troubled(time.Now().Add(-time.Hour), 1)[0])
	for _, request := range [][2]string{{http.MethodPost, path}, {http.MethodGet, "readyz"}} {
		if status, body := s.ask(request[0], request[1], bytes.NewReader(report)); status != http.StatusServiceUnavailable || !strings.Contains(body, "disk is full") {
			t.Errorf("%s answered %d %s", request, status, body)
		}
	}
	wantSame(t, "the runs", 0, get[api.Summary](s, "summary").Runs)
}
