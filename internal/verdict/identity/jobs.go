// Package identity decides which names are one test, and holds the rules by which a job or a test keeps its history through a rename.
package identity

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// JobRule gives the jobs that it matches a stable name, the branch that they really test, or both.
// It is stored, so its JSON never changes.
type JobRule struct {
	// Match is a regular expression for the whole of the CI's name. Name and Branch may use its groups, as $1.
	Match  string `json:"match" yaml:"match"`
	Name   string `json:"name,omitempty" yaml:"name"`
	Branch string `json:"branch,omitempty" yaml:"branch"`
}

// Jobs are rules ready for use. The zero value changes nothing.
type Jobs struct {
	rules    []JobRule
	patterns []*regexp.Regexp
	// claims are by their keys.
	claims map[string]claimed
}

var groupReference = regexp.MustCompile(`\$(?:\$|\{(\w+)\}|(\w+))`)

// CompileJobs names the first rule that is at fault.
func CompileJobs(rules []JobRule) (Jobs, error) {
	jobs := Jobs{rules: rules}
	for i, rule := range rules {
		pattern, err := rule.compile()
		if err != nil {
			return Jobs{}, fmt.Errorf("job rule %d: %w", i+1, err)
		}
		jobs.patterns = append(jobs.patterns, pattern)
	}
	return jobs, nil
}

func (r JobRule) compile() (*regexp.Regexp, error) {
	if r.Match == "" || r.Name == "" && r.Branch == "" {
		return nil, errors.New("it needs match, and name or branch")
	}
	if _, err := regexp.Compile(r.Match); err != nil {
		return nil, fmt.Errorf("match: %w", err)
	}
	pattern, err := regexp.Compile(`^(?:` + r.Match + `)$`)
	if err != nil {
		return nil, fmt.Errorf("match: %w", err)
	}
	// A group that does not exist would silently give nothing.
	for _, reference := range groupReference.FindAllStringSubmatch(r.Name+" "+r.Branch, -1) {
		group := reference[1] + reference[2]
		number, notNumber := strconv.Atoi(group)
		if group != "" && (notNumber != nil || number > pattern.NumSubexp()) && !slices.Contains(pattern.SubexpNames(), group) {
			return nil, fmt.Errorf("match has no group %s; before a letter, digit or _, write a group as ${1}", reference[0])
		}
	}
	return pattern, nil
}

// Apply gives a run's job and branch. Each comes from the first matching rule that gives one.
func (j Jobs) Apply(key, ciBranch string) (job, branch string) {
	claim, isClaimed := j.claims[key]
	if !isClaimed {
		return j.apply(key, ciBranch, nil)
	}
	if job, branch = j.apply(claim.Name, ciBranch, nil); !claim.apart {
		return job, branch
	}
	// A rule that fits the job without its repository too was not written to join repositories.
	return j.apply(Qualified(claim.Repo, job), branch, &job)
}

// apply passes over the rules that also match except, unless that is nil.
func (j Jobs) apply(ciJob, ciBranch string, except *string) (job, branch string) {
	job, branch = ciJob, ciBranch
	for i, pattern := range slices.Backward(j.patterns) {
		groups := pattern.FindStringSubmatchIndex(ciJob)
		if groups == nil || except != nil && pattern.MatchString(*except) {
			continue
		}
		if name := strings.TrimSpace(string(pattern.ExpandString(nil, j.rules[i].Name, ciJob, groups))); name != "" {
			job = name
		}
		if name := strings.TrimSpace(string(pattern.ExpandString(nil, j.rules[i].Branch, ciJob, groups))); name != "" {
			branch = name
		}
	}
	return job, branch
}

// FixedBranches are those that rules name outright, with no group.
func (j Jobs) FixedBranches() (branches []string) {
	for _, rule := range j.rules {
		if branch := strings.TrimSpace(rule.Branch); branch != "" && !strings.Contains(branch, "$") {
			branches = append(branches, branch)
		}
	}
	return branches
}
