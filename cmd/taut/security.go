package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/taut-search/taut/cluster/security"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/server/node"
)

// printCredentials tells the operator how to connect to a node with security. The password goes to
// standard output, so that it never ends up in the log.
func printCredentials(n *node.Node, logger *slog.Logger) {
	if n.Trust != nil {
		logger.Info("clients trust this cluster by", "certificate", n.Trust.File, "fingerprint", n.Trust.Fingerprint)
	}
	if n.FirstPassword == nil {
		return
	}
	go func() {
		text := "\nThe password of the user elastic, shown only this once (\"taut reset-password\" makes a new one):\n  " +
			<-n.FirstPassword + "\n"
		if n.Trust != nil {
			text += "The SHA-256 fingerprint of " + n.Trust.File + ", by which clients trust this cluster:\n  " + n.Trust.Fingerprint + "\n"
		}
		fmt.Println(text)
	}()
}

type newClusterKeyCommand struct {
	File string `arg:"" optional:"" default:"config/cluster.key" help:"Where to write it; by default config/cluster.key."`
}

func (c *newClusterKeyCommand) Run() error {
	key, err := security.NewClusterKey()
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(c.File), 0o700)); err != nil {
		return err
	}
	file, err := os.OpenFile(c.File, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(key)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		fmt.Printf(
			"Wrote %s. Copy it to the config folder of each node as %s, and keep it secret: whoever holds it can join the cluster.\n",
			c.File, security.ClusterKeyFile)
	}
	return err
}

type resetPasswordCommand struct {
	settingFlags `embed:""`
}

func (c *resetPasswordCommand) Run() error {
	const wait = 5 * time.Second
	values, err := c.read()
	if err != nil {
		return err
	}
	password, applied, err := security.ResetPassword(settings.PathData.Get(values), wait)
	if err != nil {
		return err
	}
	fmt.Printf("The new password of the user elastic is:\n  %s\n", password)
	if !applied {
		fmt.Println("It takes effect once the node is running and has a master.")
	}
	return nil
}
