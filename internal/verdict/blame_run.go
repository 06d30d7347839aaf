package verdict

import (
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Accused is a failure to be blamed, before its evidence is loaded. Its Symptom is read from Text.
type Accused struct {
	Occurrence
	// Key is its test's.
	Key, Text string
	// ClusterID is 0 for none.
	ClusterID int64
}

// AmidRun revises some accusations in view of all their run's failures, which were given the accusations in whole.
func AmidRun(accusations []Accusation, failures []Accused, whole []Accusation) []Accusation {
	unexplained := map[string]bool{}
	for i, failure := range failures {
		if whole[i].IsUnexplained(failure.Occurrence) {
			unexplained[failure.Key] = true
		}
	}
	for i := range accusations {
		accusations[i] = accusations[i].Amid(len(unexplained))
	}
	return accusations
}

// Blamer blames the failures of one run, and asks for no more evidence than that takes.
type Blamer struct {
	Run *Trial
	// Gather loads what is stored of some failures, and returns a function that picks each one's part.
	Gather func([]Accused) (func(Accused) Suspect, error)
}

// BlameAll gives each failure's blame on its own, before AmidRun.
func (b Blamer) BlameAll(suspects []Accused) ([]Accusation, error) {
	accusations := make([]Accusation, len(suspects))
	for i := range suspects {
		if accusations[i] = Evident(b.Run, suspects[i].Occurrence); accusations[i].Blame == "" {
			suspects[i].Symptom = cluster.SymptomOf(suspects[i].Key, suspects[i].Text)
		}
	}
	for _, weigh := range []func([]Accused) ([]Accusation, error){b.blameOutage, b.excuseByOwnTest, b.blameEach} {
		var doubtful []Accused
		var places []int
		for i := range suspects {
			if accusations[i].Blame == "" {
				doubtful, places = append(doubtful, suspects[i]), append(places, i)
			}
		}
		if len(doubtful) == 0 {
			break
		}
		weighed, err := weigh(doubtful)
		if err != nil {
			return nil, err
		}
		for i, accusation := range weighed {
			accusations[places[i]] = accusation
		}
	}
	return accusations, nil
}

// excuseByOwnTest answers where a test's own failures excuse it. They mostly do, which spares reading those of its cluster.
func (b Blamer) excuseByOwnTest(suspects []Accused) ([]Accusation, error) {
	alone := slices.Clone(suspects)
	for i := range alone {
		// A build's own failures are those of any job, which only its cluster lists.
		if !alone[i].JobLevel {
			alone[i].ClusterID = 0
		}
	}
	accusations, err := b.blameEach(alone)
	for i := range accusations {
		if !accusations[i].Blame.Excused() {
			accusations[i] = Accusation{}
		}
	}
	return accusations, err
}

func (b Blamer) blameEach(suspects []Accused) ([]Accusation, error) {
	evidence, err := b.Gather(suspects)
	if err != nil {
		return nil, err
	}
	return lists.Map(suspects, func(suspect Accused) Accusation { return Blame(b.Run, evidence(suspect)) }), nil
}

// blameOutage spares the many tests of an outage a look at each one's past. It asks once for each cause that many of
// them share, as if of a new test, and answers only where that shows an outage elsewhere.
func (b Blamer) blameOutage(suspects []Accused) ([]Accusation, error) {
	const many = 20
	type cause struct {
		cluster int64
		symptom uint64
	}
	sharers := map[cause][]int{}
	for i, suspect := range suspects {
		if key := (cause{suspect.ClusterID, suspect.Symptom.Hash}); b.Run.Outage && suspect.Finding.InOutage() {
			sharers[key] = append(sharers[key], i)
		}
	}
	var causes []Accused
	for _, places := range sharers {
		if first := suspects[places[0]]; len(places) >= many {
			first.Test = 0
			causes = append(causes, first)
		}
	}
	if len(causes) == 0 {
		return nil, nil
	}
	evidence, err := b.Gather(causes)
	if err != nil {
		return nil, err
	}
	accusations := make([]Accusation, len(suspects))
	for _, shared := range causes {
		suspect := evidence(shared)
		// The change's own runs would read as passes of the same code, which only each test's past can show.
		suspect.Trials = slices.DeleteFunc(slices.Clone(suspect.Recent), func(t *Trial) bool { return t.Side == OwnChange })
		if accusation := Blame(b.Run, suspect); accusation.Blame == ci.BlameInfrastructure && !accusation.Weak {
			for _, i := range sharers[cause{shared.ClusterID, shared.Symptom.Hash}] {
				accusations[i] = accusation
			}
		}
	}
	return accusations, nil
}
