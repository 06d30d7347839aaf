package cluster

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var labelledFiles = flag.String("labelled", "", `fit the weights on these files of {"project","test","text","cause"}, a glob`)

const (
	folds, orders = 5, 3
	// ridge pulls each weight towards 0.
	ridge = 0.3
	// leniency is added to the fitted bias. A newcomer is compared with one member at a time, and B-cubed
	// is best where that joins at a chance of about one in four.
	leniency = 110
)

// labelled is a failure with a known cause.
type labelled struct {
	Project, Test, Text, Cause string
	set                        int
	signature                  Signature
}

// labelledPair is two signatures that the index could compare, and that are not ruled out.
type labelledPair struct {
	a, b   *labelled
	clues  clues
	weight float64
}

// TestFit prints the weights for labelled files, and their scores under cross-validation:
//
//	go test ./internal/cluster -run 'TestFit$' -v -labelled '/data/*.jsonl'
func TestFit(t *testing.T) {
	paths, err := filepath.Glob(*labelledFiles)
	if *labelledFiles == "" {
		t.Skip("it needs -labelled")
	} else if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %q", *labelledFiles)
	}
	var projects [][]*labelled
	for set, path := range paths {
		projects = append(projects, readLabelled(t, path, set)...)
	}
	pairs := pairsOf(projects)
	report := func(name string, pairs []labelledPair, foldOf func(*labelled) int) {
		all, byFold := crossValidate(projects, pairs, len(paths), foldOf)
		t.Logf("%-22s %s; the folds' means are %.3f", name, all, byFold)
	}
	t.Log("precision/recall/F1 of", paths)
	byCause := func(f *labelled) int { return int(wordHash(f.Cause) % folds) }
	report("causes held out", pairs, byCause)
	report("projects held out", pairs, func(f *labelled) int { return int(wordHash(f.Project) % folds) })
	for c := range clueCount {
		without := slices.Clone(pairs)
		for i := range without {
			without[i].clues[c] = 0
		}
		report(fmt.Sprint("without clue ", c), without, byCause)
	}
	w := fit(pairs)
	if t.Logf("weights %v", w); w != fitted {
		t.Errorf("the code has %v", fitted)
	}
}

func readLabelled(t *testing.T, path string, set int) (projects [][]*labelled) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for rows := json.NewDecoder(strings.NewReader(string(data))); ; {
		f := &labelled{set: set}
		if err := rows.Decode(f); errors.Is(err, io.EOF) {
			return projects
		} else if err != nil || f.Cause == "" {
			t.Fatalf("%s has a row that is no failure with a cause: %v", path, err)
		}
		f.signature = Sign(f.Test, f.Text)
		if i := slices.IndexFunc(projects, func(p []*labelled) bool { return p[0].Project == f.Project }); i >= 0 {
			projects[i] = append(projects[i], f)
		} else {
			projects = append(projects, []*labelled{f})
		}
	}
}

// pairsOf weighs a pair less the more signatures its causes have, so that no large cause decides the fit.
func pairsOf(projects [][]*labelled) (pairs []labelledPair) {
	for _, project := range projects {
		var distinct []*labelled
		var keys [][]uint32
		sizes := map[string]float64{}
		for _, f := range project {
			if !slices.ContainsFunc(distinct, func(d *labelled) bool { return d.Cause == f.Cause && d.signature.Hash == f.signature.Hash }) {
				distinct, keys = append(distinct, f), append(keys, appendKeys(nil, &f.signature.features))
				sizes[f.Cause]++
			}
		}
		for i, a := range distinct {
			for j, b := range distinct[:i] {
				if a.signature.Hash == b.signature.Hash || !slices.ContainsFunc(keys[i], func(key uint32) bool { return slices.Contains(keys[j], key) }) {
					continue
				}
				if m := fitted.compare(&a.signature.features, &b.signature.features); m.score != never {
					pairs = append(pairs, labelledPair{a, b, m.clues, (1/sizes[a.Cause] + 1/sizes[b.Cause]) / 2})
				}
			}
		}
	}
	return pairs
}

