package runners

import "github.com/flakeline/flakeline/internal/ci"

// repeats are the blocks that have the name of a failure that is already explained. Jest and Vitest print one
// for each error of a test, so only their totals tell whether it is another test of the same name.
type repeats []repeat

type repeat struct{ first, again *test }

// failure is run.failure for such a runner.
func (rs *repeats) failure(r *run, suite, name string) *test {
	if t := r.takeListed(suite, name); t != nil {
		return t
	}
	if first := r.last(suite, name); first != nil && first.explained {
		*rs = append(*rs, repeat{first, &test{}})
		return (*rs)[len(*rs)-1].again
	}
	return r.failure(suite, name)
}

// settle makes tests of as many as the runner counts failures beyond the named ones. The others add to the first one's text.
func (rs *repeats) settle(r *run, failed int) {
	for _, t := range r.tests {
		if t.Status == ci.Failed && t.Try != ci.TriedAgain && !t.Setup {
			failed--
		}
	}
	for i, repeat := range *rs {
		t := repeat.first
		if i < failed {
			r.place = t.place
			t = r.add(t.Suite, t.Test, ci.Failed)
		}
		r.addText(t, repeat.again.Text)
	}
	*rs = nil
}
