package store

import (
	"context"
	"fmt"
)

// rights are what the role may do in the database.
type rights struct {
	Role, Database, Encoding string
	// Schema is where tables are made. It is empty if the role may use none in its search_path.
	Schema                               string
	Standby, ReadOnly, Create, Temporary bool
	// Owner is that of Flakeline's tables, or empty before the first start. Write and Alter are rights on them.
	Owner        string
	Write, Alter bool
}

// CheckRights says what would keep Flakeline from working in the database, and how to mend that. It changes nothing.
// Upgrading also asks for the rights that an upgrade of the schema takes.
func (s *Store) CheckRights(ctx context.Context, upgrading bool) error {
	if s.Pooled() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.locks.config.ConnectTimeout)
		defer cancel()
	}
	r, err := One[rights](ctx, s, `
		SELECT current_user::text, current_database()::text, current_setting('server_encoding'), coalesce(current_schema()::text, ''),
		       pg_is_in_recovery(), current_setting('transaction_read_only')::boolean,
		       coalesce(has_schema_privilege(current_schema(), 'CREATE'), false), has_database_privilege(current_database(), 'TEMPORARY'),
		       coalesce(pg_get_userbyid(relowner)::text, ''), coalesce(has_table_privilege(oid, 'INSERT'), false), coalesce(pg_has_role(relowner, 'USAGE'), false)
		FROM (SELECT) one LEFT JOIN pg_class ON oid = to_regclass('flakeline_migrations')`)
	if err != nil {
		return explainPooler(err)
	}
	return r.obstacle(upgrading)
}

func (r rights) obstacle(upgrading bool) error {
	role, database, fresh := sqlName(r.Role), sqlName(r.Database), r.Owner == ""
	switch {
	case r.Standby:
		return fmt.Errorf("database %s is on a read-only standby: give the primary's address", database)
	case r.ReadOnly:
		return fmt.Errorf("database %s is read-only for role %s. If that is not meant, have an administrator run: "+
			"ALTER ROLE %[2]s IN DATABASE %[1]s SET default_transaction_read_only = off", database, role)
	// One that is already in use still opens.
	case fresh && r.Encoding != "UTF8":
		return fmt.Errorf("database %s has the encoding %s, and Flakeline needs UTF8. Have an administrator make another: %s",
			database, r.Encoding, createDatabase(r.Database+"_utf8", r.Role))
	case fresh && r.Schema == "":
		return fmt.Errorf("role %s may use no schema of its search_path in database %s. Have an administrator run there: "+
			"CREATE SCHEMA AUTHORIZATION %[1]s; ALTER ROLE %[1]s IN DATABASE %[2]s SET search_path = %[1]s", role, database)
	case !fresh && (!r.Write || upgrading && !r.Alter):
		return fmt.Errorf("the tables of Flakeline belong to role %s. Connect as that role, or have an administrator run: GRANT %[1]s TO %s", sqlName(r.Owner), role)
	case (fresh || upgrading) && !r.Create:
		return fmt.Errorf("role %s may not create tables in schema %s, which since Postgres 15 takes a grant. Have an administrator run, in database %s: "+
			"GRANT CREATE ON SCHEMA %[2]s TO %[1]s", role, sqlName(r.Schema), database)
	case !r.Temporary:
		return fmt.Errorf("role %s may not create temporary tables. Have an administrator run: GRANT TEMPORARY ON DATABASE %s TO %[1]s", role, database)
	}
	return nil
}
