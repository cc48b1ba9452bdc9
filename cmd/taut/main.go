// Command taut runs one node of an Elasticsearch-compatible search server.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/server/node"
)

// stopTimeout is within the 30 s that service managers allow before they kill.
const stopTimeout = 20 * time.Second

type options struct {
	Settings []string `name:"set" short:"E" sep:"none" placeholder:"NAME=VALUE" help:"Give a setting. Repeatable."`
	Config   string   `short:"c" type:"existingfile" env:"TAUT_CONFIG" placeholder:"FILE" help:"Read settings from a YAML file."`
	Verbose  bool     `short:"v" help:"Log in detail."`
}

func main() {
	var o options
	kong.Parse(&o, kong.Name("taut"), kong.Description("An Elasticsearch-compatible search server."), kong.Help(printHelp))
	if err := run(&o); err != nil {
		fmt.Fprintln(os.Stderr, "taut:", err)
		os.Exit(1)
	}
}

func run(o *options) error {
	values, err := readSettings(o.Config, os.Environ(), o.Settings)
	if err != nil {
		return err
	}
	if values, err = node.Resolve(values); err != nil {
		return err
	}
	tuneCollector(settings.MemoryLimit.Get(values))
	level := slog.LevelInfo
	if o.Verbose {
		level = slog.LevelDebug
	}
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))

	signalled, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	n, err := node.Start(cluster.Config{Settings: values, Logger: logger})
	if err != nil {
		return err
	}
	logger.Info("serving", "url", "http://"+n.Address, "node", n.Cluster.Self.Name, "data", settings.PathData.Get(values))
	select {
	case <-signalled.Done():
	case err = <-n.Failed():
	case err = <-n.Cluster.Failed():
	}
	restoreSignals() // a second signal ends the process at once
	logger.Info("stopping")
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	return errors.Join(err, n.Stop(ctx))
}
