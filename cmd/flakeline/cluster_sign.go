package main

import (
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/client/failurefile"
	"github.com/flakeline/flakeline/internal/cluster"
)

type signed struct {
	test      string
	passed    bool
	signature cluster.Signature
}

// rowSigner is one worker's state. A worker gets its rows in file order, so a hash that it
// has seen is in the index by the time that a repeat is placed, and needs no more than its hash.
type rowSigner struct {
	signer  cluster.Signer
	signAll bool
	seen    memo[cluster.Hash, bool]
	// byContent spares reading a failure that repeats byte for byte.
	byContent memo[xxh3.Uint128, cluster.Hash]
	testKeys  memo[xxh3.Uint128, string]
}

// memo is a map that starts afresh at a few MB. Forgetting only costs time.
type memo[K comparable, V any] map[K]V

func (m memo[K, V]) put(key K, value V) {
	const limit = 1 << 15
	if len(m) == limit {
		clear(m)
	}
	m[key] = value
}

func newRowSigner(signAll bool) *rowSigner {
	return &rowSigner{signAll: signAll, seen: memo[cluster.Hash, bool]{}, byContent: memo[xxh3.Uint128, cluster.Hash]{}, testKeys: memo[xxh3.Uint128, string]{}}
}

func (w *rowSigner) sign(row *failurefile.Row) signed {
	name := xxh3.HashString128Seed(row.Test, xxh3.HashString(row.Suite))
	test, known := w.testKeys[name]
	if !known {
		test = strings.Clone(ci.TestFamily(row.Suite, row.Test))
		w.testKeys.put(name, test)
	}
	if row.Status == ci.Passed.String() || row.Status == ci.Skipped.String() {
		return signed{test: test, passed: true}
	}
	if w.signAll {
		return signed{test: test, signature: cluster.Sign(test, row.Text)}
	}
	content := xxh3.HashString128Seed(row.Text, name.Lo)
	hash, known := w.byContent[content]
	if !known {
		hash = w.signer.Read(test, row.Text)
		w.byContent.put(content, hash)
		if !w.seen[hash] {
			w.seen.put(hash, true)
			return signed{test: test, signature: w.signer.Signature()}
		}
	}
	return signed{test: test, signature: cluster.Signature{Hash: hash}}
}
