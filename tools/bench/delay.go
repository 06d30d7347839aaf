package main

import (
	"context"
	"errors"
	"io"
	"iter"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// delayLine stands for the network before a managed Postgres. Every byte of an answer arrives later by the same time,
// so messages that are sent together wait together.
type delayLine struct {
	// url is the database's, through the line.
	url string
	// sends counts the times that a client sent something, which is about its round trips.
	sends atomic.Int64
	close func()
}

// newDelayLine listens in a private folder and not on a port, as the private Postgres trusts whoever reaches it.
func newDelayLine(database string, delay time.Duration) (*delayLine, error) {
	address, err := url.Parse(database)
	if err != nil {
		return nil, err
	}
	config, err := pgconn.ParseConfig(database)
	if err != nil {
		return nil, err
	}
	_, target := pgconn.NetworkAddress(config.Host, config.Port)
	dir, err := os.MkdirTemp("", "flakeline-delay")
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", filepath.Join(dir, filepath.Base(target)))
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	query := address.Query()
	query.Set("host", dir)
	address.RawQuery = query.Encode()
	line := &delayLine{url: address.String(), close: func() { _, _ = listener.Close(), os.RemoveAll(dir) }}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go line.connect(client, target, delay)
		}
	}()
	return line, nil
}

// connect ends with either connection. The client sees a failure as a closed connection, and reports it.
func (l *delayLine) connect(client net.Conn, target string, delay time.Duration) {
	defer client.Close()
	postgres, err := net.Dial("unix", target)
	if err != nil {
		return
	}
	go func() {
		defer postgres.Close()
		for chunk := range chunksOf(client) {
			l.sends.Add(1)
			_, _ = postgres.Write(chunk.bytes)
		}
	}()
	copyLate(client, postgres, delay)
}

// chunk is what one read gave, and when.
type chunk struct {
	bytes []byte
	read  time.Time
}

func chunksOf(from io.Reader) iter.Seq[chunk] {
	return func(yield func(chunk) bool) {
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			if n > 0 && !yield(chunk{slices.Clone(buffer[:n]), time.Now()}) || err != nil {
				return
			}
		}
	}
}

// copyLate goes on reading while earlier bytes are under way.
func copyLate(to io.Writer, from io.Reader, delay time.Duration) {
	underWay := make(chan chunk, 1024)
	go func() {
		defer close(underWay)
		for c := range chunksOf(from) {
			underWay <- c
		}
	}()
	for c := range underWay {
		time.Sleep(time.Until(c.read.Add(delay)))
		_, _ = to.Write(c.bytes)
	}
}

// roundTrip is the median time of an empty statement, in milliseconds.
func roundTrip(ctx context.Context, database string) (float64, error) {
	conn, err := pgx.Connect(ctx, database)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	took := make(samples, 200)
	for i := range took {
		began := time.Now()
		if err := conn.Ping(ctx); err != nil {
			return 0, err
		}
		took[i] = time.Since(began)
	}
	return took.millis(50), nil
}
