package main

import (
	"bufio"
	"errors"
	"fmt"

	"github.com/flakeline/flakeline/internal/cluster"
)

type clusterCommand struct {
	JSON  bool     `help:"Print a line of JSON for each failure, in order. With --score, print the score as JSON."`
	Score bool     `help:"Print B-cubed precision, recall and F1 against each failure's \"cause\"."`
	Top   int      `default:"20" help:"How many of the largest clusters to print for people; 0 prints all."`
	Files []string `arg:"" name:"file" help:"Lists of {\"test\",\"text\"} in JSON, or test reports; gzipped or not. - is standard input."`
}

// failure is one failure on its way from a file to an output. Its strings do not outlive the call that gets it.
type failure struct {
	test, cause, project string
	line                 int
	// passed marks a listed attempt that is no failure.
	passed bool
	// signature has only its hash if an earlier failure had the same.
	signature *cluster.Signature
}

// clusterTitle follows a cluster's title, which names the test until another fails in the cluster.
type clusterTitle struct{ title, shared, test string }

func titleOf(founder *cluster.Signature) clusterTitle {
	return clusterTitle{founder.Title, founder.SharedTitle, founder.Test}
}

func (c *clusterTitle) note(test string) {
	if c.title != c.shared && test != c.test && cluster.TestOf(test) != c.test {
		c.title = c.shared
	}
}

// clusterOutput places failures and prints them in one of the command's forms.
type clusterOutput interface {
	add(*failure) error
	finish() error
}

// Validate is called by kong, which makes its error one of usage.
func (c *clusterCommand) Validate() error {
	if c.Top < 0 {
		return fmt.Errorf("--top must be 0 or more, not %d", c.Top)
	}
	return nil
}

// Run clusters the failures of all files together. It reads every file, also after a bad one.
func (c *clusterCommand) Run(std *streams) error {
	out := bufio.NewWriterSize(std.out, 64<<10)
	var output clusterOutput
	switch {
	case c.Score:
		output = &scoreOutput{out: out, json: c.JSON, indexes: map[string]*cluster.Index{}}
	case c.JSON:
		output = newJSONOutput(out)
	default:
		output = &summaryOutput{out: out, top: c.Top, index: cluster.NewIndex(), byLeader: map[cluster.Hash]*clusterSummary{}}
	}
	// Each project of a score has its own index, to which a hash seen in another is new.
	input := clusterInput{std: std, signAll: c.Score, add: output.add}
	var result error
	for _, path := range c.Files {
		readErr := input.read(path)
		if err := out.Flush(); err != nil {
			return err
		}
		if readErr != nil {
			result = std.complain(path, readErr)
		}
	}
	// A score of part of the input, or a summary of none, would mislead.
	if result != nil && (c.Score || input.failures == 0) {
		return result
	}
	if err := errors.Join(output.finish(), out.Flush()); err != nil {
		return err
	}
	return result
}
