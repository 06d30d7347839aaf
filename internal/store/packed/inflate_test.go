package packed

import (
	"bytes"
	"compress/flate"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
)

// deflated is a random text, written by the standard library at any level and in several blocks.
func deflated(t testing.TB, random *rand.Rand) (data, dictionary, text []byte) {
	write := func(parts int) (text []byte) {
		for range parts {
			switch random.IntN(4) {
			case 0:
				text = fmt.Appendf(text, "goroutine %d at %#x\n", random.IntN(1000), random.Uint32())
			case 1:
				text = append(text, bytes.Repeat([]byte("-= ")[:1+random.IntN(3)], random.IntN(300))...)
			case 2:
				text = append(text, byte(random.ExpFloat64()*20))
			default:
				from := random.IntN(len(dictionary) + 1)
				text = append(text, dictionary[from:min(len(dictionary), from+random.IntN(400))]...)
			}
		}
		return text
	}
	dictionary = write(random.IntN(1 << random.IntN(10)))
	var out bytes.Buffer
	writer, err := flate.NewWriterDict(&out, random.IntN(12)-2, dictionary)
	if err != nil {
		t.Fatal(err)
	}
	for range 1 + random.IntN(3) {
		part := write(random.IntN(1 << random.IntN(11)))
		text = append(text, part...)
		_, _ = writer.Write(part) // A buffer takes everything.
		_ = writer.Flush()
	}
	_ = writer.Close()
	return out.Bytes(), dictionary, text
}

func TestInflateReadsWhatTheLibraryWrites(t *testing.T) {
	var z inflater
	for random, round := rand.New(rand.NewPCG(1, 2)), 0; round < 500; round++ {
		data, dictionary, want := deflated(t, random)
		if got, ok := z.inflate(data, dictionary); !ok || !bytes.Equal(got, want) {
			t.Fatalf("round %d: got %d bytes and %v, want the %d that were written", round, len(got), ok, len(want))
		}
		if _, ok := z.inflate(data[:random.IntN(len(data))], dictionary); ok {
			t.Fatalf("round %d: data that is cut off was read", round)
		}
	}
}

func FuzzInflateAgreesWithTheLibrary(f *testing.F) {
	for random, round := rand.New(rand.NewPCG(3, 4)), 0; round < 200; round++ {
		data, dictionary, _ := deflated(f, random)
		data[random.IntN(min(len(data), 60))] ^= 1 << random.IntN(8)
		f.Add(data, dictionary)
	}
	f.Fuzz(func(t *testing.T, data, dictionary []byte) {
		got, ok := new(inflater).inflate(data, dictionary)
		if want, err := io.ReadAll(flate.NewReaderDict(bytes.NewReader(data), dictionary)); err == nil && (!ok || !bytes.Equal(got, want)) {
			t.Errorf("got %q and %v, want %q", got, ok, want)
		}
	})
}
