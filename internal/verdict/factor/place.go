package factor

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/flakeline/flakeline/internal/util/lists"
)

func shards(runs []Run) []Factor {
	return withinJobs(runs, Shard, maxChance, func(p Part) string { return p.Shard })
}

func runners(runs []Run) []Factor {
	return withinJobs(runs, Runner, maxChance/2, func(p Part) string { return p.Runner })
}

// withinJobs compares a job's runs only with each other, so what all of them share says nothing.
func withinJobs(runs []Run, kind Kind, allowance float64, valueOf func(Part) string) []Factor {
	failures, uses := map[string]int{}, map[string]int{}
	for _, run := range runs {
		for _, part := range run.Parts {
			uses[valueOf(part)]++
			failures[valueOf(part)] += one(part.Failed)
		}
	}
	// A runner that serves once and is thrown away could never be a finding.
	maps.DeleteFunc(failures, func(value string, _ int) bool { return value == "" || uses[value] < LeastFailures })
	found := strongest(failures, allowance, func(value string) (trials []trial) {
		for _, run := range runs {
			for _, part := range run.Parts {
				if own := valueOf(part); own != "" {
					trials = append(trials, trial{int64(run.History), own == value, part.Failed})
				}
			}
		}
		return trials
	})
	return lists.Map(found, func(t tried[string]) Factor { return Factor{Kind: kind, Value: t.value, Counts: t.Counts} })
}

// These are the ways in which platforms differ: the system, the processor, and all that the CI says, such as ubuntu-24.04.
const (
	system = iota
	processor
	stated
)

type platformTraits [3]string

type platformWord struct {
	trait int
	name  string
}

var platformWords = func() map[string]platformWord {
	words := map[string]platformWord{}
	for word, spellings := range map[platformWord]string{
		{system, "Linux"}: "linux ubuntu debian fedora centos rhel alpine", {system, "Windows"}: "windows win win32 win64", {system, "macOS"}: "macos mac osx darwin",
		{system, "FreeBSD"}: "freebsd", {processor, "x86-64"}: "amd64 x64", {processor, "ARM"}: "arm arm64 aarch64", {processor, "s390x"}: "s390x", {processor, "ppc64le"}: "ppc64le",
	} {
		for spelling := range strings.FieldsSeq(spellings) {
			words[spelling] = word
		}
	}
	return words
}()

// platformOf prefers the names of the shard and the job, since reports may be uploaded from another machine than the one that made them.
func platformOf(job string, part Part) (traits platformTraits) {
	names := strings.ReplaceAll(strings.ToLower(part.Shard+" "+job+" "+part.Platform), "x86_64", "amd64")
	for word := range strings.FieldsFuncSeq(names, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if known, is := platformWords[word]; is {
			traits[known.trait] = cmp.Or(traits[known.trait], known.name)
		}
	}
	traits[stated] = part.Platform
	return traits
}

// platform compares across jobs, as a matrix mostly has one for each platform.
func platform(runs []Run) []Factor {
	type placed struct {
		job    string
		traits platformTraits
		failed bool
	}
	var parts []placed
	failures, traitOf := map[string]int{}, map[string]int{}
	known := map[[3]string]platformTraits{}
	for _, run := range runs {
		for _, part := range run.Parts {
			key := [3]string{run.Job, part.Shard, part.Platform}
			if _, found := known[key]; !found {
				known[key] = platformOf(run.Job, part)
			}
			p := placed{run.Job, known[key], part.Failed}
			parts = append(parts, p)
			for trait, value := range p.traits {
				traitOf[value], failures[value] = trait, failures[value]+one(p.failed)
			}
		}
	}
	delete(failures, "")
	// Windows and windows/amd64 are one trial if they name the same runs, and what all runs have is none.
	named := map[string]bool{strings.Repeat("1", len(known)): true}
	places := slices.Collect(maps.Values(known))
	for _, value := range slices.SortedFunc(maps.Keys(failures), func(a, b string) int { return cmp.Or(traitOf[a]-traitOf[b], cmp.Compare(a, b)) }) {
		has := string(lists.Map(places, func(traits platformTraits) byte { return '0' + byte(one(traits[traitOf[value]] == value)) }))
		if named[has] {
			delete(failures, value)
		}
		named[has] = true
	}
	found := strongest(failures, maxChance/2, func(value string) (trials []trial) {
		byJob, trait := map[string]Counts{}, traitOf[value]
		for _, p := range parts {
			// Jobs name their processor only where it is unusual.
			if own := p.traits[trait]; own != "" || trait == processor {
				c := byJob[p.job]
				c.add(own == value, p.failed)
				byJob[p.job], trials = c, append(trials, trial{0, own == value, p.failed})
			}
		}
		if isOneJobs(byJob) {
			return nil
		}
		return trials
	})
	return lists.Map(found[:min(len(found), 1)], func(t tried[string]) Factor { return Factor{Kind: Platform, Value: t.value, Counts: t.Counts} })
}

// isOneJobs reports whether a platform's failures are just those of one job that runs nowhere else, while its other jobs do no worse than the rest.
func isOneJobs(byJob map[string]Counts) bool {
	worst := slices.MaxFunc(slices.Sorted(maps.Keys(byJob)), func(a, b string) int { return byJob[a].Failed - byJob[b].Failed })
	var rest Counts
	for job, c := range byJob {
		if job != worst {
			rest = rest.plus(c)
		}
	}
	return byJob[worst].OtherRuns == 0 && rest.Runs > 0 && rest.Failed*rest.OtherRuns <= rest.OtherFailed*rest.Runs
}
