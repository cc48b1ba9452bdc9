package main

import (
	"errors"
	"fmt"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/security"
	"github.com/taut-search/taut/engine/vfs"
)

type repairCommand struct {
	Dir            string `arg:"" type:"existingdir" help:"The path.data of a node that is not running."`
	AcceptDataLoss bool   `help:"Carry the repair out. Without this, nothing is changed."`
	NewCluster     bool   `xor:"state" help:"Make this node the only voter, when most voters are lost for good."`
	Rejoin         bool   `xor:"state" help:"Give up this node's cluster state, so that it joins another cluster with its shards."`
}

// Run prints each step, and fails if there are steps that it was not allowed to take.
func (c *repairCommand) Run() error {
	options := cluster.RepairOptions{AcceptDataLoss: c.AcceptDataLoss, NewCluster: c.NewCluster, Rejoin: c.Rejoin}
	needed, err := cluster.Repair(vfs.OS, c.Dir, options, func(format string, args ...any) { fmt.Printf(format+"\n", args...) })
	// No repair can bring a key back, and only the operator knows whether another node has it.
	err = errors.Join(err, security.CheckOwnKey(c.Dir))
	switch {
	case err != nil:
		return err
	case !needed:
		fmt.Println("There is nothing for this command to repair.")
	case !c.AcceptDataLoss:
		return errors.New("nothing has been changed; add --accept-data-loss to carry this out")
	default:
		fmt.Println("Repaired. Start the node.")
	}
	return nil
}