// fit is logistic regression by Newton's method. The bias is the last unknown.
func fit(pairs []labelledPair) weights {
	const n, steps = int(clueCount) + 1, 10
	var w [n]float64
	for range steps {
		// Each row is one of the Hessian, followed by the gradient.
		var rows [n][n + 1]float64
		for i := range n - 1 {
			rows[i][i], rows[i][n] = ridge, -ridge*w[i]
		}
		for _, p := range pairs {
			x, z := [n]float64{n - 1: 1}, w[n-1]
			for i, percent := range p.clues {
				x[i] = float64(percent) / 100
				z += w[i] * x[i]
			}
			chance, truth := 1/(1+math.Exp(-z)), float64(bonus(1, p.a.Cause == p.b.Cause))
			for i := range n {
				rows[i][n] += p.weight * (truth - chance) * x[i]
				for j := range n {
					rows[i][j] += p.weight * chance * (1 - chance) * x[i] * x[j]
				}
			}
		}
		for i := range n {
			for j := range n {
				factor := rows[j][i] / rows[i][i]
				for k := 0; j != i && k <= n; k++ {
					rows[j][k] -= factor * rows[i][k]
				}
			}
		}
		for i := range n {
			w[i] += rows[i][n] / rows[i][i]
		}
	}
	rounded := weights{bias: int(math.Round(100*w[n-1])) + leniency}
	for i := range rounded.of {
		rounded.of[i] = int(math.Round(100 * w[i]))
	}
	return rounded
}

// tally sums B-cubed precision and recall over the failures of each set.
type tally []struct{ precision, recall, failures float64 }

func (t tally) meanF1() (mean float64) {
	sets := 0.0
	for _, s := range t {
		if s.failures > 0 {
			mean, sets = mean+2*s.precision*s.recall/(s.precision+s.recall)/s.failures, sets+1
		}
	}
	return mean / sets
}

func (t tally) String() string {
	text := fmt.Sprintf("%.4f:", t.meanF1())
	for i, s := range t {
		text += fmt.Sprintf(" %.3f/%.3f/%.3f", s.precision/s.failures, s.recall/s.failures, t[i:i+1].meanF1())
	}
	return text
}

// crossValidate clusters everything with weights that were fitted without a fold, and scores that fold's failures.
func crossValidate(projects [][]*labelled, pairs []labelledPair, sets int, foldOf func(*labelled) int) (all tally, byFold []float64) {
	all = make(tally, sets)
	for fold := range folds {
		w := fit(slices.DeleteFunc(slices.Clone(pairs), func(p labelledPair) bool { return foldOf(p.a) == fold || foldOf(p.b) == fold }))
		own := make(tally, sets)
		for _, project := range projects {
			for order := range uint64(orders) {
				leaders, score := placeShuffled(project, &w, order)
				for i, f := range project {
					if foldOf(f) != fold {
						continue
					}
					both := float64(score.cells[cell[Hash, string]{leaders[i], f.Cause}])
					for _, t := range []tally{all, own} {
						t[f.set].precision += both / float64(score.clusters[leaders[i]])
						t[f.set].recall += both / float64(score.causes[f.Cause])
						t[f.set].failures++
					}
				}
			}
		}
		byFold = append(byFold, own.meanF1())
	}
	return all, byFold
}

func placeShuffled(project []*labelled, w *weights, seed uint64) (leaders []Hash, score Score[Hash, string]) {
	index, leaders := NewIndex(), make([]Hash, len(project))
	index.weights = w
	for _, i := range rand.New(rand.NewPCG(seed, 1)).Perm(len(project)) {
		leaders[i] = index.Place(project[i].signature).Leader
		score.Add(leaders[i], project[i].Cause)
	}
	return leaders, score
}

func TestFitFindsTheClueThatTells(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	pairs := make([]labelledPair, 2000)
	for i := range pairs {
		c := clues{likeMessage: rng.IntN(101), sameLines: rng.IntN(101)}
		// The chance of one cause follows weights of 4 for the lines, 0 for the message and a bias of -2.
		same := rng.Float64() < 1/(1+math.Exp(2-4*float64(c[sameLines])/100))
		pairs[i] = labelledPair{&labelled{Cause: "true"}, &labelled{Cause: fmt.Sprint(same)}, c, 1}
	}
	w := fit(pairs)
	for _, got := range []int{w.of[sameLines] - 400, w.of[likeMessage], w.bias - leniency + 200} {
		if got < -50 || got > 50 {
			t.Errorf("weights %v", w)
		}
	}
}
