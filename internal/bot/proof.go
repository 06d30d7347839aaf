package bot

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/verdict/proof"
)

// proofOf is that of the cluster which lacks the most clean runs or, once all are proven, of the one that failed last.
func (p *planner) proofOf(clusters []int64) (slowest proof.Proof) {
	lacking := func(of proof.Proof) int { return max(0, of.Needed-of.Clean) }
	for _, cluster := range clusters {
		own := p.Proofs[cluster]
		if lacking(own) > lacking(slowest) || lacking(own) == lacking(slowest) && own.Last.After(slowest.Last) {
			slowest = own
		}
	}
	return slowest
}

// isOver reports whether a cause is proven fixed, and only pull requests still list it: their states change only as they run.
// A mainline's state must agree with a proof, as real flakes come in bursts and an issue should not be closed between two.
func (f *Facts) isOver(cause ci.Cause) bool {
	return f.Proofs[cause.ClusterID].Proven() && !slices.ContainsFunc(cause.Tests, func(t ci.AffectedTest) bool { return !t.Presubmit })
}

// stopped reports whether clean runs have ruled out the old failure rate of the clusters.
func (p *planner) stopped(clusters []int64) (_ proof.Proof, ruledOut bool) {
	slowest := p.proofOf(clusters)
	for _, cluster := range clusters {
		if p.failing[cluster] {
			return slowest, false
		}
	}
	return slowest, slowest.Proven()
}

// whyStopped words a complete proof.
func whyStopped(of proof.Proof) string {
	return strings.TrimSpace(fmt.Sprintf("It was last seen on %s, and its tests have since passed in %s. %s", date(of.Last), words.Count(of.Clean, "run"), of.Repeated())) +
		" " + of.OldRate() + " At that rate, so many clean runs have a chance of under 1%."
}

// proofLead begins the last line of the bot's section. That line is kept up to date by itself, since a proof
// goes on long after its cause has left the facts from which the rest is worded.
const proofLead = "**Proof of a fix:** "

// withProof ends a body with the line on its proof, in place of any earlier one.
func withProof(body string, of proof.Proof) string {
	body = strings.TrimRight(body, "\n")
	if end := strings.LastIndex(body, "\n") + 1; strings.HasPrefix(body[end:], proofLead) {
		body = strings.TrimRight(body[:end], "\n")
	}
	if of.Failed == 0 {
		return body + "\n"
	}
	line := of.Progress() + ". " + of.Repeated() + " " + of.OldRate() + " " + of.Lacking(func(name string) string { return code(name, longestJob) })
	if of.Proven() {
		line += " That rate is ruled out. Flakeline closes an issue once its tests also count as passing."
	}
	if v := of.Verification; v != nil {
		line += fmt.Sprintf(" On %s, `flakeline verify` %s.", date(v.At), v)
	}
	return body + "\n\n" + proofLead + words.OneLine(line) + "\n"
}

// quarterOf is how many quarters of a proof are complete.
func quarterOf(of proof.Proof) int64 { return int64(4 * min(of.Clean, of.Needed) / max(1, of.Needed)) }

// withProgress has a write to an issue bring that line up to date too, unless a person has edited the bot's section.
func (p *planner) withProgress(f *filing, d Draft) Draft {
	was, intact := f.ownText()
	if !intact {
		return d
	}
	of := p.proofOf(f.allClusters())
	if text := withProof(was, of); text != was {
		d.Body, d.mark.quarter = text, quarterOf(of)
	}
	return d
}

// showProgress edits an issue once a day, and sooner for a verification or another quarter of the proof.
// A flake that goes on often gets a quarter of the way, so only the loss of half a proof is news at once.
func (p *planner) showProgress(f *filing) {
	of := p.proofOf(f.allClusters())
	due := p.now.Sub(time.Unix(f.mark.at, 0)) >= day || of.Verification != nil && of.Verification.At.Unix() > f.mark.at
	stepped := quarterOf(of) > f.mark.quarter || quarterOf(of) < f.mark.quarter && f.mark.quarter >= 2
	if !due && !stepped || p.hasUpkeep(f) || p.leftAlone(alone(ci.Cause{ClusterID: f.clusters[0]})) != "" {
		return
	}
	d := p.withProgress(f, f.change(Update, "The proof of its fix is at "+of.Progress()+"."))
	if due {
		d.mark.at = p.now.Unix()
	}
	if d.Body != "" {
		p.addUpkeep(f.Issue, d)
	}
}
