package buildlog

import (
	"bytes"
	"regexp"
)

// Checkout is a step of actions/checkout, as far as it got. GitHub may have masked any part of Repo and Ref as ***.
type Checkout struct {
	Repo string
	// Ref is as the step gave it to git: refs/remotes/origin/main, refs/tags/v1 or a commit. If it never did,
	// it is the step's input, which is empty by default.
	Ref string
	// Commit is empty unless the log shows all of it.
	Commit string
	// AfterTests means that the log shows tests, and all of them before this step.
	AfterTests bool

	resultsBefore int
}

const (
	// The runner puts a time and a space before each line.
	stampLength = len("2006-01-02T15:04:05.0000000Z ")
	// No job has this many, so a log that does takes no more memory.
	maxCheckouts = 100
)

var (
	gitCheckout = regexp.MustCompile(`^(?:##)?\[command\].*git(?:\.exe)?"? checkout .*--force (?:-B \S+ )?(\S+)`)
	gitLog      = regexp.MustCompile(`^(?:##)?\[command\].*git(?:\.exe)?"? log -1`)
	// Versions of the action print it bare, in quotes, or as git log does.
	printedCommit = regexp.MustCompile(`^(?:commit |')?([0-9a-f]{40}|[0-9a-f]{64})(?:$|[' ])`)
)

// CheckoutReader finds the checkouts in a log of GitHub Actions.
type CheckoutReader struct {
	all  []Checkout
	step loggedStep
}

// loggedStep is what is known of the step under way.
type loggedStep struct {
	refInput           string
	inInputs, afterLog bool
	// checkout is nil in other steps, and once this one has shown its commit.
	checkout *Checkout
}

// Read takes a line, and how many results of tests came before it.
func (c *CheckoutReader) Read(line []byte, results int) {
	_, line = cutStamp(line)
	if bytes.HasPrefix(line, []byte("##[group]Run ")) {
		c.step = loggedStep{}
	} else if repo, begins := bytes.CutPrefix(line, []byte("Syncing repository: ")); begins && len(c.all) < maxCheckouts {
		c.all = append(c.all, Checkout{Repo: string(repo), Ref: c.step.refInput, resultsBefore: results})
		c.step = loggedStep{checkout: &c.all[len(c.all)-1]}
	} else {
		c.step.read(line)
	}
}

func (s *loggedStep) read(line []byte) {
	if s.checkout == nil {
		s.inInputs = string(line) == "with:" || s.inInputs && bytes.HasPrefix(line, []byte("  "))
		if ref, found := bytes.CutPrefix(line, []byte("  ref: ")); found && s.inInputs {
			s.refInput = string(ref)
		}
	} else if match := gitCheckout.FindSubmatch(line); match != nil {
		s.checkout.Ref, s.afterLog = string(match[1]), false
	} else if match := printedCommit.FindSubmatch(line); match != nil && s.afterLog {
		s.checkout.Commit, s.checkout = string(match[1]), nil
	} else {
		s.afterLog = s.afterLog || gitLog.Match(line)
	}
}

func (c *CheckoutReader) Finish(results int) []Checkout {
	for i := range c.all {
		c.all[i].AfterTests = results > 0 && c.all[i].resultsBefore == results
	}
	return c.all
}
