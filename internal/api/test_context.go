package api

import (
	"context"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict/owners"
	"github.com/flakeline/flakeline/internal/verdict/suspect"
)

// Owned says who owns a test.
type Owned struct {
	Owners     []string `json:"owners" nullable:"false"`
	OwnersFrom *string  `json:"owners_from" doc:"config, tag, CODEOWNERS or OWNERS."`
}

// Suspects are the pull requests merged in a breakage's commit range.
type Suspects struct {
	Pulls   []SuspectPull `json:"pulls" nullable:"false" doc:"Those that touch a file named in the failure first, then the latest first."`
	Partial bool          `json:"partial" doc:"The range is long, and only its latest part was read."`
	Problem *string       `json:"problem" doc:"Why GitHub could not say."`
}

// SuspectPull is a merged pull request.
type SuspectPull struct {
	Number     int      `json:"number"`
	Title      string   `json:"title"`
	Author     *string  `json:"author"`
	URL        *string  `json:"url"`
	NamedFiles []string `json:"named_files" nullable:"false" doc:"Its files that the first bad build's failure names."`
}

func ownedOf(o owners.Owned) Owned { return Owned{append([]string{}, o.Owners...), orNull(o.Source)} }

// testDescriber returns testOf with the owners and suspects of some tests.
func (s *server) testDescriber(ctx context.Context, project store.Project, tests []store.JobTest) (func(store.JobTest) Test, error) {
	var suspects map[store.TestRef]*store.Suspects
	finder, err := s.store.Owners(ctx, project.ID)
	if err == nil {
		suspects, err = s.store.Suspects(ctx, project.ID, tests)
	}
	return func(t store.JobTest) Test {
		test := testOf(t)
		test.Owned = ownedOf(finder.Of(t.Suite, t.Name, t.File))
		if found := suspects[t.TestRef]; found != nil {
			test.Suspects = &Suspects{convert(found.Pulls, func(p suspect.Pull) SuspectPull {
				return SuspectPull{p.Number, p.Title, orNull(p.Author), orNull(p.URL), append([]string{}, p.Named...)}
			}), found.Partial, orNull(found.Problem)}
		}
		return test
	}, err
}
