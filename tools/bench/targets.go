package main

import (
	"fmt"
	"strings"
)

// figure names one measure of a side.
type figure string

const (
	slowestTen        figure = "p95 of the ten slowest routes during an ingest, their mean, in ms"
	slowestRoute      figure = "p95 of the slowest route, in ms"
	slowestTenIdle    figure = "The ten slowest of an idle server, in ms"
	ingestRate        figure = "Runs ingested a second meanwhile"
	uploadToVerdict   figure = "From an upload to its clusters, blame and state, p95, in ms"
	uploadRate        figure = "Uploads a second from 16 senders, with Postgres 2 ms away"
	uploadRateOfTwo   figure = "The same with two servers"
	botReplay         figure = "The bot's replay, in seconds"
	gateReplay        figure = "The gate's replay, in seconds"
	rulePreview       figure = "A rule's preview over every failure, in seconds"
	importCPU         figure = "Importing issues, in ms of processor time an issue"
	denseSpeed        figure = "Whole ingest of the dense set, in times the speed of `encoding/xml`"
	denseGrowth       figure = "Its time, in times that of a tenth of the set"
	denseMemory       figure = "Its peak memory, in MB"
	bytesAResult      figure = "Bytes a result"
	serverMemory      figure = "The server's peak memory, in MB"
	databaseMegabytes figure = "The database, in MB"
	startToListen     figure = "From the server's start until it listens, in seconds"
	startToPage       figure = "From its start until it has shown the overview, in seconds"
	startToRest       figure = "From its start until it has nothing left to do, in seconds"
	startToLongPage   figure = "From a start until the overview of 90 days, in seconds"
	longPageMemory    figure = "That server's peak memory, in MB"
	idlePass          figure = "A pass with nothing new, in seconds"
	backupTime        figure = "A backup, in seconds"
	backupSize        figure = "The backup, in MB"
	firstExpiry       figure = "A pass in which the first day expires, in seconds"
	dailyExpiry       figure = "A pass in which the next day expires, in seconds"
)

// bound is the worst that a figure may be: by itself, or as a ratio to the baseline's. The zero bound asks for nothing.
type bound struct{ value, ratio float64 }

// target is a row of the summary. Its ratio is turned so that above 1 is better than the baseline.
type target struct {
	figure       figure
	moreIsBetter bool
	must, goal   bound
	// aged takes the place of both where the baseline is the same window with no history before it.
	aged bound
}

// targetCommit is the baseline for which the ratios of targets are set.
const targetCommit = "bd9d1e1"

var targets = []target{
	{figure: slowestTen, must: bound{ratio: 2}, aged: bound{ratio: 1 / 1.25}},
	{figure: slowestRoute, goal: bound{value: 50}},
	{figure: slowestTenIdle, aged: bound{ratio: 1 / 1.25}},
	{figure: ingestRate, moreIsBetter: true, must: bound{ratio: 1}, goal: bound{ratio: 2}},
	{figure: uploadToVerdict, must: bound{ratio: 2}, goal: bound{value: 200}},
	{figure: uploadRate, moreIsBetter: true, must: bound{ratio: 3}, goal: bound{ratio: 10}},
	{figure: uploadRateOfTwo, moreIsBetter: true},
	{figure: botReplay, must: bound{ratio: 5}, goal: bound{ratio: 20}},
	{figure: gateReplay},
	{figure: rulePreview, must: bound{ratio: 3}},
	{figure: importCPU, must: bound{ratio: 2}, goal: bound{ratio: 5}},
	{figure: denseSpeed, moreIsBetter: true, must: bound{value: 5}, goal: bound{value: 8}},
	{figure: denseGrowth, must: bound{value: 10}},
	{figure: denseMemory, must: bound{value: 500}},
	{figure: bytesAResult, must: bound{ratio: 1 / 1.1}, goal: bound{value: 4}},
	{figure: serverMemory, must: bound{ratio: 1 / 1.1}, goal: bound{value: 300}, aged: bound{ratio: 1 / 1.25}},
	{figure: databaseMegabytes},
	{figure: startToListen}, {figure: startToPage}, {figure: startToRest}, {figure: startToLongPage}, {figure: longPageMemory},
	{figure: idlePass}, {figure: backupTime}, {figure: backupSize}, {figure: firstExpiry}, {figure: dailyExpiry},
}

func (t target) ratio(value, baseline float64) float64 {
	if t.moreIsBetter {
		return value / baseline
	}
	return baseline / value
}

const missed = "MISSED"

// verdict words how a figure stands. A baseline of 0 is none, and leaves the bounds that are ratios undecided.
func (t target) verdict(value, baseline float64) string {
	decided := func(b bound) bool { return b.value > 0 || b.ratio > 0 && baseline > 0 }
	met := func(b bound) bool {
		if b.value > 0 {
			return t.ratio(value, b.value) >= 1
		}
		return t.ratio(value, baseline) >= b.ratio
	}
	switch {
	case decided(t.must) && !met(t.must):
		return missed
	case decided(t.goal) && met(t.goal):
		return "goal"
	case decided(t.must):
		return "met"
	}
	return ""
}

func (b bound) String() string {
	if b.ratio > 0 {
		return fmt.Sprintf("ratio %.2g", b.ratio)
	}
	return number(b.value)
}

// summarize prints every figure that was taken, and fails if one misses its target. The targets are those of the full size.
func (b *bench) summarize() error {
	ours, baseline := b.sides[len(b.sides)-1], &side{name: "No baseline"}
	if len(b.sides) > 1 {
		baseline = b.sides[0]
	}
	heading("Summary. A ratio above 1 is better than the baseline", "", baseline.name, ours.name, "Ratio", "Must reach", "Goal", "Target")
	var misses []string
	for _, t := range targets {
		value, measured := ours.figures[t.figure]
		if !measured {
			continue
		}
		if b.weeks != 0 {
			t.must, t.goal = t.aged, bound{}
		}
		base, ratio, verdict := baseline.figures[t.figure], "", ""
		if base > 0 {
			ratio = fmt.Sprintf("%.2f", t.ratio(value, base))
		}
		switch {
		case b.size < 1:
		case b.weeks != 0 || strings.HasPrefix(baseline.name, targetCommit):
			verdict = t.verdict(value, base)
		default:
			verdict = t.verdict(value, 0)
		}
		if verdict == missed {
			misses = append(misses, string(t.figure))
		}
		row("%s | %s | %s | %s | %s | %s | %s", t.figure, number(base), number(value), ratio, t.must, t.goal, verdict)
	}
	if len(misses) > 0 {
		return fmt.Errorf("missed: %s", strings.Join(misses, "; "))
	}
	return nil
}
