// Package cluster groups failures by cause: it reduces a failure's text to a
// signature, and places each signature in a cluster as it arrives.
// docs/clustering.md describes the method.
package cluster

import (
	"encoding/hex"
	"sync"
)

// Version numbers the algorithm. Hashes and placements of different versions are not comparable.
const Version = 2

// Hash identifies a signature.
type Hash [16]byte

// String returns the hash in hex.
func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Signature is what remains of a failure's telling part once all that varies between runs is masked.
type Signature struct {
	Hash Hash
	// Title is one line for people, which names the test and the error. SharedTitle names only the error,
	// for a cluster of several tests.
	Title, SharedTitle string
	// Test is TestOf the test that failed.
	Test string
	// Pattern is the message and the project's own frames, with the varying parts marked like <time>.
	Pattern string
	// Generic text says nothing without its test's name, which is then part of Hash.
	Generic bool

	features features
}

// TitleFor returns the title of a cluster that s founded, by whether several tests have failed in it.
func (s Signature) TitleFor(severalTests bool) string {
	if severalTests {
		return s.SharedTitle
	}
	return s.Title
}

// signers is a pool of scratch memory. A Signer keeps nothing from one failure to the next.
var signers = sync.Pool{New: func() any { return new(Signer) }}

// Sign returns the signature of a failure of the named test. It is safe for concurrent use.
func Sign(test, text string) Signature {
	s := signers.Get().(*Signer)
	defer signers.Put(s)
	s.Read(test, text)
	return s.Signature()
}

// HashOf returns Sign(test, text).Hash at a fraction of the cost.
func HashOf(test, text string) Hash {
	s := signers.Get().(*Signer)
	defer signers.Put(s)
	return s.Read(test, text)
}
