package store

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/auth"
)

// Project is a set of sources that are analysed together.
type Project struct {
	ID   int32
	Name string
	// Simulated marks the demo.
	Simulated bool
}

// EnsureProject returns the project of that name, creating it if need be.
func (s *Store) EnsureProject(ctx context.Context, name string) (Project, error) {
	// The update below waits until nothing is being written to the project, which in a busy one may be never.
	if project, err := s.Project(ctx, name); !errors.Is(err, ErrNotFound) {
		return project, err
	}
	return One[Project](ctx, s, `
		INSERT INTO projects (name) VALUES ($1)
		ON CONFLICT (name) DO UPDATE SET name = excluded.name
		RETURNING id, name, simulated`, name)
}

// Project returns the project of that name, or ErrNotFound.
func (s *Store) Project(ctx context.Context, name string) (Project, error) {
	return One[Project](ctx, s, `SELECT id, name, simulated FROM projects WHERE name = $1`, Storable(name))
}

// Projects lists every project by name.
func (s *Store) Projects(ctx context.Context) ([]Project, error) {
	return All[Project](ctx, s, `SELECT id, name, simulated FROM projects ORDER BY name`)
}

// ReadableProjects lists those that rights allow to be read.
func (s *Store) ReadableProjects(ctx context.Context, rights auth.Rights) ([]Project, error) {
	projects, err := s.Projects(ctx)
	return slices.DeleteFunc(projects, func(p Project) bool { return !rights.May(p.Name, auth.Read) }), err
}

// ErrRealProject means that a project holds real data, which a simulation must not replace.
var ErrRealProject = errors.New("the project holds real data")

// NewSimulatedProject returns an empty simulated project, in place of any simulated or empty one of that name.
func (s *Store) NewSimulatedProject(ctx context.Context, name string) (project Project, err error) {
	old, err := s.EnsureProject(ctx, name)
	if err != nil {
		return project, err
	}
	err = s.ChangeResults(ctx, old.ID, func(tx pgx.Tx) error {
		var holdsData bool
		err := tx.QueryRow(ctx, `
			SELECT NOT simulated AND EXISTS (SELECT FROM jobs WHERE project_id = p.id UNION ALL SELECT FROM repos WHERE project_id = p.id)
			FROM projects p WHERE id = $1`, old.ID).Scan(&holdsData)
		if err != nil {
			return err
		} else if holdsData {
			return ErrRealProject
		}
		// The tokens pass to the new project.
		_, err = tx.Exec(ctx, `UPDATE projects SET name = ' replaced' || id WHERE id = $1`, old.ID)
		if err != nil {
			return err
		}
		project, err = One[Project](ctx, tx, `INSERT INTO projects (name, simulated) VALUES ($1, true) RETURNING id, name, simulated`, name)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `UPDATE tokens SET project_id = $2 WHERE project_id = $1`, old.ID, project.ID); err != nil {
			return err
		}
		return deleteProject(ctx, tx, old)
	})
	return project, err
}

// DeleteProject removes all that is stored of a project, its tokens and audit log too. Only who did so is kept.
func (s *Store) DeleteProject(ctx context.Context, project Project) error {
	return s.ChangeResults(ctx, project.ID, func(tx pgx.Tx) error {
		if err := deleteProject(ctx, tx, project); err != nil {
			return err
		}
		return Audit(ctx, tx, 0, Change{Action: "delete_project", Target: "project " + project.Name})
	})
}

func deleteProject(ctx context.Context, tx pgx.Tx, project Project) error {
	var statements pgx.Batch
	statements.Queue(`DELETE FROM history_tests WHERE history_id IN (SELECT id FROM histories WHERE project_id = $1)`, project.ID)
	statements.Queue(`DELETE FROM projects WHERE id = $1`, project.ID)
	return tx.SendBatch(ctx, &statements).Close()
}
