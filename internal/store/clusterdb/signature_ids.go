package clusterdb

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/verdict/layout"
)

// Enough for the examples of every failure that recurs in a large project's fortnight.
const maxCachedExampleBytes = 32 << 20

// SignatureIDs finds or stores the signatures of failures, and packs their texts.
type SignatureIDs struct {
	projectID    int32
	names        store.Names
	byHash       map[cluster.Hash]storedSignature
	exampleBytes int
	// testKeys spare normalising the name of a test that fails again.
	testKeys map[xxh3.Uint128]string
}

type storedSignature struct {
	id      int64
	example string
	// test is the one that it first occurred in, and spread says that it has occurred in another.
	test   string
	spread bool
}

// failureToSign is a failed attempt on its way to its signature.
type failureToSign struct {
	test, text string
	started    time.Time
	hash       cluster.Hash
	into       *layout.Entry
}

// NewSignatureIDs returns an empty cache for a project.
func NewSignatureIDs(projectID int32, names store.Names) SignatureIDs {
	return SignatureIDs{projectID: projectID, names: names, byHash: map[cluster.Hash]storedSignature{}, testKeys: map[xxh3.Uint128]string{}}
}

// CachedBytes estimates the memory that it holds.
func (c *SignatureIDs) CachedBytes() int {
	const entryBytes = 150
	return c.exampleBytes + entryBytes*(len(c.byHash)+len(c.testKeys))
}

// Sign fills in the signature and text of each entry whose attempt failed.
func (c *SignatureIDs) Sign(ctx context.Context, db store.Querier, attempts []ci.Attempt, entries []layout.Entry, started time.Time) error {
	var failures []failureToSign
	for i := range attempts {
		if a := &attempts[i]; a.Status == ci.Failed {
			spelling := SpellingHash(a)
			if c.testKeys[spelling] == "" {
				c.testKeys[spelling] = store.Storable(ci.TestFamily(c.names.Of(a.Suite), c.names.Of(a.Test)))
			}
			failures = append(failures, failureToSign{test: c.testKeys[spelling], text: store.Redacted(a.Text), started: started, into: &entries[i]})
		}
	}
	return c.signFailures(ctx, db, failures)
}

func (c *SignatureIDs) signFailures(ctx context.Context, db store.Querier, failures []failureToSign) error {
	if c.exampleBytes > maxCachedExampleBytes {
		clear(c.byHash)
		c.exampleBytes = 0
	}
	var unknown []failureToSign
	for i := range failures {
		f := &failures[i]
		f.hash = cluster.HashOf(f.test, f.text)
		if _, known := c.byHash[f.hash]; !known {
			c.byHash[f.hash] = storedSignature{}
			unknown = append(unknown, *f)
		}
	}
	if err := c.learn(ctx, db, unknown); err != nil {
		return err
	}
	if len(failures) == 0 {
		return nil
	}
	texts, done := make([]PendingText, len(failures)), make(chan struct{})
	var spreading []int64
	for i, f := range failures {
		signature := c.byHash[f.hash]
		if !signature.spread && f.test != signature.test && cluster.TestOf(f.test) != cluster.TestOf(signature.test) {
			signature.spread, spreading = true, append(spreading, signature.id)
			c.byHash[f.hash] = signature
		}
		texts[i] = PendingText{text: f.text, example: signature.example, done: done}
		f.into.Signature, f.into.Text = signature.id, &texts[i]
	}
	go pack(texts, done)
	if len(spreading) == 0 {
		return nil
	}
	var statements pgx.Batch
	store.LockDictionary(&statements, c.projectID)
	statements.Queue(`UPDATE signatures SET spread = true WHERE id = ANY($1) AND NOT spread`, spreading)
	return db.SendBatch(ctx, &statements).Close()
}

// PendingText is a failure's text that another core compresses while the writer goes on. Writing it to Postgres waits for that.
type PendingText struct {
	text, example string
	done          <-chan struct{}
	Packed        []byte
	err           error
}

var packers = sync.Pool{New: func() any { return &packed.TextPacker{} }}

func pack(texts []PendingText, done chan<- struct{}) {
	defer close(done)
	packer := packers.Get().(*packed.TextPacker)
	defer packers.Put(packer)
	for i := range texts {
		texts[i].Packed, texts[i].err = packer.Pack(texts[i].text, texts[i].example)
	}
}

// BytesValue waits for the packed text. The driver calls it.
func (p *PendingText) BytesValue() ([]byte, error) {
	if p.done != nil {
		<-p.done
	}
	return p.Packed, p.err
}

// learn looks up signatures, and stores the new ones with these failures as their examples.
func (c *SignatureIDs) learn(ctx context.Context, db store.Querier, failures []failureToSign) error {
	if len(failures) == 0 {
		return nil
	}
	hashes, started := make([][]byte, len(failures)), make([]time.Time, len(failures))
	tests, texts := make([]string, len(failures)), make([]string, len(failures))
	for i, f := range failures {
		hashes[i], tests[i], texts[i], started[i] = f.hash[:], f.test, f.text, f.started
	}
	var statements pgx.Batch
	// The lock also has a project's signatures committed in the order of their ids, on which ExamplesAfter relies.
	statements.Queue(`SELECT `+store.DictionaryLock+` WHERE (SELECT count(*) FROM signatures WHERE project_id = $1 AND version = $2 AND hash = ANY($3)) < cardinality($3)`,
		c.projectID, cluster.Version, hashes)
	statements.Queue(`
		WITH added AS (
			INSERT INTO signatures (project_id, version, hash, test, example, first_seen)
			SELECT $1, $2, * FROM unnest($3::bytea[], $4::text[], $5::text[], $6::timestamptz[])
			ON CONFLICT DO NOTHING RETURNING hash, id, example, test, spread)
		SELECT * FROM added
		UNION ALL SELECT hash, id, example, test, spread FROM signatures WHERE project_id = $1 AND version = $2 AND hash = ANY($3)`,
		c.projectID, cluster.Version, hashes, tests, texts, started).Query(c.remember)
	return db.SendBatch(ctx, &statements).Close()
}

func (c *SignatureIDs) remember(rows pgx.Rows) error {
	var hash []byte
	var found storedSignature
	_, err := pgx.ForEachRow(rows, []any{&hash, &found.id, &found.example, &found.test, &found.spread}, func() error {
		c.byHash[cluster.Hash(hash)] = found
		c.exampleBytes += len(found.example)
		return nil
	})
	return err
}

// SpellingHash hashes an attempt's suite and name, as they are written.
func SpellingHash(a *ci.Attempt) xxh3.Uint128 {
	return xxh3.HashString128Seed(a.Test, xxh3.HashString(a.Suite))
}
