package prow_test

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/source/blob"
	"github.com/flakeline/flakeline/internal/source/prow"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
)

const passInterval = 5 * time.Minute

func (b *pagedBucket) Version(_ context.Context, path string) (string, error) {
	b.reads.Add(1)
	if written, there := b.written[path]; there {
		return written.String(), nil
	}
	return "", fs.ErrNotExist
}

func (b *pagedBucket) write(path, content string, at time.Time) {
	if i, there := slices.BinarySearch(b.keys, path); !there {
		b.keys = slices.Insert(b.keys, i, path)
	}
	b.content[path], b.written[path] = content, at
	if strings.HasPrefix(content, "gs://") {
		b.links[path] = content
	}
}

// upload is a file, and when it comes.
type upload struct {
	at            time.Time
	path, content string
}

// plannedBuild is what must be stored of a build, and by when.
type plannedBuild struct {
	job, id     string
	reports     int
	finishedBy  time.Time
	completedBy time.Time
}

// busyDay plans the uploads to a bucket of 600 jobs and 190 repositories, from four hours before noon until a day after it.
// Builds take 45 minutes and settle 3 hours later, so that 250 are unsettled at a time.
func busyDay() (uploads []upload, builds []plannedBuild) {
	random, begin := rand.New(rand.NewPCG(1, 2)), noon.Add(-4*time.Hour)
	add := func(at time.Time, path, content string) {
		uploads = append(uploads, upload{at: at, path: path, content: content})
	}
	for repo := range 190 {
		add(begin, fmt.Sprintf("pr-logs/pull/org_repo%d/1/latest-build.txt", repo), "1")
	}
	for n := range 600 + 28*250*60/225 {
		started, number := begin.Add(-4*time.Hour), n
		if n >= 600 {
			started, number = begin.Add(time.Duration(random.Int64N(int64(28*time.Hour)))), random.IntN(600)
		}
		job, id := fmt.Sprint("ci-", number), fmt.Sprint(started.UnixMilli()*10_000+int64(n))
		dir, latest, ended := "logs/"+job+"/"+id, "logs/"+job+"/latest-build.txt", started.Add(45*time.Minute)
		build := plannedBuild{job: job, id: id, reports: 1, finishedBy: ended, completedBy: ended}
		if number%2 == 1 {
			build.job = fmt.Sprint("pull-", number)
			dir, latest = fmt.Sprintf("pr-logs/pull/org_repo%d/%d/%s/%s", number%190, n, build.job, id), "pr-logs/directory/"+build.job+"/latest-build.txt"
			switch {
			case n%97 == 0:
				dir, build.finishedBy = fmt.Sprintf("pr-logs/pull/org_repo%d/batch/%s/%s", number%190, build.job, id), started.Add(6*time.Hour)
			case n%7 == 0:
				dir = "pr-logs/pull/batch/" + build.job + "/" + id
			default:
				add(started, "pr-logs/directory/"+build.job+"/"+id+".txt", "gs://paged/"+dir)
			}
		}
		add(started, dir+"/started.json", fmt.Sprintf(`{"timestamp": %d}`, started.Unix()))
		add(ended, dir+"/finished.json", fmt.Sprintf(`{"timestamp": %d, "passed": true}`, ended.Unix()))
		if n >= 600 && n%50 == 0 {
			// It never got a pod.
			build.reports, build.finishedBy = 0, slices.MaxFunc([]time.Time{build.finishedBy, started.Add(2 * time.Hour)}, time.Time.Compare)
		} else {
			add(started, latest, id)
			add(ended, latest, id)
			add(ended, dir+"/artifacts/junit_1.xml", sourcetest.JUnit("TestA"))
		}
		if build.completedBy = build.finishedBy; n >= 600 && n%11 == 0 {
			late := ended.Add(time.Duration(random.IntN(179)) * time.Minute)
			add(late, dir+"/artifacts/junit_late.xml", sourcetest.JUnit("TestB"))
			build.reports++
			build.completedBy = slices.MaxFunc([]time.Time{build.finishedBy, late.Add(150 * time.Minute)}, time.Time.Compare)
		}
		builds = append(builds, build)
	}
	slices.SortStableFunc(uploads, func(a, b upload) int { return a.at.Compare(b.at) })
	return uploads, builds
}

