package main

import (
	"context"
	"os"

	"github.com/taut-search/taut/cmd/internal/query"
)

type queryCommand struct {
	Options query.Options `embed:""`
	Server  serverFlags   `embed:"" group:"Server"`
}

// Run runs the query, or the shell.
func (c *queryCommand) Run() error {
	server, err := c.Server.connect()
	if err != nil {
		return err
	}
	return query.Run(context.Background(), server, c.Options, os.Stdin, os.Stdout, os.Stderr)
}
