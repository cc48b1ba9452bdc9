package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/server/console"
	"github.com/taut-search/taut/server/node"
)

// stopTimeout is within the 30 s that service managers allow before they kill.
const stopTimeout = 20 * time.Second

type serveCommand struct {
	settingFlags `embed:""`
	Verbose      bool `short:"v" help:"Log in detail."`
}

// Run serves until a signal or a failure.
func (c *serveCommand) Run() error {
	values, err := c.read()
	if err != nil {
		return err
	}
	if values, err = node.Resolve(values); err != nil {
		return fmt.Errorf("%w\n\"taut serve --help\" lists the settings", err)
	}
	tuneCollector(settings.MemoryLimit.Get(values))
	if c.Verbose {
		values[settings.LogLevel.Name] = settings.Text("debug")
	}
	logger := node.NewLogger(os.Stderr, values)

	signalled, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	n, err := node.Start(cluster.Config{Settings: values, Logger: logger})
	if err != nil {
		return withAdvice(err)
	}
	url := n.Scheme + "://" + n.Address
	logger.Info("serving", "url", url, "console", url+console.Path, "node", n.Cluster.Self.Name, "data", settings.PathData.Get(values))
	printCredentials(n, logger)
	select {
	case <-signalled.Done():
	case err = <-n.Failed():
	case err = <-n.Cluster.Failed():
	}
	// From now on, a second signal ends the process at once.
	restoreSignals()
	logger.Info("stopping")
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	return errors.Join(err, n.Stop(ctx))
}
