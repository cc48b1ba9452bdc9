package main

import (
	"errors"
	"fmt"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/security"
	"github.com/taut-search/taut/engine/vfs"
)

type checkCommand struct {
	Dir string `arg:"" type:"existingdir" help:"The path.data of a node that is not running."`
}

// Run prints a line for each part of the folder, and fails if any is damaged.
func (c *checkCommand) Run() error {
	damaged := false
	report := func(part string, damage error) {
		if damage == nil {
			fmt.Println("ok      ", part)
			return
		}
		damaged = true
		fmt.Printf("DAMAGED  %s: %v\n", part, damage)
	}
	if err := cluster.Check(vfs.OS, c.Dir, report); err != nil {
		return err
	}
	report("the node's keys", security.CheckOwnKey(c.Dir))
	if damaged {
		return errors.New("the folder is damaged; \"taut repair\" says what can be saved")
	}
	return nil
}
