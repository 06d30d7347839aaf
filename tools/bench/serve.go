package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/util/pause"
)

// visit is one server's being asked, a request at a time.
type visit struct {
	client
	fleet    simulate.Fleet
	subjects []subject
	random   *rand.Rand
	chosen   *regexp.Regexp

	routes               []string
	took                 map[string]samples
	largest              map[string]int
	acknowledged, judged samples
	// warming is the time from the start until every route had answered once.
	warming time.Duration
	used    usage
}

// serve asks an idle server, which is the baseline, and then one that is ingesting a backlog.
func (b *bench) serve(ctx context.Context, database string, fleet simulate.Fleet) error {
	subjects, err := drawSubjects(ctx, database, b.seed, 5*b.rounds)
	if err != nil {
		return err
	}
	backlog, remove, err := b.scratch("backlog")
	if err != nil {
		return err
	}
	defer remove()
	// It has to outlast the requests.
	waiting, err := writeBacklog(backlog, fleet, int(float64(b.rounds)*5*300/float64(len(fleet.Jobs))))
	if err != nil {
		return err
	}
	flushDisks()
	newVisit := func(stream uint64) *visit {
		return &visit{fleet: fleet, subjects: subjects, chosen: b.routes, random: rand.New(rand.NewPCG(b.seed, stream)), took: map[string]samples{}, largest: map[string]int{}}
	}
	idle, busy := newVisit(1), newVisit(2)
	var before, after int
	idle.used, err = b.withServer(ctx, []string{"--database-url", database}, func(address string) error {
		err := idle.begin(client{ctx, address})
		for round := 0; round < (b.rounds+1)/2 && err == nil; round++ {
			err = idle.round()
		}
		if err == nil {
			before, err = idle.storedRuns()
		}
		return err
	})
	if err != nil {
		return err
	}
	var asking time.Duration
	var stolen float64
	busy.used, err = b.withServer(ctx, []string{"--database-url", database, backlog}, func(address string) error {
		err := busy.begin(client{ctx, address})
		waiting += before
		for started := before; err == nil && before == started; {
			if err = pause.For(ctx, 50*time.Millisecond); err == nil {
				before, err = busy.storedRuns()
			}
		}
		began, cpu := time.Now(), readCPUTimes()
		for round := 0; round < b.rounds && err == nil && after < waiting; round++ {
			if err = busy.round(); err == nil {
				after, err = busy.storedRuns()
			}
		}
		asking, stolen = time.Since(began), readCPUTimes().stolenSince(cpu)
		return err
	})
	if err == nil {
		b.report(idle, busy, fmt.Sprintf("%d runs in %.0f s, and its host withheld %.0f%% of the processor time", after-before, asking.Seconds(), stolen))
	}
	if err == nil && b.whatIf {
		err = b.askWhatIfs(ctx, database, newVisit(3))
	}
	return err
}

func (b *bench) askWhatIfs(ctx context.Context, database string, v *visit) error {
	heading("Asked once of an idle server, with no target", "Route", "Seconds")
	_, err := b.withServer(ctx, []string{"--database-url", database, "--bot", "off", "--query-timeout", "10m"}, func(address string) error {
		v.client = client{ctx, address}
		for _, route := range whatIfs {
			took, err := v.ask(route)
			if err != nil {
				return err
			}
			row("`%s` | %.1f", shortName.Replace(route), took.Seconds())
		}
		return nil
	})
	return err
}

var shortName = strings.NewReplacer(apiRoot, "api ", pageRoot, "page /")

// begin asks for each route once, untimed, and drops those that the set has nothing for.
func (v *visit) begin(c client) (err error) {
	began := time.Now()
	v.client = c
	if v.routes, err = listRoutes(c); err != nil {
		return err
	}
	v.routes = slices.DeleteFunc(v.routes, func(route string) bool { return v.chosen != nil && !v.chosen.MatchString(shortName.Replace(route)) })
	for _, route := range slices.Clone(v.routes) {
		_, err := v.ask(route)
		refused, isRefused := errors.AsType[*refusal](err)
		if isRefused && refused.status < http.StatusInternalServerError {
			fmt.Println("Not measured:", strings.TrimSpace(err.Error()))
			v.routes = slices.DeleteFunc(v.routes, func(other string) bool { return other == route })
		} else if err != nil && (!isRefused || refused.status != http.StatusServiceUnavailable) {
			return err
		}
	}
	v.warming = time.Since(began)
	return nil
}

func (v *visit) ask(route string) (time.Duration, error) {
	address, err := v.subjects[v.random.IntN(len(v.subjects))].address(route)
	if err != nil {
		return 0, &refusal{http.StatusNotFound, err.Error()}
	}
	began := time.Now()
	content, err := v.send(http.MethodGet, address, nil)
	v.largest[route] = max(v.largest[route], len(content))
	return time.Since(began), err
}

// round asks for each route, and uploads a run with failures to a job that is picked as often as it runs.
func (v *visit) round() error {
	for _, route := range v.routes {
		took, err := v.ask(route)
		// An answer that the server gave up on counts with the time that it took.
		if refused, is := errors.AsType[*refusal](err); err != nil && (!is || refused.status != http.StatusServiceUnavailable || took < time.Second) {
			return err
		}
		v.took[route] = append(v.took[route], took)
	}
	slots := v.fleet.Slots()
	job := slots[v.random.IntN(len(slots))].Job
	for {
		build := v.fleet.Build(simulate.Slot{Job: job, Number: v.fleet.Jobs[job].Runs + v.random.IntN(2000)})
		if slices.ContainsFunc(build.Attempts, func(a ci.Attempt) bool { return a.Status == ci.Failed }) {
			acknowledged, judged, err := v.upload(build)
			v.acknowledged, v.judged = append(v.acknowledged, acknowledged), append(v.judged, judged)
			return err
		}
	}
}

func (b *bench) report(idle, busy *visit, ingested string) {
	heading(fmt.Sprintf("Milliseconds, from %d requests each while the server ingested %s", len(busy.judged), ingested),
		"Route", "Baseline: idle, p95", "Ingesting, median", "Ingesting, p95", "Most kB", "Target")
	for _, route := range busy.routes {
		name, p95 := shortName.Replace(route), busy.took[route].millis(95)
		row("`%s` | %.0f | %.0f | %.0f | %d | %s", name, idle.took[route].millis(95), busy.took[route].millis(50), p95, busy.largest[route]/1000, b.judge(name, p95, 200, 50))
	}
	row("Baseline: an upload is acknowledged | %.0f | %.0f | %.0f | |", idle.acknowledged.millis(95), busy.acknowledged.millis(50), busy.acknowledged.millis(95))
	row("From an upload to its clusters, blame and state | %.0f | %.0f | %.0f | | %s", idle.judged.millis(95), busy.judged.millis(50), busy.judged.millis(95),
		b.judge("upload to verdict", busy.judged.millis(95), 2000, 500))
	heading("The server", "", "Baseline: idle", "Ingesting", "Target")
	row("Peak memory | %.0f MB | %.0f MB | %s", idle.used.megabytes, busy.used.megabytes, b.judge("memory of the server", busy.used.megabytes, 500, 0))
	row("From its start until each route has answered once | %.1f s | %.1f s |", idle.warming.Seconds(), busy.warming.Seconds())
}
