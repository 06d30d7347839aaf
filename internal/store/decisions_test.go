package store_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

var decisionSeeds = flag.Int("decision-seeds", 4, "how many random sequences of edits to try")

func (r results) decide(id int64, change func(*curation.Decisions)) {
	r.t.Helper()
	r.must(r.st.ChangeResults(r.t.Context(), r.project.ID, func(tx pgx.Tx) error {
		return clusterdb.Decide(r.t.Context(), tx, r.project.ID, []int64{id}, change)
	}))
}

func (r results) review(id int64, review curation.Review) {
	r.decide(id, func(d *curation.Decisions) { d.Review = review })
}

func (r results) mute(id int64) {
	r.must(clusterdb.MuteCluster(r.t.Context(), r.st, r.project.ID, id, time.Now().Add(time.Hour)))
}

func (r results) merge(consent curation.Consent, into int64, others ...int64) error {
	return clusterdb.MergeClusters(r.t.Context(), r.st, r.project.ID, into, others, consent)
}

func (r results) unmerge(id int64) error {
	return clusterdb.UnmergeCluster(r.t.Context(), r.st, r.project.ID, id)
}

func (r results) rule(name string, rule curation.Rule, consent curation.Consent) error {
	rule.Name = name
	err := clusterdb.PutRule(r.t.Context(), r.st, r.project.ID, rule, consent)
	r.deliver()
	return err
}

func (r results) unrule(name string, consent curation.Consent) error {
	err := clusterdb.DeleteRule(r.t.Context(), r.st, r.project.ID, name, consent)
	r.deliver()
	return err
}

// decided is groups, each with its decisions.
func (r results) decided() []string {
	lines := r.groups()
	for i := range lines {
		var id int64
		storetest.Must(fmt.Sscanf(lines[i], "%d:", &id))
		c := r.leadsTo(id)
		if c.MutedUntil != nil {
			lines[i] += " muted"
		}
		if c.Review != "" {
			lines[i] += " " + string(c.Review)
		}
	}
	return lines
}

func effectsIn(err error) (kinds []string) {
	if refused, is := errors.AsType[*curation.ConflictError](err); is {
		for _, e := range refused.Effects {
			kinds = append(kinds, fmt.Sprint(e.Kind, " ", e.Cluster))
		}
	}
	return kinds
}

func TestUndoingAMergeGivesBackIDTitleRulesAndDecisions(t *testing.T) {
	r := newResults(t)
	r.deliver(build(1, reportOf("a", "A: "+quota, "B: "+checksum, "C: "+onRestore, "Z: the pool has no zone")))
	r.must(clusterdb.RenameCluster(t.Context(), r.st, r.project.ID, 3, "Restores are refused"))
	r.mute(3)
	r.review(1, curation.Approved)
	r.must(r.rule("zones", curation.Rule{Condition: curation.Condition{Text: "zone"}, Cluster: 3}, curation.NoConflict))

	wantEqual(t, effectsIn(r.merge(curation.NoChange, 2, 3)), []string{"mute 2", "title 3"})
	r.must(r.merge(curation.NoConflict, 2, 3))
	wantEqual(t, effectsIn(r.merge(curation.NoConflict, 1, 2)), []string{"approval 1", "approval 1"})
	wantEqual(t, r.decided(), []string{"1: A approved", "2: B C Z muted"})
	r.must(r.merge(curation.AnyChange, 1, 2))
	r.deliver(build(2, reportOf("a", "D: "+onExport)))
	r.ageAlgorithm()
	r.deliver()
	wantEqual(t, r.decided(), []string{"1: A B C D Z muted mixed"})

	r.must(r.unmerge(2))
	wantEqual(t, r.decided(), []string{"1: A approved", "2: B C D Z muted"})
	// Splitting off the side that was kept undoes the merge too.
	wantEqual(t, r.splitOff(2, checksum), 2)
	wantEqual(t, r.decided(), []string{"1: A approved", "2: B", "3: C D Z muted"})
	wantEqual(t, []string{r.leadsTo(2).Title, r.leadsTo(3).Title}, []string{"pkg B: " + checksum, "Restores are refused"})
	wantEqual(t, errors.Is(r.unmerge(3), clusterdb.ErrNotMerged), true)
}

