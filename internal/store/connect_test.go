package store_test

import (
	"crypto/rand"
	"net/url"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func refusalOf(t *testing.T, address, cause string) string {
	t.Helper()
	st, err := schema.Open(t.Context(), address)
	if err == nil {
		st.Close()
	}
	if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got %v, want one line with %q", err, cause)
	}
	return err.Error()
}

func TestTheStatementInAnErrorMendsIt(t *testing.T) {
	for _, test := range []struct {
		name, setUp, cause string
		// otherDatabase is the end of the name of another one to connect to.
		otherDatabase string
		used          bool
	}{
		{name: "an ordinary role", cause: `may not create tables in schema "public"`},
		{name: "no schema", setUp: "REVOKE ALL ON SCHEMA public FROM PUBLIC", cause: "may use no schema"},
		{name: "no temporary tables", setUp: "GRANT CREATE ON SCHEMA public TO {role}; REVOKE TEMPORARY ON DATABASE {db} FROM PUBLIC", cause: "temporary tables"},
		{name: "no connection", setUp: "GRANT CREATE ON SCHEMA public TO {role}; REVOKE CONNECT ON DATABASE {db} FROM PUBLIC", cause: "permission denied for database"},
		{name: "read-only", setUp: "GRANT CREATE ON SCHEMA public TO {role}; ALTER ROLE {role} SET default_transaction_read_only = on", cause: "is read-only"},
		{name: "another role's tables", used: true, cause: "belong to role"},
		{name: "no database", otherDatabase: "_b", cause: "does not exist"},
		{name: "another encoding", otherDatabase: "_b", setUp: "CREATE DATABASE {db}_b OWNER {role} ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0", cause: "encoding LATIN1"},
	} {
		t.Run(test.name, func(t *testing.T) {
			address := storetest.Must(url.Parse(pgtest.URL(t)))
			admin, role := connect(t, address.String()), "flakeline_"+strings.ToLower(rand.Text())
			names := strings.NewReplacer("{role}", role, "{db}", address.Path[1:])
			run := func(statements ...string) {
				for _, statement := range statements {
					storetest.Must(admin.Exec(t.Context(), names.Replace(statement)))
				}
			}
			run("CREATE ROLE {role} LOGIN PASSWORD '{role}'")
			defer run("DROP DATABASE IF EXISTS {db}_b WITH (FORCE)", "DROP DATABASE IF EXISTS {db}_b_utf8 WITH (FORCE)", "DROP OWNED BY {role} CASCADE", "DROP ROLE {role}")
			if run(test.setUp); test.used {
				storetest.Must(schema.Open(t.Context(), address.String())).Close()
			}
			address.User, address.Path = url.UserPassword(role, role), address.Path+test.otherDatabase
			refusal := refusalOf(t, address.String(), test.cause)
			if run(refusal[strings.LastIndex(refusal, ": ")+2:]); strings.Contains(refusal, "_utf8") {
				address.Path += "_utf8"
			}
			storetest.Must(schema.Open(t.Context(), address.String())).Close()
		})
	}
}

func TestAFailedFirstContactSaysWhatToDo(t *testing.T) {
	database := pgtest.URL(t)
	stranger := storetest.Must(url.Parse(database))
	stranger.User = url.UserPassword("nobody_of_this_name", "wrong")
	refusalOf(t, stranger.String(), "Check the role and its password")
	refusalOf(t, "postgres:///db?host="+t.TempDir(), "that Postgres runs")

	pooler := pgtest.PgBouncer(t, database, "transaction", "default_pool_size = 1")
	refusalOf(t, pooler+"&connect_timeout=3", "raise its pool_size")
	refusalOf(t, pooler+"&search_path=flakeline", "ALTER ROLE")
	refusalOf(t, pooler+"&dbname=another", "[databases]")
	refusalOf(t, pgtest.PgBouncer(t, database, "statement"), "set its pool_mode")
}
