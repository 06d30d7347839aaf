package verdict

import (
	"math"
	"slices"
)

// Costs are negative natural logarithms of likelihoods.
const (
	// A healthy test fails, and a broken one passes, once in 500 runs.
	slipRate = 0.002
	// A change must make the history about a thousand times likelier. That is more than one slip
	// costs, so no single result starts a regime.
	changeCost = 7.0
	// A short history offers fewer places at which chance can mimic a change, so there it costs only
	// this and the logarithm of their number. One green and three reds are then a breakage.
	firstChangeCost = 3.0
	// Flake rates are drawn from Beta(1, 3): a quarter on average, and rarely near always.
	flakePriorPasses = 3
	// A start whose best story is this much worse than the best of all cannot win again in practice.
	hopeless = 3 * changeCost
	// Stories that differ only by rounding are equal, and the earlier start wins. Else an onset would flip from run to run.
	sameCost = 1e-9
	// Bounds the work for each result when many starts explain the history about equally well.
	maxStarts = 48
)

// regime is how a test behaves over a stretch of runs.
type regime uint8

const (
	healthy regime = iota
	intermittent
	failing
)

// odds prices stretches of results.
type odds struct {
	logFactorial []float64
}

var slipCost, usualCost, flakePriorCost = -math.Log(slipRate), -math.Log1p(-slipRate), -math.Log(flakePriorPasses)

func newOdds(runs int) odds {
	table := make([]float64, runs+flakePriorPasses+1)
	for n := 2; n < len(table); n++ {
		table[n] = table[n-1] + math.Log(float64(n))
	}
	return odds{table}
}

// tally counts results by outcome. Unlike an array, it can stay in registers in the loop that takes most of judging's time.
type tally struct{ passed, failed, flaked int }

func (t tally) since(earlier tally) tally {
	return tally{t.passed - earlier.passed, t.failed - earlier.failed, t.flaked - earlier.flaked}
}

func (t *tally) count(result outcome) {
	switch result {
	case passed:
		t.passed++
	case failed:
		t.failed++
	case flaked:
		t.flaked++
	}
}

// explain returns the regime that makes a stretch likeliest, and its cost.
func (o odds) explain(t tally) (regime, float64) {
	good, bad := t.passed, t.failed+t.flaked
	best, cost := healthy, float64(bad)*slipCost+float64(good)*usualCost
	// The beta-binomial likelihood of this very sequence, over all flake rates.
	mixed := flakePriorCost + o.logFactorial[good+bad+flakePriorPasses] - o.logFactorial[bad] - o.logFactorial[good+flakePriorPasses-1]
	if mixed < cost {
		best, cost = intermittent, mixed
	}
	if broken := float64(good+t.flaked)*slipCost + float64(t.failed)*usualCost; broken < cost {
		best, cost = failing, broken
	}
	return best, cost
}

// partition is the optimal partitioning of a growing series into regimes. For each place where the
// last regime could have begun, it keeps the cost of the best story before that place.
type partition struct {
	odds   odds
	starts []start
	total  tally
	length int
	last   outcome
	cost   float64
}

type start struct {
	at         int
	before     tally
	costBefore float64
	cost       float64
}

// add appends a result, and returns the regime that now ends the best story and where it began.
func (p *partition) add(result outcome) (regime, int) {
	// Moving a boundary within a streak of equal results only ever gains at one of its ends.
	if p.length == 0 {
		p.starts = append(p.starts, start{})
	} else if result != p.last {
		cost := min(changeCost, firstChangeCost+math.Log(float64(p.length)))
		p.starts = append(p.starts, start{at: p.length, before: p.total, costBefore: p.cost + cost})
	}
	p.total.count(result)
	p.length++
	p.last, p.cost = result, math.Inf(1)
	var present regime
	var began, worst int
	var highest float64
	for i := range p.starts {
		s := &p.starts[i]
		explanation, cost := p.odds.explain(p.total.since(s.before))
		if s.cost = s.costBefore + cost; s.cost < p.cost-sameCost {
			p.cost, present, began = s.cost, explanation, s.at
		}
		if s.cost > highest {
			highest = s.cost
		}
		if i < len(p.starts)-1 && s.cost > p.starts[worst].cost {
			worst = i
		}
	}
	if len(p.starts) > maxStarts {
		p.starts = slices.Delete(p.starts, worst, worst+1)
	}
	if highest > p.cost+hopeless {
		p.starts = slices.DeleteFunc(p.starts, func(s start) bool { return s.cost > p.cost+hopeless })
	}
	return present, began
}
