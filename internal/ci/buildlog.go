package ci

// The text of a job-level failure is its reason, then MoreOfTheLog on a line, then other lines of the log.
// Only the reason decides its cluster and its blame. Where none was found, NoReason stands in its place.
// A line that begins with InStep and ends in a colon may come first.
const (
	InStep       = "In step "
	MoreOfTheLog = "Also in the log:"
	NoReason     = "No reason was found in the log."
)

// Clues are what the log of a failed build says of why it failed, cleaned and redacted.
type Clues struct {
	// Heading says where it failed, such as in which step.
	Heading string
	// Passages tell of an error, the likeliest reason first.
	Passages []Passage
	// Ending is the last lines of the command that failed.
	Ending []string
}

// Passage is a line that tells of an error, with the lines that belong to it.
type Passage struct {
	Lines []string
	// Score is higher the likelier it is to be the reason.
	Score float64
	// Summary means that it names what failed, and not why. Concrete means that it says more than that something failed.
	Summary, Concrete bool
	// Final means that it is among the last lines before the build failed.
	Final bool
}
