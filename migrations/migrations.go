// Package migrations holds the schema, as numbered SQL files. A released one is never edited.
package migrations

import (
	"embed"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
)

// Files are the migrations, in goose's format.
//
//go:embed *.sql
var Files embed.FS

// Newest is the version of the last migration.
func Newest() int64 {
	names, _ := fs.Glob(Files, "*.sql") // The pattern is sound.
	digits, _, _ := strings.Cut(names[len(names)-1], "_")
	version, _ := strconv.ParseInt(digits, 10, 64) // goose refuses a name without a number.
	return version
}

// Created names every TABLE or SEQUENCE that a migration creates, which tells ours from others' in a shared database.
func Created(kind string) (created []string) {
	statement := regexp.MustCompile(`(?m)^CREATE (?:UNLOGGED )?` + kind + ` (\w+)`)
	names, _ := fs.Glob(Files, "*.sql")
	for _, name := range names {
		content, _ := Files.ReadFile(name) // It was just listed.
		for _, match := range statement.FindAllSubmatch(content, -1) {
			created = append(created, string(match[1]))
		}
	}
	return created
}
