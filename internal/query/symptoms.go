package query

import (
	"context"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// A symptom takes about a kilobyte, and most of a flake's texts have the same one.
const maxSymptomTexts, maxSymptoms = 16_000, 4000

// symptomKey goes by a failure's text as it is packed against its signature's example. An example changes only in a deletion,
// which raises the project's identity version.
type symptomKey struct {
	projectID int32
	version   int
	signature int64
	test      int32
	text      uint64
}

// symptomCache keeps each symptom once, however many texts have it.
type symptomCache struct {
	hashes *cache.LRU[symptomKey, uint64]
	byHash *cache.LRU[symptomHash, *cluster.Symptom]
}

type symptomHash struct {
	projectID int32
	version   int
	hash      uint64
}

func newSymptomCache() symptomCache {
	return symptomCache{cache.NewLRU[symptomKey, uint64](maxSymptomTexts), cache.NewLRU[symptomHash, *cluster.Symptom](maxSymptoms)}
}

// get returns nil for one that it lacks.
func (c symptomCache) get(key symptomKey) (symptom *cluster.Symptom) {
	if hash, known := c.hashes.Get(key); known {
		symptom, _ = c.byHash.Get(symptomHash{key.projectID, key.version, hash})
	}
	return symptom
}

// put returns the symptom, or an equal one that it had.
func (c symptomCache) put(key symptomKey, symptom *cluster.Symptom) *cluster.Symptom {
	c.hashes.Put(key, symptom.Hash, 1)
	hash := symptomHash{key.projectID, key.version, symptom.Hash}
	if equal, known := c.byHash.Get(hash); known {
		return equal
	}
	c.byHash.Put(hash, symptom, 1)
	return symptom
}

func (c symptomCache) drop(isGone func(projectID int32) bool) {
	c.hashes.DeleteFunc(func(key symptomKey, _ uint64) bool { return isGone(key.projectID) })
	c.byHash.DeleteFunc(func(key symptomHash, _ *cluster.Symptom) bool { return isGone(key.projectID) })
}

type identityKey int32

// symptomsOf reads the texts of sightings. One whose signature or test has just been deleted has none.
func (q *Reader) symptomsOf(ctx context.Context, projectID int32, rows []historydb.Sighting) ([]*cluster.Symptom, error) {
	version, err := cache.Pinned(ctx, identityKey(projectID), func() (int, error) { return q.Store.IdentityVersion(ctx, projectID) })
	if err != nil {
		return nil, err
	}
	key := func(r historydb.Sighting) symptomKey {
		return symptomKey{projectID, version, r.SignatureID, r.Test, xxh3.Hash(r.Packed)}
	}
	symptoms := make([]*cluster.Symptom, len(rows))
	var signatureIDs []int64
	var testIDs []int32
	for i, row := range rows {
		if symptoms[i] = q.symptoms.get(key(row)); symptoms[i] == nil {
			signatureIDs, testIDs = append(signatureIDs, row.SignatureID), append(testIDs, row.Test)
		}
	}
	if len(signatureIDs) == 0 {
		return symptoms, nil
	}
	examples, err := clusterdb.SignatureExamples(ctx, q.Store, lists.SortedSet(signatureIDs))
	if err != nil {
		return nil, err
	}
	tests, err := historydb.DescribeTests(ctx, q.Store, lists.SortedSet(testIDs))
	if err != nil {
		return nil, err
	}
	keys := map[int32]string{}
	for id, test := range tests {
		keys[id] = ci.TestFamily(test.Suite, test.Name)
	}
	for i, row := range rows {
		example, stored := examples[row.SignatureID]
		if symptoms[i] != nil || !stored || keys[row.Test] == "" {
			continue
		}
		if symptoms[i] = q.symptoms.get(key(row)); symptoms[i] != nil {
			continue
		}
		text, err := packed.ReadText(row.Packed, example)
		if err != nil {
			return nil, err
		}
		symptoms[i] = q.symptoms.put(key(row), cluster.SampleOf(keys[row.Test], text))
	}
	return symptoms, nil
}
