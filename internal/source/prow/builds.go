package prow

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
	"github.com/flakeline/flakeline/internal/util/contain"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// address is a build's Handle. It has a dir, a pointer that leads to one, or both.
type address struct {
	id          string
	dir         string
	pointer     string
	pointerFile blob.Object
}

// listed is what a pass has seen of a place. If that was only a part, sweep is where the next pass goes on.
type listed struct {
	builds []address
	sweep  string
}

func (s *tree) listBuilds(ctx context.Context, job string) (listing source.Listing, _ error) {
	mark, err := s.markOf(ctx, job)
	switch {
	case err != nil:
		return listing, err
	case s.versions != nil:
		listing, err = s.poll(ctx, job, mark)
	default:
		listing, err = s.list(ctx, job, mark)
	}
	s.green.Store(job, &greenLines{listed: listing.Builds})
	return listing, err
}

func (s *tree) list(ctx context.Context, job string, mark sourcestate.Mark) (source.Listing, error) {
	var listing source.Listing
	if job == s.firstJob {
		listing.Notes = slices.Clone(s.notes)
	}
	places, err := s.listPlaces(ctx, job, mark)
	if err != nil {
		return source.Listing{}, err
	}
	all, copies, err := s.distinct(ctx, job, places)
	if err != nil {
		return source.Listing{}, err
	}
	if len(copies) > 0 {
		listing.Notes = append(listing.Notes, fmt.Sprintf("Copies of other builds of %s were left out (%d, such as %s).",
			job, len(copies), s.store.Address(copies[0].dir)))
	}
	if s.inBucket() {
		err = s.chooseInBucket(ctx, job, all, places, mark, &listing)
	} else {
		err = s.chooseInFolder(ctx, job, all, mark, &listing)
	}
	if listing.Mark != nil {
		listing.Mark.Since = s.options.Since
		// Servers that started at different times disagree on when "30d" was. Keep the earlier bound until the later one leaves out a build.
		if listing.PassedOver == nil && !mark.Since.IsZero() {
			listing.Mark.Since = mark.Since
		}
	}
	return listing, err
}

// markOf is the zero mark if the pass has to look at everything.
func (s *tree) markOf(ctx context.Context, job string) (sourcestate.Mark, error) {
	if s.options.Recheck || s.small {
		return sourcestate.Mark{}, nil
	}
	mark, err := s.memory.Mark(ctx, job)
	if !mark.Serves(s.options.Since, "") {
		mark = sourcestate.Mark{}
	}
	return mark, err
}

func (s *tree) chooseInBucket(ctx context.Context, job string, all []address, places []listed, mark sourcestate.Mark, listing *source.Listing) error {
	receipts, err := s.memory.ReceiptsOf(ctx, job, idsOf(all))
	if err != nil {
		return err
	}
	if _, err := s.choose(ctx, job, all, receipts, listing); err != nil {
		return err
	}
	looks := map[string]source.Build{}
	for _, build := range listing.Builds {
		looks[build.ID] = build
	}
	watches := map[string]sourcestate.Watch{}
	for i, at := range s.jobs[job] {
		if earlier, long := mark.Bucket[at.dir]; long || len(places[i].builds) > fewInABucket {
			if watched := watchOver(places[i].builds, looks, earlier); len(watched) > 0 {
				watches[at.dir] = sourcestate.Watch{Builds: watched, Sweep: places[i].sweep}
			}
		}
	}
	if len(watches)+len(mark.Bucket) > 0 || s.versions != nil {
		listing.Mark = &sourcestate.Mark{Bucket: watches}
	}
	return nil
}

func (s *tree) chooseInFolder(ctx context.Context, job string, all []address, mark sourcestate.Mark, listing *source.Listing) error {
	survey, err := source.NewSurvey(ctx, s.memory, job, idsOf(all), mark, source.LooksPerJob(len(s.jobs)), s.options.Now)
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(at address) bool { return !survey.Chose(at.id) })
	tooOld, err := s.choose(ctx, job, chosen, survey.Receipts, listing)
	if err == nil {
		err = s.followRenames(ctx, job, all, survey.Receipts, listing)
	}
	if !s.small {
		listing.Mark = new(survey.Mark(tooOld))
	}
	if len(chosen) < len(all) && !s.saidPartial.Swap(true) {
		listing.Notes = append(listing.Notes, source.PartialLook)
	}
	return err
}

// choose lists those of the builds that are neither too old nor, unless all are rechecked, settled.
func (s *tree) choose(ctx context.Context, job string, builds []address, receipts map[string]ci.Receipt, listing *source.Listing) (tooOld map[string]bool, err error) {
	unstored := slices.DeleteFunc(slices.Clone(builds), func(at address) bool {
		_, stored := receipts[at.id]
		return stored
	})
	if tooOld, listing.PassedOver, err = s.passOver(ctx, job, unstored); err != nil {
		return nil, err
	}
	listing.Builds = s.toLookAt(job, slices.DeleteFunc(slices.Clone(builds), func(at address) bool { return tooOld[at.id] }), receipts)
	return tooOld, nil
}

func (s *tree) toLookAt(job string, all []address, receipts map[string]ci.Receipt) (builds []source.Build) {
	for _, at := range all {
		build := source.Build{Job: job, ID: at.id, Location: s.store.Address(cmp.Or(at.dir, at.pointer)), Handle: at}
		if receipt, stored := receipts[at.id]; stored {
			build.Stored = &receipt
		}
		if build.Stored == nil || !build.Stored.Settled || !s.inBucket() || s.options.Recheck {
			builds = append(builds, build)
		}
	}
	return builds
}

func idsOf(builds []address) []string {
	return lists.Map(builds, func(at address) string { return at.id })
}

// listPlaces lists each of the job's places, and of a long one only a window.
func (s *tree) listPlaces(ctx context.Context, job string, mark sourcestate.Mark) ([]listed, error) {
	found := make([]listed, len(s.jobs[job]))
	pager, pages := s.store.(blob.Pager)
	group, ctx := contain.NewGroup(ctx, parallelRequests)
	for i, at := range s.jobs[job] {
		group.Go(func() (err error) {
			if watch, long := mark.Bucket[at.dir]; long && pages {
				found[i].builds, found[i].sweep, err = listWindow(ctx, pager, at, watch)
			} else {
				found[i].builds, err = s.addressesAt(ctx, at)
			}
			return err
		})
	}
	return found, group.Wait()
}

func (s *tree) addressesAt(ctx context.Context, at place) ([]address, error) {
	if at.kind == oneBuild {
		return []address{{id: at.id, dir: at.dir}}, nil
	}
	entries, err := s.store.List(ctx, at.dir, "")
	return addressesAmong(at, entries), err
}

func addressesAmong(at place, entries blob.Entries) (found []address) {
	if at.kind == pointers {
		for _, file := range entries.Files {
			if build := pointerAddress(at.dir, file); build.id != "" {
				found = append(found, build)
			}
		}
		return found
	}
	for _, id := range entries.Dirs {
		if mayBeBuild(at.dir, id) {
			found = append(found, address{id: id, dir: blob.Join(at.dir, id)})
		}
	}
	return found
}
