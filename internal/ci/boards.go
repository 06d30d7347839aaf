package ci

import (
	"slices"
	"strconv"
	"strings"
)

// Boards is where a Prow job's annotations put it on TestGrid.
type Boards struct {
	Dashboards []string
	Tab        string
	// StaleHours is how long it may go without a result; 0 if it does not say.
	StaleHours int
}

// Ten years. More is a mistake, and would overflow a duration.
const maxStaleHours = 87_600

// BoardsOf reads a job's annotations. It returns nil if there are none of any kind.
func BoardsOf[Text ~string](annotations map[string]Text) *Boards {
	if len(annotations) == 0 {
		return nil
	}
	boards := Boards{Tab: strings.TrimSpace(string(annotations["testgrid-tab-name"]))}
	for name := range strings.SplitSeq(string(annotations["testgrid-dashboards"]), ",") {
		if name = strings.TrimSpace(name); name != "" && !slices.Contains(boards.Dashboards, name) {
			boards.Dashboards = append(boards.Dashboards, name)
		}
	}
	if hours, err := strconv.Atoi(string(annotations["testgrid-alert-stale-results-hours"])); err == nil && hours > 0 && hours <= maxStaleHours {
		boards.StaleHours = hours
	}
	return &boards
}
