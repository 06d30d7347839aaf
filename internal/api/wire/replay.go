package wire

import "time"

// Replay is what the bot would have done, with a pass at the end of each day.
type Replay struct {
	From             *time.Time `json:"from" doc:"Null if there are no runs."`
	To               *time.Time `json:"to"`
	Filed            int        `json:"filed"`
	Closed           int        `json:"closed"`
	Reopened         int        `json:"reopened"`
	Comments         int        `json:"comments"`
	Updates          int        `json:"updates"`
	MostOpen         int        `json:"most_open"`
	MostInADay       int        `json:"most_in_a_day"`
	BrokenDelayHours *float64   `json:"broken_delay_hours" doc:"The median from a breakage's onset to its issue."`
	FlakyDelayHours  *float64   `json:"flaky_delay_hours" doc:"The median from a flake's first failure, within 14 days, to its issue."`
	Failures         int        `json:"failures"`
	Covered          int        `json:"covered" doc:"The failures whose cluster had an open issue at the end of their day."`
	NaiveFiled       int        `json:"naive_filed" doc:"What the rule 'file on any unmatched failure' would have filed. It closes none."`
	NaiveMostInADay  int        `json:"naive_most_in_a_day"`

	Issues []ReplayedIssue `json:"issues" nullable:"false"`
}

// ReplayedIssue is an issue that the bot would have filed.
type ReplayedIssue struct {
	Cluster  int64      `json:"cluster"`
	State    string     `json:"state" enum:"broken,flaky"`
	Title    string     `json:"title"`
	Body     string     `json:"body" doc:"Markdown, as first filed."`
	Onset    time.Time  `json:"onset"`
	Filed    time.Time  `json:"filed"`
	Closed   *time.Time `json:"closed" doc:"Null if it is open at the end."`
	Reopened int        `json:"reopened"`
}
