package words_test

import (
	"testing"

	"github.com/flakeline/flakeline/internal/text/words"
)

func TestPercentNeverRoundsToAllOrNothing(t *testing.T) {
	for pair, want := range map[[2]int]string{{0, 0}: "–", {0, 4}: "0%", {1, 8}: "13%", {2, 3}: "67%", {1, 1000}: "<1%", {1, 3}: "33%", {999, 1000}: ">99%", {5, 5}: "100%"} {
		if got := words.Percent(pair[0], pair[1]); got != want {
			t.Errorf("%v: got %s, want %s", pair, got, want)
		}
	}
}
