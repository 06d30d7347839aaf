package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/flakeline/flakeline/internal/client"
)

type exportCommand struct {
	client.Flags
	From   time.Time `placeholder:"TIME" help:"Leave out runs that began before, as 2025-03-20T00:00:00Z. The default is to write all."`
	Folder string    `arg:"" help:"Where to write runs, attempts, failures, clusters and issues, each as NAME.parquet."`
}

func (c *exportCommand) Run(std *streams) error {
	ctx := context.Background()
	server, err := connect(c.Flags, std)
	if err != nil {
		return err
	}
	// All files end at one run, though more may arrive meanwhile.
	var summary struct {
		LastRun time.Time `json:"last_run"`
	}
	if err := cmp.Or(server.Get(ctx, "summary", nil, &summary), os.MkdirAll(c.Folder, 0o755)); err != nil {
		return err
	}
	from, to := cmp.Or(c.From, time.Time{}.Add(time.Second)), summary.LastRun
	if to.Before(from) {
		to = from
	}
	query := url.Values{"format": {"parquet"}, "from": {from.Format(time.RFC3339Nano)}, "to": {to.Format(time.RFC3339Nano)}}
	for _, table := range []string{"runs", "attempts", "failures", "clusters", "issues"} {
		path := filepath.Join(c.Folder, table+".parquet")
		if err := download(ctx, server, table, query, path); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		fmt.Fprintln(std.out, path)
	}
	return nil
}

// download replaces a file only with a whole one.
func download(ctx context.Context, server *client.Client, route string, query url.Values, path string) error {
	file, err := os.Create(path + ".part")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(server.Get(ctx, route, query, file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