func TestASplitLeavesIDAndTitleWithAClustersOwnFailures(t *testing.T) {
	for _, c := range []struct {
		name    string
		titled  []int64
		leaving []int
		home    int64
		want    []string
	}{
		{"the merged ones leave", []int64{1}, []int{1, 2}, 2, []string{"1: A", "2: B C"}},
		{"its own leave", []int64{1}, []int{0}, 1, []string{"1: A", "2: B C"}},
		{"a merged one has a title", []int64{1, 2}, []int{0}, 1, []string{"1: A", "3: B C"}},
		{"all have titles", []int64{1, 2, 3}, []int{0}, 1, []string{"1: A", "4: B C"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newResults(t)
			r.deliver(build(1, reportOf("a", "A: "+quota, "B: "+checksum, "C: "+onRestore)))
			for _, id := range c.titled {
				r.must(clusterdb.RenameCluster(t.Context(), r.st, r.project.ID, id, fmt.Sprint("Title ", id)))
			}
			before := []clusterdb.Cluster{r.leadsTo(1), r.leadsTo(2), r.leadsTo(3)}
			r.must(r.merge(curation.NoConflict, 1, 2, 3))
			members := storetest.Must(clusterdb.Members(t.Context(), r.st, 1, 0, 9))
			var hashes []string
			for _, at := range c.leaving {
				hashes = append(hashes, members[at].Hash)
			}
			wantEqual(t, storetest.Must(clusterdb.SplitCluster(t.Context(), r.st, r.project.ID, 1, hashes)), c.home)
			wantEqual(t, r.groups(), c.want)
			together := r.leadsTo(2).ID
			for _, merged := range storetest.Must(clusterdb.MergedClusters(t.Context(), r.st, together)) {
				r.must(r.unmerge(merged.ID))
			}
			wantEqual(t, r.groups(), []string{"1: A", "2: B", "3: C"})
			wantEqual(t, []clusterdb.Cluster{r.leadsTo(1), r.leadsTo(2), r.leadsTo(3)}, before)
			wantEqual(t, r.leadsTo(together).ID, min(together, 3))
		})
	}
}

func TestDecisionsGoThroughRulesWithTheirFailures(t *testing.T) {
	r := newResults(t)
	r.deliver(build(1, reportOf("a", "A: "+quota, "B: "+checksum, "C: "+checksum)))
	r.review(1, curation.Dismissed)
	r.review(2, curation.Approved)
	both := curation.Rule{Condition: curation.Condition{Text: "quota|checksum"}}
	wantEqual(t, effectsIn(r.rule("r", both, curation.NoConflict)), []string{"approval 2"})
	r.must(r.rule("r", both, curation.AnyChange))
	wantEqual(t, r.decided(), []string{"4: A B C dismissed"})
	r.must(r.rule("r", curation.Rule{Condition: curation.Condition{Test: "C"}}, curation.NoChange))
	wantEqual(t, r.decided(), []string{"1: A dismissed", "2: B approved", "4: C approved"})

	// B and C have one signature, and yet a decision on one is none on the other, nor on the next failures.
	r.mute(2)
	r.deliver(build(2, reportOf("a", "B: "+checksum, "C: "+checksum, "C: the pool has no zone")))
	wantEqual(t, r.decided(), []string{"1: A dismissed", "2: B muted approved", "4: C approved"})
	wantEqual(t, effectsIn(r.unrule("r", curation.NoConflict)), []string{"approval 4"})
	r.must(r.unrule("r", curation.AnyChange))
	wantEqual(t, r.decided(), []string{"1: A dismissed", "2: B C muted approved", "5: C approved"})
}

func TestAConfigRuleDoesNotDestroyAnotherOfItsName(t *testing.T) {
	r := newResults(t)
	r.deliver(build(1, reportOf("a", "A: "+quota, "B: "+checksum)))
	r.must(r.rule("r", curation.Rule{Condition: curation.Condition{Text: "quota"}}, curation.NoChange))
	r.must(clusterdb.SetConfigRules(t.Context(), r.st, r.project.ID, []curation.Rule{{Name: "r", Condition: curation.Condition{Text: "checksum"}}}, curation.NoChange))
	rules := storetest.Must(clusterdb.Rules(t.Context(), r.st, r.project.ID))
	wantEqual(t, fmt.Sprintln(len(rules), rules[0].Name, rules[0].Text, rules[1].Name, rules[1].Text), "2 r checksum r.1 quota\n")
}

