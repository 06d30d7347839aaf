package query

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/text/plaintext"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/triage/pasted"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// A search reads about so many stored failures besides the examples, of so many signatures.
const checkedFailures, checkedSignatures = 2000, 40

// matchClusters lists the clusters that a text is of, the likeliest first. Sure means that the first is the one answer.
// A text that no failure has and that holds none gets the clusters that are like it.
func (q *Reader) matchClusters(ctx context.Context, r searchRange, text string) (matches []pasted.ClusterMatch, sure bool, err error) {
	text = store.Storable(plaintext.StripEscapes(text))
	// Failures are stored without their secrets, but a part of one may read as a secret when the whole does not.
	stored, isQuoted := store.Redacted(text), func(m pasted.ClusterMatch) bool { return m.Grade >= pasted.Part }
	for _, form := range slices.Compact([]string{stored, text}) {
		if !slices.ContainsFunc(matches, isQuoted) {
			found, err := q.matchForm(ctx, r, form)
			if matches = append(matches, found...); err != nil {
				return nil, false, err
			}
		}
	}
	var joined int64
	if !slices.ContainsFunc(matches, isQuoted) && len(text) < maxGuessed && len(strings.Fields(text)) > 2 {
		if matches, joined, err = q.addGuesses(ctx, r.projectID, stored, matches); err != nil {
			return nil, false, err
		}
	}
	matches, sure = pasted.Choose(matches, joined)
	// Mere signs are in one cluster only by chance.
	return matches, sure && strings.TrimFunc(text, isNoLetter) != "", nil
}

func (q *Reader) matchForm(ctx context.Context, r searchRange, text string) (found []pasted.ClusterMatch, err error) {
	var matches []pasted.Match
	if len(text) < maxTyped {
		if matches, found, err = q.matchLiterally(ctx, r, text); err != nil {
			return nil, err
		}
	}
	if !isOneWord(text) || len(matches)+len(found) == 0 {
		alike, err := q.matchPasted(ctx, r, text)
		if matches = append(matches, alike...); err != nil {
			return nil, err
		}
	}
	homes, err := clusterdb.HomesOf(ctx, q.Store, r.projectID, lists.SortedSet(lists.Map(matches, func(m pasted.Match) int64 { return m.Signature })))
	clusters := map[int64][]int64{}
	for _, home := range homes {
		clusters[home.Signature] = append(clusters[home.Signature], home.Cluster)
	}
	for _, m := range matches {
		for _, id := range clusters[m.Signature] {
			found = append(found, pasted.ClusterMatch{Cluster: id, Match: m})
		}
	}
	return found, err
}

// isOneWord reports whether a text is looked for only as it is, unless nothing has it. A name such as asyncio.TimeoutError
// is not: a signature's example may lack a part that its other failures have.
func isOneWord(text string) bool { return !strings.ContainsFunc(text, isNoLetter) }

