package packed

import (
	"encoding/binary"
	"math"
	"math/bits"
	"time"
)

// UnknownMillis stands for a duration that was not reported.
const UnknownMillis int32 = -1

// Millis rounds a duration to what is stored. Past 24 days it is no real measurement.
func Millis(d time.Duration) int32 {
	rounded := d.Round(time.Millisecond).Milliseconds()
	if d < 0 || rounded >= math.MaxInt32 {
		return UnknownMillis
	}
	return int32(rounded)
}

// Durations encodes milliseconds as varints: two bytes up to 16 seconds, three up to 35 minutes.
// It returns nil if none is known.
func Durations(millis []int32) []byte {
	data := make([]byte, 0, 2*len(millis))
	known := false
	for _, value := range millis {
		known = known || value != UnknownMillis
		data = binary.AppendUvarint(data, uint64(value+1))
	}
	if !known {
		return nil
	}
	return data
}

// ReadDurations decodes the count values that Durations encoded.
func ReadDurations(data []byte, count int) ([]int32, error) {
	if data == nil {
		data = make([]byte, count)
	}
	millis, err := readVarints(data)
	if err != nil || len(millis) != count {
		return nil, errCorrupt
	}
	for i := range millis {
		millis[i]--
	}
	return millis, nil
}

// DurationAt decodes only the value at one place.
func DurationAt(data []byte, place int) (int32, error) {
	// A byte without its high bit ends a value.
	for ; place >= 8 && len(data) >= 8; data = data[8:] {
		place -= bits.OnesCount64(^binary.LittleEndian.Uint64(data) & 0x8080808080808080)
	}
	for ; place > 0 && len(data) > 0; data = data[1:] {
		if data[0] < 0x80 {
			place--
		}
	}
	value, size := binary.Uvarint(data)
	if size <= 0 {
		return UnknownMillis, errCorrupt
	}
	return int32(value) - 1, nil
}
