package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/notify"
	"github.com/flakeline/flakeline/internal/notify/news"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/notifydb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/util/throttle"
)

const (
	// Time alone makes some news, such as a digest. With nothing else new, routes are decided this often.
	newsInterval = 15 * time.Minute
	// A source that has not been read for this long may have runs that would change a set's state or a digest.
	behindAfter = time.Hour
	// News waits this long for GitHub to name its suspects.
	suspectsPatience = 10 * time.Second
)

const newsFailure = "cannot look for news"

// adoptRoutes stores the project's routes, without their addresses. With all, it removes any others.
func (r *Runner) adoptRoutes(ctx context.Context, project Project, all bool) error {
	return notifydb.SetRoutes(ctx, r.Store, project.ID, lists.Map(project.Routes, func(route notify.Route) news.Route { return route.Route }), all)
}

// QueueNews puts into the outbox what the project's routes have not been told. It needs neither the bot nor a source.
func (r *Runner) QueueNews(ctx context.Context, project Project) error {
	if len(project.Routes) == 0 {
		return nil
	}
	if look, err := r.lookForNews(ctx, project); err != nil || len(look.routes) == 0 {
		return err
	}
	patient, cancel := context.WithTimeout(ctx, suspectsPatience)
	_ = r.ReadRanges(patient, project) // News goes out without suspects. The step that reads them reports any error.
	cancel()
	name := fmt.Sprint("news ", project.ID)
	err := r.Throttle.Do(ctx, throttle.Task{Name: name, Pause: refreshPause, Optional: true}, func() error {
		return r.Store.WithLock(ctx, name, func() error { return r.decideNews(ctx, project) })
	})
	if errors.Is(err, throttle.ErrSkipped) {
		return nil // keepNotifying comes back to it.
	}
	return err
}

// newsLook is what a few cheap queries tell.
type newsLook struct {
	// routes are those that were last decided on other inputs, and memories theirs.
	routes   []news.Route
	memories map[string]news.Memory
	inputs   string
	// facts has only what concerns the sources.
	facts news.Facts
}

func (r *Runner) lookForNews(ctx context.Context, project Project) (look newsLook, err error) {
	inputs, inputsErr := notifydb.Inputs(ctx, r.Store, project.ID)
	sources, err := sourcedb.Sources(ctx, r.Store, project.ID)
	if err := cmp.Or(inputsErr, err); err != nil {
		return look, err
	}
	look.facts = news.Facts{Site: news.Site{Project: project.Name, PublicURL: project.Bot.PublicURL}, Behind: r.isBehind(project, sources),
		Sources: lists.Map(sources, func(s sourcedb.Source) news.Source {
			return news.Source{ID: s.ID, Location: s.Location, Problem: s.Problem(), Remedy: s.ErrorKind.Remedy(), FailingSince: store.UTCOrZero(s.FailingSince), LastFailure: store.UTCOrZero(s.LastFailure)}
		})}
	look.inputs = fmt.Sprint(inputs, " ", look.facts.Behind, " ", r.Now().Truncate(newsInterval).Unix())
	look.memories, err = notifydb.Outdated(ctx, r.Store, project.ID, lists.Map(project.Routes, func(route notify.Route) string { return route.Name }), look.inputs)
	for _, route := range project.Routes {
		if _, outdated := look.memories[route.Name]; outdated {
			look.routes = append(look.routes, route.Route)
		}
	}
	return look, err
}

// isBehind reports whether one of the project's sources of runs is yet to be read up to now. Nothing waits for one that is failing.
func (r *Runner) isBehind(project Project, stored []sourcedb.Source) bool {
	return slices.ContainsFunc(stored, func(s sourcedb.Source) bool {
		isOld := s.Notice == "" && s.RunsLeft == 0 && time.Since(store.UTCOrZero(s.LastSuccess)) > behindAfter
		return r.reads(project, s) && s.LastError == "" && (s.Unfinished || isOld)
	})
}

// decideNews looks again, since another server may have held the lock.
func (r *Runner) decideNews(ctx context.Context, project Project) error {
	look, err := r.lookForNews(ctx, project)
	if err != nil || len(look.routes) == 0 {
		return err
	}
	var remembered []news.Ref
	for _, memory := range look.memories {
		remembered = append(remembered, memory.Refs()...)
	}
	now := r.Now()
	if err := r.Query().ReadNews(ctx, project.Project, look.routes, remembered, &look.facts, now); err != nil {
		return err
	}
	for _, route := range look.routes {
		decision, err := r.decideRoute(ctx, project.ID, route, look, now)
		if err == nil {
			err = notifydb.Save(ctx, r.Store, project.ID, decision, now)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) decideRoute(ctx context.Context, projectID int32, route news.Route, look newsLook, now time.Time) (d notifydb.Decision, err error) {
	d = notifydb.Decision{Route: route, Memory: look.memories[route.Name], Inputs: look.inputs}
	if route.Name == news.BotRoute && d.Memory.Sets == nil && d.Memory.Told == nil {
		logged, err := botdb.ToldStates(ctx, r.Store, projectID)
		if err != nil {
			return d, err
		}
		d.Memory = news.FromBotLog(logged, look.facts, now)
	}
	if look.facts.ImportedTo, err = notifydb.ImportedTo(ctx, r.Store, d.Memory.Imports(look.facts, now)); err != nil {
		return d, err
	}
	d.Messages, d.Memory = news.Decide(route, d.Memory, look.facts, now)
	end, due := news.DueWeek(route, d.Memory, look.facts, now)
	if !due {
		return d, nil
	}
	digests, err := r.Query().Digests(ctx, projectID, route, end)
	for _, digest := range digests {
		d.Messages = append(d.Messages, digest.Message(look.facts.Site))
	}
	d.Memory.Digested = end
	return d, err
}