func isNoLetter(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// matchLiterally finds a text, in any letter case, in the examples of signatures and in the titles of clusters.
func (q *Reader) matchLiterally(ctx context.Context, r searchRange, text string) (matches []pasted.Match, titled []pasted.ClusterMatch, err error) {
	word := strings.ToLower(text)
	gradeIn := func(whole, lower string) pasted.Grade {
		switch {
		case strings.EqualFold(whole, text):
			return pasted.Whole
		case pasted.HasLowerWord(whole, lower, word):
			return pasted.Part
		}
		return pasted.InWord
	}
	for _, one := range r.examples.containing(text) {
		matches = append(matches, pasted.Match{Signature: one.signature, Grade: gradeIn(one.text, one.text), Share: 1})
	}
	ids, err := q.clustersWithText(ctx, r, text, nil)
	if err != nil {
		return nil, nil, err
	}
	clusters, err := clusterdb.ClustersByID(ctx, q.Store, ids)
	for _, id := range ids {
		// A title is what a list shows, so it counts for more. The others are those of examples that are not in memory.
		m := pasted.Match{Signature: id, Grade: pasted.Part, Share: 1}
		if lower := strings.ToLower(clusters[id].Title); strings.Contains(lower, word) {
			m.Grade, m.Share = gradeIn(clusters[id].Title, lower), 2
		}
		titled = append(titled, pasted.ClusterMatch{Cluster: id, Match: m})
	}
	return matches, titled, err
}

// matchPasted compares a text with every example, and then with the other failures of the signatures that come near.
func (q *Reader) matchPasted(ctx context.Context, r searchRange, text string) ([]pasted.Match, error) {
	known, err := q.failuresIn(ctx, r)
	if err != nil {
		return nil, err
	}
	paste := pasted.NewText(text)
	matches := pasted.Compare(paste, known, text)
	near, ids := map[int64]*pasted.Match{}, []int64{}
	for _, at := range pasted.Nearest(paste, matches, checkedSignatures) {
		near[matches[at].Signature], ids = &matches[at], append(ids, matches[at].Signature)
	}
	if len(ids) > 0 {
		var complete []int64
		complete, err = clusterdb.VisitLatestTexts(ctx, q.Store, ids, checkedFailures/len(ids), func(id int64, failure string) { near[id].Check(paste, failure) })
		for _, id := range complete {
			near[id].Checked = true
		}
	}
	return slices.DeleteFunc(matches, func(m pasted.Match) bool { return m.Grade == pasted.Unlike }), err
}

// A longer text is a log, which is like no one failure.
const maxGuessed = 100_000

// addGuesses adds the cluster that a text would join as a new failure and, if nothing else is near, those with most of its words.
func (q *Reader) addGuesses(ctx context.Context, projectID int32, text string, matches []pasted.ClusterMatch) (_ []pasted.ClusterMatch, joined int64, err error) {
	joined, err = q.wouldJoin(ctx, projectID, text)
	if joined != 0 {
		matches = append(matches, pasted.ClusterMatch{Cluster: joined, Match: pasted.Match{Grade: pasted.Similar}})
	}
	if err != nil || len(matches) > 0 {
		return matches, joined, err
	}
	patterns, err := q.cachesOf(projectID).patterns.Current(ctx, cache.Loader[string, *triage.Patterns]{
		Version: func(ctx context.Context) (string, error) { return clusterdb.PatternsVersion(ctx, q.Store, projectID) },
		Update: func(ctx context.Context, _ *triage.Patterns, _, _ string) (*triage.Patterns, error) {
			clusters, err := clusterdb.Patterns(ctx, q.Store, projectID)
			return triage.NewPatterns(clusters), err
		},
	})
	if err != nil {
		return nil, 0, err
	}
	return lists.Map(patterns.Like(text), func(id int64) pasted.ClusterMatch {
		return pasted.ClusterMatch{Cluster: id, Match: pasted.Match{Grade: pasted.Similar}}
	}), 0, nil
}

// wouldJoin is the cluster of a new failure with this text, of an unknown test and job, or 0.
func (q *Reader) wouldJoin(ctx context.Context, projectID int32, text string) (int64, error) {
	rules, err := clusterdb.Rules(ctx, q.Store, projectID)
	if err != nil {
		return 0, err
	}
	for _, rule := range rules {
		if matcher, err := rule.Compile(); err == nil && rule.Test == "" && rule.Job == "" && matcher.MatchesText(text) {
			return rule.ClusterID, nil
		}
	}
	ids, err := q.PeekClusters(ctx, projectID, []cluster.Signature{cluster.Sign("", text)})
	if err != nil {
		return 0, err
	}
	return ids[0], nil
}

// clustersMatching is for the filter of a list: the clusters that hold a text, and any others that a search for it finds.
func (q *Reader) clustersMatching(ctx context.Context, r searchRange, text string) ([]int64, error) {
	var ids []int64
	// A search finds any other text as it is, too.
	if isOneWord(text) || len(text) >= maxTyped {
		var err error
		if ids, err = q.clustersContaining(ctx, r, text); err != nil || len(ids) > 0 && isOneWord(text) {
			return ids, err
		}
	}
	matches, _, err := q.matchClusters(ctx, r, strings.TrimSpace(text))
	for _, m := range matches {
		ids = append(ids, m.Cluster)
	}
	return append([]int64{}, lists.SortedSet(ids)...), err
}
