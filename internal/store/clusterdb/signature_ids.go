package clusterdb

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/util/contain"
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
	queued   []failureToSign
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
	into       *layout.Failure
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

// Queue gives each entry whose attempt failed a Failure, which the next Flush fills in.
func (c *SignatureIDs) Queue(attempts []ci.Attempt, entries []layout.Entry, started time.Time) {
	for i := range attempts {
		if a := &attempts[i]; a.Status == ci.Failed {
			spelling := SpellingHash(a)
			if c.testKeys[spelling] == "" {
				c.testKeys[spelling] = store.Storable(ci.TestFamily(c.names.Of(a.Suite), c.names.Of(a.Test)))
			}
			entries[i].Failure = &layout.Failure{}
			c.queued = append(c.queued, failureToSign{test: c.testKeys[spelling], text: a.Text, started: started, into: entries[i].Failure})
		}
	}
}

// Flush signs the queued failures and packs their texts. It asks Postgres once for all of them.
func (c *SignatureIDs) Flush(ctx context.Context, db store.Querier) error {
	failures := c.queued
	c.queued = nil
	err := onAllCores(ctx, failures, func(f *failureToSign) error {
		f.text = store.Redacted(f.text)
		f.hash = cluster.HashOf(f.test, f.text)
		return nil
	})
	if err != nil {
		return err
	}
	return c.resolve(ctx, db, failures)
}

// resolve takes failures that have their hashes.
func (c *SignatureIDs) resolve(ctx context.Context, db store.Querier, failures []failureToSign) error {
	if c.exampleBytes > maxCachedExampleBytes {
		clear(c.byHash)
		c.exampleBytes = 0
	}
	var unknown []failureToSign
	for _, f := range failures {
		if _, known := c.byHash[f.hash]; !known {
			c.byHash[f.hash], unknown = storedSignature{}, append(unknown, f)
		}
	}
	if err := c.learn(ctx, db, unknown); err != nil {
		return err
	}
	if err := c.markSpread(ctx, db, failures); err != nil {
		return err
	}
	return onAllCores(ctx, failures, func(f *failureToSign) (err error) {
		packer, signature := packers.Get().(*packed.TextPacker), c.byHash[f.hash]
		defer packers.Put(packer)
		f.into.Signature = signature.id
		f.into.Text, err = packer.Pack(f.text, signature.example)
		return err
	})
}

var packers = sync.Pool{New: func() any { return &packed.TextPacker{} }}

// onAllCores shortens the time for which the transaction holds its locks.
func onAllCores(ctx context.Context, failures []failureToSign, do func(*failureToSign) error) error {
	const worthAGoroutine = 32
	group, _ := contain.NewGroup(ctx, runtime.GOMAXPROCS(0))
	for part := range slices.Chunk(failures, worthAGoroutine) {
		group.Go(func() (err error) {
			for i := 0; i < len(part) && err == nil; i++ {
				err = do(&part[i])
			}
			return err
		})
	}
	return group.Wait()
}

// markSpread marks the signatures that have now occurred in a second test.
func (c *SignatureIDs) markSpread(ctx context.Context, db store.Querier, failures []failureToSign) error {
	var spreading []int64
	for _, f := range failures {
		if signature := c.byHash[f.hash]; !signature.spread && f.test != signature.test && cluster.TestOf(f.test) != cluster.TestOf(signature.test) {
			signature.spread, spreading = true, append(spreading, signature.id)
			c.byHash[f.hash] = signature
		}
	}
	if len(spreading) == 0 {
		return nil
	}
	var statements pgx.Batch
	store.LockDictionary(&statements, c.projectID)
	statements.Queue(`UPDATE signatures SET spread = true WHERE id = ANY($1) AND NOT spread`, spreading)
	return db.SendBatch(ctx, &statements).Close()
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
