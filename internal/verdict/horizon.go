package verdict

import (
	"math/bits"
	"time"
)

// Horizon is how many earlier runs a part of a long history is judged with.
const Horizon = 2000

// Cuts returns the places at which runs that started at these times, oldest first, begin a new part.
// The lines of a fixed grid of time make the cuts. Its spacing is the time that the last horizon runs took,
// rounded down to a power of two, so at any steady pace a part has from half a horizon to a whole one.
// As a cut depends on those runs alone, it stays put when older ones expire. It never divides an instant.
func Cuts(starts []time.Time, horizon int) (cuts []int) {
	for i := horizon; i < len(starts); i++ {
		last, next := starts[i-1].UnixMicro(), starts[i].UnixMicro()
		spacing := bits.Len64(uint64(last-starts[i-horizon].UnixMicro())|1) - 1
		if last>>spacing != next>>spacing {
			cuts = append(cuts, i)
		}
	}
	return cuts
}