// listedWhole hides Version, so that every pass lists everything.
type listedWhole struct {
	blob.Store
	blob.Pager
}

// dayOfPasses counts the requests of 288 passes. It fails unless each build and report is stored in time.
func dayOfPasses(t *testing.T, jobs []string, polled bool) (lists, reads int64) {
	uploads, builds := busyDay()
	b := newPagedBucket(t, false)
	b.options.Jobs.Include, b.options.Since = jobs, noon.AddDate(0, 0, -14)
	var store blob.Store = b
	if !polled {
		store = listedWhole{Store: b, Pager: b}
	}
	builds = slices.DeleteFunc(builds, func(build plannedBuild) bool { return !b.options.Jobs.Allows(build.job) })
	stored := map[string]*ci.Delivery{}
	reports := map[string]int{}
	for pass := 0; pass <= 288 || len(builds) > 0; pass++ {
		now := noon.Add(time.Duration(pass) * passInterval)
		for ; len(uploads) > 0 && !uploads[0].at.After(now); uploads = uploads[1:] {
			b.write(uploads[0].path, uploads[0].content, uploads[0].at)
		}
		b.options.Now = now
		b.requests.Store(0)
		b.reads.Store(0)
		from, err := prow.Open(t.Context(), store, "", b.options, b.memory.Env())
		if err != nil {
			t.Fatal(err)
		}
		outcome, err := b.memory.Pass(t.Context(), from, now)
		if err != nil {
			t.Fatal(err)
		}
		if pass > 0 && pass <= 288 {
			lists, reads = lists+b.requests.Load(), reads+b.reads.Load()
		}
		for _, delivery := range outcome.Deliveries {
			stored[delivery.Run.Build] = delivery
			reports[delivery.Run.Build] += len(delivery.Reports)
		}
		builds = slices.DeleteFunc(builds, func(build plannedBuild) bool {
			finished := stored[build.id] != nil && stored[build.id].Run.Result == ci.Success
			complete := finished && reports[build.id] == build.reports
			if !finished && now.Sub(build.finishedBy) > passInterval || !complete && now.Sub(build.completedBy) > passInterval {
				t.Fatalf("at %v, %+v has %d reports, and finished is %v", now, build, reports[build.id], finished)
			}
			return complete
		})
	}
	return lists, reads
}

func TestADayOverALargeBucketTakesATenthOfTheListings(t *testing.T) {
	for _, jobs := range [][]string{nil, {"ci-1?", "pull-1?"}} {
		whole, wholeReads := dayOfPasses(t, jobs, false)
		lists, reads := dayOfPasses(t, jobs, true)
		t.Logf("jobs %q: %d listings and %d reads, against %d and %d", jobs, lists, reads, whole, wholeReads)
		if lists > min(whole/10, 30_000) {
			t.Errorf("jobs %q: %d listings, against %d", jobs, lists, whole)
		}
	}
}

func TestABuildWithNoSignIsFoundBeforeAShortSinceLeavesItOut(t *testing.T) {
	b := newPagedBucket(t, false)
	for job := range 60 {
		b.write(fmt.Sprintf("logs/job%d/latest-build.txt", job), "1", noon)
	}
	found := 0
	for pass := range 30 {
		b.options.Now = noon.Add(time.Duration(pass) * passInterval)
		b.options.Since = b.options.Now.Add(-time.Hour)
		if found += b.pass(); pass == 0 {
			b.write("logs/job7/2/finished.json", fmt.Sprintf(`{"timestamp": %d, "passed": false}`, noon.Unix()), noon)
		}
	}
	if found != 1 {
		t.Errorf("%d builds were stored, want 1", found)
	}
}
