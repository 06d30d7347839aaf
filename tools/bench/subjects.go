package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/demo/simulate"
)

// subject is a stored failure with all that it belongs to, by the names that routes have for those.
type subject map[string]string

// drawSubjects picks failures of the fleet's span at random, so a job or a cluster is picked as often as it fails.
// It goes by their order and not by their ids, so every database of a fleet gives the same.
func drawSubjects(ctx context.Context, database string, fleet simulate.Fleet, count int) ([]subject, error) {
	conn, err := pgx.Connect(ctx, database)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	random, draws := rand.New(rand.NewPCG(fleet.Seed, 0)), make([]float64, count)
	for i := range draws {
		draws[i] = random.Float64()
	}
	rows, _ := conn.Query(ctx, `
		WITH recent AS (SELECT id, history_id, ci_job, build, started, pulls FROM runs WHERE started > $2),
		ranked AS (
			SELECT f.run_id, f.test_id, f.cluster_id, row_number() OVER (ORDER BY r.started, r.build, f.id) - 1 AS place
			FROM failures f JOIN recent r ON r.id = f.run_id WHERE f.cluster_id IS NOT NULL)
		SELECT jsonb_build_object('runs', r.id::text, 'job', r.ci_job, 'build', r.build, 'jobs', r.history_id::text, 'tests', t.id::text, 'name', t.name,
			'clusters', f.cluster_id::text, 'error', left(c.title, 40), 'team', coalesce(substring(t.name FROM 'sig-\w+'), 'none'),
			'word', coalesce(substring(t.name FROM '\w+$'), ''), 'issues', (SELECT (min(number) + floor(draw * count(*)))::text FROM issues WHERE NOT pull_request),
			'pulls', (SELECT pulls[1]::text FROM recent WHERE pulls <> '{}' ORDER BY started < r.started, started, build LIMIT 1),
			'largest', (SELECT history_id::text FROM recent GROUP BY history_id ORDER BY count(*) DESC LIMIT 1))
		FROM unnest($1::float8[]) WITH ORDINALITY d (draw, turn)
		JOIN ranked f ON f.place = floor(draw * (SELECT count(*) FROM ranked))
		JOIN recent r ON r.id = f.run_id JOIN tests t ON t.id = f.test_id JOIN clusters c ON c.id = f.cluster_id ORDER BY turn`, draws, simulate.FleetEnd.Add(-fleet.Span))
	return pgx.CollectRows(rows, pgx.RowTo[subject])
}

var parameter = regexp.MustCompile(`([\w-]*)([/=])\{(\w+)\}`)

// address fills in a route's parameters. In a path, an id or a number is that of what the segment before it names.
func (s subject) address(route string) (address string, err error) {
	route = strings.NewReplacer("pulls/{owner}/{repo}/{number}", "pulls/"+simulate.FleetRepo+"/{pulls}", "pull-queues/{name}", "pull-queues/review",
		"{owner}/{repo}/{number}", simulate.FleetRepo+"/{issues}", "{owner}/{repo}/{id}", simulate.FleetRepo+"/{issues}",
		"{owner}/{repo}", simulate.FleetRepo, "queues/{name}", "queues/no-owner", "tested-pulls/{number}", "tested-pulls/{pulls}").Replace(route)
	return parameter.ReplaceAllStringFunc(route, func(match string) string {
		parts := parameter.FindStringSubmatch(match)
		value, known := s[parts[3]]
		if !known {
			if value, known = s[parts[1]]; !known {
				err = fmt.Errorf("the benchmark has no value for %s in %s: add one to drawSubjects", parts[3], route)
			}
		}
		return parts[1] + parts[2] + url.QueryEscape(value)
	}), err
}

// furnish does what people would have done, so that the routes for their decisions have something to show.
func (c client) furnish(s *side, subjects []subject) error {
	if _, err := c.sendJSON(http.MethodPost, apiRoot+"tokens", map[string]string{"name": "CI", "scope": "upload"}); err != nil && !s.lacks(err) {
		return err
	}
	for _, subject := range subjects[:min(20, len(subjects))] {
		_, err := c.sendJSON(http.MethodPut, apiRoot+"clusters/"+subject["clusters"]+"/quarantine", map[string]string{"owner": subject["team"], "reason": "It is being fixed."})
		if s.lacks(err) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}
