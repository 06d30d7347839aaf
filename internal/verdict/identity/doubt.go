package identity

import (
	"cmp"
	"slices"
)

// Doubt says where the runs could show that the names of a test are several tests. It is stored, so the values never change.
type Doubt int16

const (
	NoDoubt Doubt = 0
	// InJob is for names that differ in what a job's set-up decides, such as the suite or target framework.
	InJob Doubt = 1
	// OnBranch is for names in different files or modules, or with different fixed parameters, which are two tests even if different jobs run them.
	OnBranch Doubt = 2
)

// DoubtOf looks at the members of one test.
func DoubtOf(members []Member) Doubt {
	doubt := NoDoubt
	if len(members) < 2 {
		return doubt
	}
	var first traits
	parameters := members[0].parameters()
	for i, m := range members {
		for t, value := range m.traits() {
			switch first[t] = cmp.Or(first[t], value); {
			case value == "" || value == first[t]:
			case trait(t) <= byFile:
				return OnBranch
			default:
				doubt = InJob
			}
		}
		if i > 0 && m.parameters() != parameters {
			return OnBranch
		}
	}
	return doubt
}

// AddsDoubt is false of a new name that differs from its test's earlier ones only as they do among themselves: in a port, path or time.
func AddsDoubt(earlier []Member, m Member) bool {
	traits := m.traits()
	return !slices.ContainsFunc(earlier, func(e Member) bool { return e.traits() == traits }) ||
		!slices.ContainsFunc(earlier, func(e Member) bool { return e.parameters() != earlier[0].parameters() })
}
