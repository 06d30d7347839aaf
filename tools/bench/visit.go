package main

import (
	"bytes"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// visit is one server's being asked, a request at a time.
type visit struct {
	*server
	fleet    simulate.Fleet
	subjects []subject
	// random picks the builds to upload.
	random *rand.Rand

	routes               []*timedRoute
	lacking              []string
	acknowledged, judged samples
	// warming is the time from the server's start until every route had answered once.
	warming time.Duration
}

type timedRoute struct {
	route   string
	took    samples
	largest int
	// shown says that some answer was more than an empty list.
	shown bool
}

// begin asks for each chosen route once, untimed. Only another commit may lack some.
func (v *visit) begin(s *side, chosen func(route string) bool) error {
	routes, err := listRoutes(v.client)
	if err != nil {
		return err
	}
	for _, route := range slices.DeleteFunc(routes, func(route string) bool { return !chosen(route) }) {
		switch err := v.ask(&timedRoute{route: route}, 0); {
		case err == nil:
			v.routes = append(v.routes, &timedRoute{route: route})
		case s.lacks(err):
			v.lacking = append(v.lacking, shortName.Replace(route))
		default:
			return err
		}
	}
	v.warming = time.Since(v.began)
	return nil
}

// ask picks its subject by the route and the round alone, so both sides are asked the same, whatever other routes they have.
func (v *visit) ask(r *timedRoute, round int) error {
	address, err := v.subjects[(int(crc32.ChecksumIEEE([]byte(r.route)))+round)%len(v.subjects)].address(r.route)
	if err != nil {
		return err
	}
	began := time.Now()
	content, err := v.read(address)
	took := time.Since(began)
	// An answer that the server gave up on counts with the time that it took.
	if refused, is := errors.AsType[*refusal](err); is && refused.status == http.StatusServiceUnavailable && took > time.Second {
		err = nil
	}
	r.took, r.largest = append(r.took, took), max(r.largest, len(content))
	r.shown = r.shown || len(content) > 300 || !bytes.Contains(content, []byte(`"items":[]`))
	return err
}

// round asks for each route, and uploads a run with failures to a job that is picked as often as it runs.
func (v *visit) round() error {
	for _, r := range v.routes {
		if err := v.ask(r, 1+len(r.took)); err != nil {
			return err
		}
	}
	slots := v.fleet.Slots()
	job := slots[v.random.IntN(len(slots))].Job
	for {
		build := v.fleet.Build(simulate.Slot{Job: job, Number: v.fleet.Jobs[job].Runs + v.random.IntN(2000)})
		if slices.ContainsFunc(build.Attempts, func(a ci.Attempt) bool { return a.Status == ci.Failed }) {
			return v.timeUpload(uploadOf(build), build.Run.Job)
		}
	}
}

// timeUpload notes when it was acknowledged, and when its failures had their clusters and blame, and the first its state.
func (v *visit) timeUpload(u upload, job string) error {
	began := time.Now()
	run, err := v.upload(u)
	if err != nil {
		return err
	}
	v.acknowledged = append(v.acknowledged, time.Since(began))
	err = v.readVerdict(run, job)
	v.judged = append(v.judged, time.Since(began))
	return err
}

// slowest is the mean p95 of that many of the slowest routes, in milliseconds.
func (v *visit) slowest(routes int) (mean float64) {
	millis := lists.Map(v.routes, func(r *timedRoute) float64 { return r.took.millis(95) })
	slices.Sort(millis)
	millis = millis[max(0, len(millis)-routes):]
	for _, p95 := range millis {
		mean += p95 / float64(len(millis))
	}
	return mean
}
