package suggest

import "github.com/flakeline/flakeline/internal/ci"

// A label is sure with this confidence. It is trusted with this precision over so many sure suggestions.
const sureLabel, fewestTrials = 0.9, 5

// Trusted reports whether the label's sure suggestions were right often enough to be applied unseen.
func (a Accuracy) Trusted() bool { return a.Suggested >= fewestTrials && a.Precision() >= sureLabel }

// Sure gives an issue one sure label at most of each group in which none has been added or removed.
func (m *Model) Sure(issue ci.Issue, events []ci.Event) (labels []string) {
	settled := map[Group]bool{}
	for _, label := range issue.Labels {
		settled[GroupOf(label)] = true
	}
	for _, event := range events {
		if event.Kind == "unlabeled" {
			settled[GroupOf(event.Subject)] = true
		}
	}
	for _, s := range m.Labels(issue.Title, issue.Body) {
		if !settled[s.Group] && s.Confidence >= sureLabel && s.Trusted() {
			labels, settled[s.Group] = append(labels, s.Name), true
		}
	}
	return labels
}
