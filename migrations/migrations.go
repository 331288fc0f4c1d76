// Package migrations embeds the database schema as numbered goose migrations.
// A released file never changes: a change to the schema is a new file.
// The job queue's tables, which package db adds, take number 2.
package migrations

import "embed"

// Files holds the migrations.
//
//go:embed *.sql
var Files embed.FS
