package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/flakeline/flakeline/internal/client/failurefile"
	"github.com/flakeline/flakeline/internal/cluster"
)

// scoreOutput measures the clusters against the causes that the input states.
// Failures of different projects are clustered apart, as the server would.
type scoreOutput struct {
	out     io.Writer
	json    bool
	indexes map[string]*cluster.Index
	score   cluster.Score[inProject[cluster.Hash], inProject[string]]
}

type inProject[T comparable] struct {
	project *cluster.Index
	name    T
}

func (o *scoreOutput) add(f *failure) error {
	switch {
	case f.passed:
		return nil
	case f.line == 0:
		return errors.New(`--score needs JSON objects with a "cause", which a test report does not have`)
	case f.cause == "":
		return &failurefile.Error{Line: f.line, Cause: `--score needs a "cause" in each object`}
	}
	index := o.indexes[f.project]
	if index == nil {
		index = cluster.NewIndex()
		o.indexes[strings.Clone(f.project)] = index
	}
	o.score.Add(inProject[cluster.Hash]{index, index.Place(*f.signature).Leader}, inProject[string]{index, strings.Clone(f.cause)})
	return nil
}

func (o *scoreOutput) finish() error {
	b := o.score.BCubed()
	if b.Failures == 0 {
		return errors.New("there are no failures to score")
	}
	if o.json {
		return json.NewEncoder(o.out).Encode(map[string]any{
			"precision": b.Precision, "recall": b.Recall, "f1": b.F1, "failures": b.Failures, "clusters": b.Clusters, "causes": b.Causes,
		})
	}
	_, err := fmt.Fprintf(o.out, "%s of %s in %s\nB-cubed precision %.3f, recall %.3f, F1 %.3f\n",
		countOf(b.Failures, "failure"), countOf(b.Causes, "cause"), countOf(b.Clusters, "cluster"), b.Precision, b.Recall, b.F1)
	return err
}
