package main

import (
	"fmt"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

type writerFunc func([]byte)

func (w writerFunc) Write(p []byte) (int, error) {
	w(p)
	return len(p), nil
}

func TestMessagesUnderWayDoNotWaitForEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from, sender := io.Pipe()
		go func() {
			defer sender.Close()
			for _, message := range []string{"a", "b", "c"} {
				fmt.Fprint(sender, message)
				time.Sleep(500 * time.Microsecond)
			}
		}()
		var arrived []string
		began := time.Now()
		copyLate(writerFunc(func(p []byte) { arrived = append(arrived, fmt.Sprint(string(p), " ", time.Since(began))) }), from, 2*time.Millisecond)
		if want := []string{"a 2ms", "b 2.5ms", "c 3ms"}; !slices.Equal(arrived, want) {
			t.Errorf("got %q, want %q", arrived, want)
		}
	})
}
