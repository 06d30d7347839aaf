package pgtest

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// A statement that is sent more often than this in a round is in a loop, and its further uses show nothing new.
const mostRefusedUses = 3

// Refuser stands before a database, and has it fail each use of each statement once.
// A test repeats some work in rounds until nothing is refused, and has then taken each of its error paths.
type Refuser struct {
	// URL leads to the database through the Refuser, without TLS.
	URL string

	mutex sync.Mutex
	// refused is nil until Begin.
	refused map[use]bool
	// uses and refusals count within a round.
	uses     map[string]int
	refusals int
}

type use struct {
	statement string
	nth       int
}

// NewRefuser lets everything through until Begin.
func NewRefuser(t testing.TB, database string) *Refuser {
	t.Helper()
	config, err := pgconn.ParseConfig(database)
	if err != nil {
		t.Fatal(err)
	}
	// A test's own folder may be too long a path for a socket.
	dir, err := os.MkdirTemp("/tmp", "flakeline-refuser-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	listener, err := net.Listen("unix", filepath.Join(dir, ".s.PGSQL.5432"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	address := url.URL{Scheme: "postgres", User: url.UserPassword(config.User, config.Password), Path: "/" + config.Database,
		RawQuery: url.Values{"host": {dir}, "port": {"5432"}, "sslmode": {"disable"}}.Encode()}
	r := &Refuser{URL: address.String()}
	network, server := pgconn.NetworkAddress(config.Host, config.Port)
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.relay(client, network, server)
		}
	}()
	return r
}

// Begin forgets what was refused before, and starts the first round.
func (r *Refuser) Begin() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.refused, r.uses, r.refusals = map[use]bool{}, map[string]int{}, 0
}

// End lets everything through again.
func (r *Refuser) End() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.refused = nil
}

// NextRound returns how many statements were refused in the round that it ends.
func (r *Refuser) NextRound() (refusals int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	refusals, r.refusals, r.uses = r.refusals, 0, map[string]int{}
	return refusals
}

func (r *Refuser) refuses(statement string) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.refused == nil {
		return false
	}
	r.uses[statement]++
	this := use{statement, r.uses[statement]}
	if this.nth > mostRefusedUses || r.refused[this] {
		return false
	}
	r.refused[this] = true
	r.refusals++
	return true
}

// relay ends with either side's connection, which is all that the other needs to know.
func (r *Refuser) relay(client net.Conn, network, address string) {
	defer client.Close()
	server, err := net.Dial(network, address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		defer client.Close()
		_, _ = io.Copy(client, server)
	}()
	from := bufio.NewReader(client)
	// Only the first message has no letter for its type.
	message, err := readMessage(from, 0)
	for err == nil {
		if _, err = server.Write(message); err == nil {
			message, err = readMessage(from, 1)
		}
		if err == nil {
			message, err = r.spoiled(message)
		}
	}
}

func readMessage(from *bufio.Reader, letters int) ([]byte, error) {
	head, err := from.Peek(letters + 4)
	if err != nil {
		return nil, err
	}
	message := make([]byte, letters+int(binary.BigEndian.Uint32(head[letters:])))
	_, err = io.ReadFull(from, message)
	return message, err
}

// spoiled sends nonsense in place of a refused statement, so that Postgres itself fails it, and its transaction.
func (r *Refuser) spoiled(message []byte) ([]byte, error) {
	const nonsense = "refused_by_the_test"
	// A query starts with its text. A bind has its statement's name second, which pgx makes from the text.
	texts := bytes.SplitN(message[5:], []byte{0}, 3)
	switch {
	case message[0] == 'Q' && r.refuses(string(texts[0])):
		return (&pgproto3.Query{String: nonsense}).Encode(nil)
	case message[0] == 'B' && r.refuses(string(texts[1])):
		return (&pgproto3.Parse{Query: nonsense}).Encode(nil)
	}
	return message, nil
}
