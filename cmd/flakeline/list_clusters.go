package main

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
)

type clustersCommand struct {
	Limit int `default:"50" help:"The most to list; 0 for all."`
	listFlags
}

// listedCluster has the API's names for its fields.
type listedCluster struct {
	ID       int64     `json:"id"`
	Title    string    `json:"title"`
	State    ci.State  `json:"state"`
	Failures int       `json:"failures"`
	Tests    int       `json:"tests"`
	Jobs     int       `json:"jobs"`
	LastSeen time.Time `json:"last_seen"`
	GroupID  int64     `json:"group_id,omitempty"`
}

type listedGroup struct {
	ID       int64  `json:"id"`
	Evidence string `json:"evidence"`
}

func (c *clustersCommand) Run(std *streams) (err error) {
	var clusters []listedCluster
	var groups []listedGroup
	var unreadable error
	if c.Folder != "" {
		project, err := c.read(std)
		if err != nil {
			return err
		}
		_, judged := project.Judge(listWindow)
		for _, found := range judged {
			listed := listedCluster{found.ID, found.Title, found.State, found.Failures, found.Tests, found.Jobs, found.LastSeen.UTC(), 0}
			if found.Group != nil {
				listed.GroupID = found.Group.ID()
			}
			if clusters = append(clusters, listed); listed.GroupID == listed.ID && found.Group != nil {
				groups = append(groups, listedGroup{listed.ID, found.Group.Evidence()})
			}
		}
		unreadable = nameUnreadable(project, std)
	} else if clusters, err = appendAll(clusters, c.listFlags, "clusters", url.Values{}, std); err != nil {
		return err
	} else if !c.JSON && slices.ContainsFunc(clusters, func(c listedCluster) bool { return c.GroupID != 0 }) {
		if groups, err = appendAll(groups, c.listFlags, "groups", url.Values{}, std); err != nil {
			return err
		}
	}
	if c.Limit > 0 && len(clusters) > c.Limit {
		fmt.Fprintf(std.err, "flakeline: these are the largest %d of %d; --limit 0 lists all\n", c.Limit, len(clusters))
		clusters = clusters[:c.Limit]
	}
	err = printList(std.out, c.JSON, clusters, "Nothing failed.", "ID\tSTATE\tFAILURES\tTESTS\tJOBS\tLAST SEEN\tCAUSE", func(c listedCluster) []any {
		if c.GroupID != 0 {
			c.Title = fmt.Sprintf("[group %d] %s", c.GroupID, c.Title)
		}
		return []any{c.ID, c.State, c.Failures, c.Tests, c.Jobs, c.LastSeen.Format("2006-01-02 15:04"), c.Title}
	})
	for _, g := range groups {
		if !c.JSON && slices.ContainsFunc(clusters, func(c listedCluster) bool { return c.GroupID == g.ID }) {
			fmt.Fprintf(std.out, "\nGroup %d is probably one cause. %s\n", g.ID, report.CleanName(g.Evidence))
		}
	}
	return cmp.Or(err, unreadable)
}
