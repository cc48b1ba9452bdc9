package main

import (
	"context"
	"os"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/cmd/internal/load"
)

// serverFlags are shared by the commands that talk to a running taut.
type serverFlags struct {
	URL    string        `name:"url" env:"TAUT_URL" default:"http://127.0.0.1:9200" help:"Where taut listens."`
	Access client.Access `embed:"" envprefix:"TAUT_"`
}

func (f *serverFlags) connect() (*client.Client, error) { return client.New(f.URL, f.Access) }

type loadCommand struct {
	Options load.Options `embed:""`
	Server  serverFlags  `embed:"" group:"Server"`
}

// Run loads the files.
func (c *loadCommand) Run() error {
	server, err := c.Server.connect()
	if err != nil {
		return err
	}
	return load.Run(context.Background(), server, c.Options, os.Stdin, os.Stderr)
}
