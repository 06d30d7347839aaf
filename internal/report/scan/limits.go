package scan

// The limits keep one file from exhausting memory or time. All are far above real use.
const (
	// MaxContent stops a gzip bomb. The largest reports and logs that users tell of have 1 GB.
	MaxContent = 4 << 30
	// MaxGzipLayers allows a gzipped file that was gzipped again on upload, and once more.
	MaxGzipLayers = 3
	// HeadSize is how far into a file a report may begin: some hundreds of lines of banner.
	HeadSize = 64 << 10
	// maxDepth bounds the recursion over elements. Real suites nest under ten deep.
	maxDepth = 1000
	// maxTag bounds one tag, after the middles of its long values were dropped.
	maxTag = 8 << 20
	// MaxAttempts is a hundred times Kubernetes' largest report, and takes 128 MB.
	MaxAttempts = 2_000_000
	// MaxTries bounds the attempts that a mere count of one test's retries stands for.
	MaxTries = 100
	// MaxName leaves room for names that hold a table of parameters.
	MaxName = 4000
	// MaxNameBytes is MaxAttempts names of a usual length.
	MaxNameBytes = 256 << 20

	// MaxArchiveDepth allows a tar in a zip in a zip, and one more.
	MaxArchiveDepth = 4
	// MaxArchiveFiles is twenty times the classes of a large Java project, which leaves a report for each.
	MaxArchiveFiles = 200_000
	// MaxArchiveContent stops a zip bomb. It counts what is unpacked at every level.
	MaxArchiveContent = 16 << 30
	// MaxSpool is the largest zip archive that is copied to disk when it cannot be read in place.
	MaxSpool = 2 << 30

	// MaxText is the most failure text of an attempt: room for a message and a long stack trace.
	MaxText = 64_000
	// TextBudget is the failure text of a file after which texts get shorter, so that a report of
	// nothing but huge failures fits in memory too. After twice as much, they get shorter again.
	TextBudget = 12 << 20
	// ShortText still holds a message and the top frames, and shortestText the message.
	ShortText    = 2000
	shortestText = 200
)

// TextLimit is the room for the next failure text of a file that has kept so many bytes of them.
func TextLimit(kept int) int {
	switch {
	case kept < TextBudget:
		return MaxText
	case kept < 2*TextBudget:
		return ShortText
	}
	return shortestText
}

// MaxWarnings is as many as anyone reads.
const MaxWarnings = 10
