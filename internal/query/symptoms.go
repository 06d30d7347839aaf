package query

import (
	"context"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Each takes about a kilobyte.
const maxSymptoms = 16_000

// symptomKey goes by a failure's text as it is packed against its signature's example. An example changes only in a deletion,
// which raises the project's identity version.
type symptomKey struct {
	projectID int32
	version   int
	signature int64
	test      int32
	text      uint64
}

// symptomsOf reads the texts of sightings. One whose signature or test has just been deleted has none.
func (q *Reader) symptomsOf(ctx context.Context, projectID int32, rows []historydb.Sighting) ([]*cluster.Symptom, error) {
	version, err := q.Store.IdentityVersion(ctx, projectID)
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
		if symptoms[i], _ = q.symptoms.Get(key(row)); symptoms[i] == nil {
			signatureIDs, testIDs = append(signatureIDs, row.SignatureID), append(testIDs, row.Test)
		}
	}
	if len(signatureIDs) == 0 {
		return symptoms, nil
	}
	examples, err := clusterdb.SignatureExamples(ctx, q.Store, signatureIDs)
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
		if symptoms[i], _ = q.symptoms.Get(key(row)); symptoms[i] != nil {
			continue
		}
		text, err := packed.ReadText(row.Packed, example)
		if err != nil {
			return nil, err
		}
		symptoms[i] = cluster.SampleOf(keys[row.Test], text)
		q.symptoms.Put(key(row), symptoms[i], 1)
	}
	return symptoms, nil
}