// Each failure remembers what was last decided about it. No edit may lift its mute or dismissal, or approve it,
// and one that needs no consent may change nothing at all.
func TestDecisionsStayWithTheirFailuresThroughAnyEdits(t *testing.T) {
	texts := []string{quota, checksum, onRestore, onExport, onExported, "the pool has no zone", "lease 17 expired at 10:04:11"}
	conditions := []curation.Condition{{Text: "quota|checksum"}, {Text: "export"}, {Test: "A"}, {Test: "B", Text: "webhook|zone"}, {Text: "lease|restore"}}
	first := newResults(t)
	for seed := range uint64(*decisionSeeds) {
		r, random := first.sibling(fmt.Sprint("seed", seed)), rand.New(rand.NewPCG(seed, 19))
		builds := 0
		fail := func() {
			builds++
			r.deliver(build(builds, reportOf("a", "A: "+texts[random.IntN(len(texts))], "B: "+texts[random.IntN(len(texts))], "C: "+texts[random.IntN(len(texts))])))
		}
		type standing struct {
			Muted  bool
			Review curation.Review
		}
		where := func() map[int64]int64 {
			return storetest.Must(store.Map[int64, int64](t.Context(), r.st, `SELECT id, cluster_id FROM failures WHERE project_id = $1`, r.project.ID))
		}
		standings := func() map[int64]standing {
			all, decisions := map[int64]standing{}, storetest.Must(clusterdb.ClusterDecisions(t.Context(), r.st, r.project.ID))
			for failure, id := range where() {
				all[failure] = standing{!decisions[id].MutedUntil.IsZero(), decisions[id].Review}
			}
			return all
		}
		fail()
		fail()
		decided, story := standings(), ""
		for range 40 {
			was, homes := standings(), where()
			ids := storetest.Must(store.Column[int64](t.Context(), r.st, `SELECT DISTINCT cluster_id FROM failures WHERE project_id = $1 ORDER BY 1`, r.project.ID))
			a, b, name := ids[random.IntN(len(ids))], ids[random.IntN(len(ids))], fmt.Sprint("r", random.IntN(2))
			consent := []curation.Consent{curation.NoChange, curation.AnyChange}[random.IntN(2)]
			note := func(change func(*standing)) {
				for failure, d := range decided {
					if homes[failure] == a {
						change(&d)
						decided[failure] = d
					}
				}
			}
			var err error
			unchanged, step := false, random.IntN(11)
			switch step {
			case 0:
				muted := !was[slices.Min(keysOf(homes, a))].Muted
				r.must(clusterdb.MuteCluster(t.Context(), r.st, r.project.ID, a, map[bool]time.Time{true: time.Now().AddDate(1, 0, 0).Truncate(24 * time.Hour)}[muted]))
				note(func(s *standing) { s.Muted = muted })
			case 1, 2:
				review := []curation.Review{"", curation.Approved, curation.Dismissed}[random.IntN(3)]
				r.review(a, review)
				note(func(s *standing) { s.Review = review })
			case 3, 4:
				err, unchanged = r.merge(consent, a, b), consent == curation.NoChange
			case 5:
				if merged := storetest.Must(clusterdb.MergedClusters(t.Context(), r.st, a)); len(merged) > 0 {
					err = r.unmerge(merged[random.IntN(len(merged))].ID)
				} else if members := storetest.Must(clusterdb.Members(t.Context(), r.st, a, 0, 9)); len(members) > 1 {
					r.splitOff(a, members[random.IntN(len(members))].Example)
				}
			case 6, 7:
				err = r.rule(name, curation.Rule{Condition: conditions[random.IntN(len(conditions))], Cluster: a * random.Int64N(2)}, consent)
			case 8:
				if err = r.unrule(name, consent); errors.Is(err, store.ErrNotFound) {
					err = nil
				}
			case 9:
				if consent == curation.NoChange {
					r.ageAlgorithm()
				} else { // Most signatures keep their hash.
					storetest.Must(r.st.Exec(t.Context(), `UPDATE signatures SET version = -$2::int WHERE project_id = $1 AND NOT retired`, r.project.ID, 100*len(story)+1))
				}
				r.deliver()
			case 10:
				fail()
			}
			if unchanged = unchanged || effectsIn(err) != nil; effectsIn(err) == nil {
				r.must(err)
			}
			story += fmt.Sprintf("\n%d on %d, %d, %s, consent %d: %v %v", step, a, b, name, consent, effectsIn(err), r.decided())
			for failure, is := range standings() {
				want, known := decided[failure]
				asked := consent == curation.NoChange && step >= 3 && step != 5 && step < 9
				switch {
				case !known:
					// A new failure is under whatever the others of its signature are, which need not be all that its cluster is.
					decided[failure] = standing{Review: "new"}
				case want.Muted && !is.Muted, want.Review == curation.Dismissed && is.Review != curation.Dismissed,
					is.Review == curation.Approved && want.Review != curation.Approved && want.Review != "new",
					unchanged && is != was[failure] && is.Review != curation.PartlyApproved,
					asked && was[failure].Review == curation.Approved && is.Review != curation.Approved,
					asked && (is.Muted && !was[failure].Muted || is.Review == curation.Dismissed && was[failure].Review != curation.Dismissed):
					t.Fatalf("seed %d: failure %d of cluster %d was decided %v, stood %v, and stands %v:%s", seed, failure, homes[failure], want, was[failure], is, story)
				}
			}
		}
	}
}

func keysOf(m map[int64]int64, value int64) (keys []int64) {
	for key, v := range m {
		if v == value {
			keys = append(keys, key)
		}
	}
	return keys
}
