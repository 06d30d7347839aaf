package curation

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestConditions(t *testing.T) {
	failure := Failure{Job: "ci-e2e-arm64", Suite: "e2e", Test: `[sig-node] Pods restart\retry`, Text: "step 3\nquota CPUS exceeded\nexit 1"}
	for condition, want := range map[Condition]bool{
		{Text: `quota \w+ exceeded`}:          true,
		{Text: `^quota.*exceeded$`}:           true,
		{Text: `QUOTA`}:                       false,
		{Text: `(?i)QUOTA`}:                   true,
		{Test: "[sig-node] *"}:                true,
		{Test: `e2e.[sig-node] Pods*\retry`}:  true,
		{Test: `*restart\*`}:                  true,
		{Test: "Pods restart"}:                false,
		{Job: "ci-*-arm??"}:                   true,
		{Job: "ci-e2e"}:                       false,
		{Text: "quota", Job: "pull-*"}:        false,
		{Text: "quota", Test: "*", Job: "c*"}: true,
	} {
		if matcher, err := condition.Compile(); err != nil || matcher.Matches(failure) != want {
			t.Errorf("%+v: %v, want %v", condition, err, want)
		}
	}
}

func TestFaultsNameTheirField(t *testing.T) {
	some := Condition{Job: "*"}
	for rule, want := range map[Rule]string{
		{Name: "a b", Condition: some}: "name",
		{Name: "a"}:                    "text",
		{Name: "a", Condition: Condition{Text: "(open"}}:                "text",
		{Name: "a", Condition: Condition{Test: "\xff"}}:                 "test",
		{Name: "a", Condition: some, Issue: "#12"}:                      "issue",
		{Name: "a", Condition: some, Issue: "o/r#-1"}:                   "issue",
		{Name: "a", Condition: some, Title: "two\nlines"}:               "title",
		{Name: "a", Condition: some, Title: strings.Repeat("long", 99)}: "title",
		{Name: "a", Condition: some, Title: "own", Cluster: 3}:          "title",
	} {
		var fault *FieldError
		if err := rule.Check(); !errors.As(err, &fault) || fault.Field != want {
			t.Errorf("%+v: got %v, want a fault in %s", rule, err, want)
		}
	}
}

func TestSuccession(t *testing.T) {
	type ids = map[int64]int64
	for _, test := range []struct {
		why               string
		leaders           ids
		moves             []Move
		homes, successors ids
	}{
		{"unchanged", ids{1: 1, 2: 1}, []Move{{10, false, 1, 5}, {10, false, 2, 1}}, ids{1: 10, 2: 10}, ids{}},
		{"split: the larger part keeps the id", ids{1: 1, 2: 2}, []Move{{10, false, 1, 1}, {10, false, 2, 9}}, ids{1: -1, 2: 10}, ids{}},
		{"joined: the smaller leads to the larger", ids{1: 1, 2: 1}, []Move{{10, false, 1, 1}, {11, false, 2, 9}}, ids{1: 11, 2: 11}, ids{10: 11}},
		{"a person's merge stays", ids{1: 1, 2: 2, 3: 2}, []Move{{10, true, 1, 1}, {10, true, 2, 1}}, ids{1: 10, 2: 10, 3: 10}, ids{}},
		{"a person's split stays", ids{1: 1, 2: 1}, []Move{{10, true, 1, 1}, {11, true, 2, 1}}, ids{1: 10, 2: 11}, ids{}},
		{"a decided cluster stays whole", ids{1: 1, 2: 2}, []Move{{20, false, 1, 1}, {20, false, 2, 9}}, ids{1: 20, 2: 20}, ids{}},
		{"it takes in new variants, and no other cluster", ids{1: 1, 2: 1, 3: 1}, []Move{{20, false, 1, 1}, {11, false, 2, 9}}, ids{1: 20, 2: 11, 3: 20}, ids{}},
		{"nor a part of one", ids{1: 1, 2: 1, 3: 3}, []Move{{20, false, 1, 1}, {11, false, 2, 1}, {11, false, 3, 9}}, ids{1: 20, 2: -2, 3: 11}, ids{}},
		{"a split that no signature tells apart", ids{1: 1}, []Move{{10, true, 1, 1}, {11, true, 1, 2}}, ids{1: 11}, ids{10: 11}},
	} {
		got := Succeed(test.leaders, test.moves, []int64{20})
		if diff := cmp.Diff([]ids{test.homes, test.successors}, []ids{got.Homes, got.Successors}); diff != "" {
			t.Errorf("%s:\n%s", test.why, diff)
		}
	}
}

func TestEveryOldIDStillLeadsToSomeOfItsFailures(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for range 500 {
		leaders := map[int64]int64{}
		for signature := int64(1); signature <= 12; signature++ {
			if leaders[signature] = leaders[1+random.Int64N(signature+4)]; leaders[signature] == 0 {
				leaders[signature] = signature
			}
		}
		moves := make([]Move, 1+random.IntN(15))
		for i := range moves {
			old := 100 + random.Int64N(8)
			moves[i] = Move{old, old%4 == 0, 1 + random.Int64N(12), 1 + random.IntN(5)}
		}
		s := Succeed(leaders, moves, []int64{101, 102})
		reached := map[int64]bool{}
		for _, move := range moves {
			home := s.Homes[move.Signature]
			reached[move.OldCluster] = reached[move.OldCluster] || home == move.OldCluster || home == s.Successors[move.OldCluster]
			if s.Successors[home] != 0 {
				t.Fatalf("signature %d is in cluster %d, which is gone: %v %v", move.Signature, home, leaders, moves)
			}
		}
		for old, ok := range reached {
			if !ok {
				t.Fatalf("cluster %d leads to none of its failures: %v %v", old, leaders, moves)
			}
		}
	}
}
