package ci

import "time"

// MirrorMark is how far a list that is sorted by update, oldest first, has been mirrored.
type MirrorMark struct {
	// Through is GitHub's time of the last update up to which nothing is missing.
	Through time.Time
	// ETag vouches for the listing that starts from Through. It may be empty.
	ETag string
	// Complete means that the last pass reached the end of the listing.
	Complete bool
}

// FeedMark is how far a list that begins with the newest has been mirrored.
type FeedMark struct {
	// Through is GitHub's time up to which nothing is missing. ETag vouches for the first page.
	Through time.Time
	ETag    string
	// Next is the query of the page at which a walk down to Through stopped, and Top is where that walk began.
	Next string
	Top  time.Time
	// Seen counts the items of that walk, and Oldest is the last of them.
	Seen   int
	Oldest time.Time
}

// PageMark vouches for one page of a list that is mirrored whole.
type PageMark struct{ Query, ETag string }

// MirrorState is how far all but a repository's issues have been mirrored. It is stored as JSON,
// so a renamed field starts its list afresh.
type MirrorState struct {
	Comments                     MirrorMark
	Pulls, Events                FeedMark
	Labels, Milestones, Releases []PageMark
	// Looked is when all of those were last found up to date.
	Looked time.Time

	// EventsPaged is when a walk over the events last crossed pages, unless a full comparison has followed.
	// EventsPagedFrom is how far down such walks went, and Removals how many issues had been removed before.
	EventsPaged, EventsPagedFrom time.Time
	Removals                     int

	// OpenSurplus is by how many our open issues outnumbered GitHub's count, though all of them exist.
	OpenSurplus int
	Sweep       Sweep
}

// Sweep is the latest full comparison of the stored issues with GitHub's.
type Sweep struct {
	Number   int
	Began    time.Time
	UnderWay bool
	Mark     MirrorMark
	// SawIssue means that the list held more than pull requests.
	SawIssue bool
}

// TrackerChange is what a webhook tells of a repository. It may be late, or a repeat. Any field may be zero.
type TrackerChange struct {
	Issue   *Issue
	Pull    *PullRequest
	Comment *Comment
	// Review is of Pull, and Opened means that Pull is new.
	Review *Review
	Opened bool
	// RemovedIssue is the number of one that was deleted or transferred, and RemovedComment an id.
	RemovedIssue   int
	RemovedComment int64
}
