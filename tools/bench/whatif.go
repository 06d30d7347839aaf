package main

import (
	"context"
	"net/http"
	"time"
)

// whatIf goes through all that is stored to try a policy or a pattern. That takes seconds, so it is no route of a round.
type whatIf struct {
	route  string
	figure figure
	// asked is how often. Each preview has another word, so none can be answered from the one before.
	asked int
}

var whatIfs = []whatIf{
	{apiRoot + "bot/replay", botReplay, 1},
	{apiRoot + "gate/replay", gateReplay, 1},
	{apiRoot + "rule-preview?text={word}&all=true", rulePreview, repeats},
}

func (b *bench) whatIfs(ctx context.Context) error {
	heading("What-ifs on an idle server, in seconds", "", "Route", "Elapsed", "Processor time: server", "Postgres", "kB")
	return b.onCopy(ctx, func(s *side, database string) error {
		subjects, err := drawSubjects(ctx, database, b.fleet, repeats)
		if err != nil {
			return err
		}
		postmaster, err := postmasterOf(ctx, database)
		if err != nil {
			return err
		}
		server, err := s.startServer(ctx, b.listen, database, "--bot", "off", "--query-timeout", "30m")
		if err != nil {
			return err
		}
		defer server.stop()
		if err := server.settle(database); err != nil {
			return err
		}
		for _, w := range whatIfs {
			var took samples
			for i := 0; i < w.asked && b.chosen(w.route); i++ {
				address, err := subjects[i].address(w.route)
				if err != nil {
					return err
				}
				began, serverCPU, postgresCPU := time.Now(), processorTime(server.Process.Pid), processorTime(postmaster)
				content, err := server.send(http.MethodGet, address, nil)
				if s.lacks(err) {
					break
				} else if err != nil {
					return err
				}
				took = append(took, time.Since(began))
				s.figures[w.figure] = took.seconds()
				row("%s | `%s` | %.2f | %.2f | %.2f | %d", s.name, shortName.Replace(address), took[i].Seconds(),
					(processorTime(server.Process.Pid) - serverCPU).Seconds(), (processorTime(postmaster) - postgresCPU).Seconds(), len(content)/1000)
			}
		}
		row("%s | The server's peak memory was %.0f MB | | | |", s.name, server.stop().megabytes)
		return nil
	})
}
