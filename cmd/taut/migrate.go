package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/cmd/internal/migrate"
	"github.com/taut-search/taut/server/node"
)

type migrateCommand struct {
	Options migrate.Options `embed:""`
	From    string          `required:"" placeholder:"URL" group:"Source" help:"The Elasticsearch or OpenSearch to copy from."`
	Source  client.Access   `embed:"" prefix:"from-" envprefix:"TAUT_FROM_" group:"Source"`
	Target  serverFlags     `embed:"" group:"Target"`
}

// Run migrates until it is done or a signal comes.
func (c *migrateCommand) Run() error {
	ctx, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	source, err := client.New(c.From, c.Source)
	if err != nil {
		return err
	}
	if c.Options.DryRun {
		return c.dryRun(ctx, source)
	}
	target, err := c.Target.connect()
	if err != nil {
		return err
	}
	return migrate.Run(ctx, source, target, c.Options, os.Stderr)
}

// dryRun migrates to a temporary node, so that it reports exactly what a real taut would refuse.
func (c *migrateCommand) dryRun(ctx context.Context, source *client.Client) error {
	folder, err := os.MkdirTemp("", "taut-dry-run")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	scratch, err := node.StartScratch(ctx, folder, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer scratch.Close(ctx)
	target, err := client.New(scratch.Address, client.Access{})
	if err != nil {
		return err
	}
	return migrate.Run(ctx, source, target, c.Options, os.Stderr)
}
