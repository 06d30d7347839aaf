package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/flakeline/flakeline/internal/cluster/curation"
)

// Rule claims failures for a cluster.
type Rule struct {
	Name           string `yaml:"name"`
	Text           string `yaml:"text"`
	Test           string `yaml:"test"`
	Job            string `yaml:"job"`
	Signature      string `yaml:"signature"`
	Title          string `yaml:"title"`
	Issue          string `yaml:"issue"`
	Infrastructure bool   `yaml:"infrastructure"`
	// ClusterID is only there to be refused.
	ClusterID int64 `yaml:"cluster"`
}

// Rule is the rule in the terms of the rest of the program, still without the cluster of its signature.
func (r Rule) Rule() curation.Rule {
	return curation.Rule{Name: r.Name, Condition: curation.Condition{Text: r.Text, Test: r.Test, Job: r.Job},
		Title: r.Title, Issue: r.Issue, Infrastructure: r.Infrastructure}
}

// Cluster renames the cluster of a signature, merges others into it, or splits signatures off it.
type Cluster struct {
	Signature string   `yaml:"signature"`
	Title     string   `yaml:"title"`
	Merge     []string `yaml:"merge"`
	Split     []string `yaml:"split"`
	// ID is only there to be refused.
	ID int64 `yaml:"id"`
}

func (p Project) checkCuration() error {
	seen := map[string]bool{}
	for _, rule := range p.Rules {
		if err := p.checkRule(rule); err != nil {
			return fmt.Errorf("rule %q: %w", rule.Name, err)
		}
		if seen[rule.Name] {
			return fmt.Errorf("two rules are named %q", rule.Name)
		}
		seen[rule.Name] = true
	}
	for _, cluster := range p.Clusters {
		if err := p.checkCluster(cluster); err != nil {
			return fmt.Errorf("clusters: %w", err)
		}
	}
	return nil
}

func (p Project) checkRule(rule Rule) error {
	switch {
	case rule.ClusterID != 0:
		return p.bareID(strconv.FormatInt(rule.ClusterID, 10), "cluster: ID", "signature: HASH")
	case rule.Signature == "":
		return rule.Rule().Check()
	case rule.Title != "":
		return errors.New("only a rule with a cluster of its own has a title; give it under clusters instead")
	}
	return cmp.Or(p.checkSignature(rule.Signature), rule.Rule().Check())
}

func (p Project) checkCluster(cluster Cluster) error {
	switch {
	case cluster.ID != 0:
		return p.bareID(strconv.FormatInt(cluster.ID, 10), "id: ID", "signature: HASH")
	case cluster.Signature == "":
		return errors.New("an item has no signature")
	}
	for _, signature := range slices.Concat([]string{cluster.Signature}, cluster.Merge, cluster.Split) {
		if err := p.checkSignature(signature); err != nil {
			return err
		}
	}
	if slices.Contains(cluster.Split, cluster.Signature) {
		return fmt.Errorf("%s is split off itself: name the cluster by a signature that stays", cluster.Signature)
	}
	return curation.CheckTitle(cluster.Title)
}

var signatureForm, idForm = regexp.MustCompile(`^[0-9a-f]{32}$`), regexp.MustCompile(`^[0-9]{1,18}$`)

func (p Project) checkSignature(text string) error {
	switch {
	case idForm.MatchString(text):
		return p.bareID(text, "ID", "HASH")
	case !signatureForm.MatchString(text):
		return fmt.Errorf("%q is no signature, which is 32 hexadecimal digits in lower case, as a cluster's page shows it", text)
	}
	return nil
}

func (p Project) bareID(id, replace, with string) error {
	return fmt.Errorf("%s is a cluster's id, which would name another cause in a new database: replace %q with %q. "+
		"For the hash of its signature, start the server without --config and open /p/%s/clusters/%[1]s", id, replace, with, p.Name)
}
