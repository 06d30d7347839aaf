package packed

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestSetsAndDurationsRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		ids, millis := []int32{}, []int32{}
		for range random.IntN(300) {
			ids = append(ids, 1+random.Int32N(math.MaxInt32>>random.IntN(28)))
			millis = append(millis, random.Int32N(math.MaxInt32>>random.IntN(31))-1)
		}
		slices.Sort(ids)
		ids = slices.Compact(ids)
		if got, err := ReadSet(Set(ids)); err != nil || !slices.Equal(got, ids) {
			t.Fatalf("set %v came back as %v, %v", ids, got, err)
		}
		if got, err := ReadDurations(Durations(millis), len(millis)); err != nil || !slices.Equal(got, millis) {
			t.Fatalf("durations %v came back as %v, %v", millis, got, err)
		}
		data := Durations(append(millis, 1))
		for place, want := range millis {
			if got, err := DurationAt(data, place); err != nil || got != want {
				t.Fatalf("place %d of %v came back as %v, %v", place, millis, got, err)
			}
		}
		if _, err := DurationAt(data, len(millis)+1); err == nil {
			t.Fatalf("%v has a duration past its end", millis)
		}
	}
}

func TestStoredBytesNeverChange(t *testing.T) {
	if diff := cmp.Diff([]byte{3, 1, 0xa8, 0x02}, Set([]int32{3, 4, 300})); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]byte{0, 1, 0xe9, 0x07}, Durations([]int32{UnknownMillis, 0, 1000})); diff != "" {
		t.Error(diff)
	}
	if got := Durations([]int32{UnknownMillis, UnknownMillis}); got != nil {
		t.Errorf("unknown durations take %d bytes", len(got))
	}
}

func TestMillis(t *testing.T) {
	for duration, want := range map[time.Duration]int32{-1: -1, 0: 0, 1500 * time.Microsecond: 2, time.Hour: 3600000, 1000 * time.Hour: -1} {
		if got := Millis(duration); got != want {
			t.Errorf("Millis(%v) = %d, want %d", duration, got, want)
		}
	}
}

func TestCorruptValuesAreErrors(t *testing.T) {
	if _, err := ReadSet([]byte{1, 0x80}); err == nil {
		t.Error("a cut-off set was read")
	}
	if _, err := ReadDurations([]byte{1, 2}, 3); err == nil {
		t.Error("too few durations were read")
	}
	if _, err := ReadText([]byte{0xff, 0xff}, "example"); err == nil {
		t.Error("a corrupt text was read")
	}
}

func TestTextKeepsLittleMoreThanWhatDiffers(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var lines strings.Builder
	for range 100 {
		fmt.Fprintf(&lines, "frame %x\n", random.Uint64())
	}
	example := "took 12s\n" + lines.String()
	var packer TextPacker
	for _, pair := range [][2]string{{"took 97s\n" + lines.String(), example}, {"", example}, {example, example}, {"no example", ""}} {
		data, err := packer.Pack(pair[0], pair[1])
		if err != nil || len(data) > 60 {
			t.Errorf("packed to %d bytes, %v", len(data), err)
		}
		if got, err := ReadText(data, pair[1]); err != nil || got != pair[0] {
			t.Errorf("%.20q came back as %.20q, %v", pair[0], got, err)
		}
	}
}
