package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/consensus"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/vfs"
)

// RepairOptions say what Repair may do.
type RepairOptions struct {
	// AcceptDataLoss allows changes to the folder. Without it, Repair only reports what it would
	// do.
	AcceptDataLoss bool
	// NewCluster makes the node the only voter of a cluster that starts from the node's state.
	NewCluster bool
	// Rejoin discards the node's cluster state and cluster UUID, so that it can join any cluster
	// with its shards.
	Rejoin bool
}

// Repair fixes the data folder of a stopped node so that the node can start. It keeps all that can
// be read, and sets the rest aside. It describes each step through report, and reports whether any
// was needed.
func Repair(fsys vfs.FS, path string, options RepairOptions, report func(format string, args ...any)) (needed bool, err error) {
	f, err := inspect(fsys, path)
	if err != nil {
		return false, err
	}
	r := &repair{offlineFolder: f, RepairOptions: options, report: report, asideDir: f.newSetAsideDir()}
	err = r.repairState()
	if err == nil {
		err = r.repairCopies()
	}
	if _, missing := f.fs.List(r.asideDir); missing == nil {
		report("What was given up is in %s.", r.asideDir)
	}
	return r.needed, errors.Join(err, f.close())
}

// repair is one run of Repair.
type repair struct {
	*offlineFolder
	RepairOptions
	report   func(format string, args ...any)
	asideDir string
	needed   bool
}

func (r *repair) repairState() error {
	for _, damage := range []error{r.identityDamage, r.stateDamage} {
		if damage != nil && !isDamage(damage) && !r.Rejoin {
			return damage
		}
		if damage != nil {
			r.report("DAMAGED  %v", damage)
		}
	}
	id := r.identities.identity()
	switch {
	case r.Rejoin:
		return r.rejoin()
	case r.NewCluster:
		return r.bootstrapCluster()
	case id.Rejoining:
		r.report("The node has given up its cluster state, and waits for a master. If there will be none, add --new-cluster.")
		return nil
	case r.stateDamage == nil && (r.identityDamage == nil || r.storage.Owner() != ""):
		if r.identityDamage != nil {
			r.report("The node restores its identity from the cluster state when it starts.")
		}
		return nil
	case len(id.Voters) > 0:
		r.report("The node gets the cluster state from the master when it starts. If most voters are lost for good, add --new-cluster.")
		return nil
	case !r.isAlone():
		return errors.New("the cluster has other nodes. If they have a master, add --rejoin. If not, take a node whose state " +
			"is whole, or else the one that had applied the highest entry, and repair it with --new-cluster and the others with --rejoin")
	}
	return r.bootstrapCluster()
}

func (r *repair) isAlone() bool { return r.current.Nodes.Len() <= 1 && !r.identities.identity().Shared }

func (r *repair) rejoin() error {
	r.needed = true
	r.report("The node gives up its cluster state, and joins the cluster of its seed hosts. It keeps its shards. " +
		"One that the cluster does not know is a dangling index, and one that the cluster's own copy replaces goes to set-aside.")
	if r.isAlone() {
		r.report("The node knows of no other node. It will wait for a master among its discovery.seed_hosts. " +
			"To run it alone, use --new-cluster instead.")
	}
	if !r.AcceptDataLoss {
		return nil
	}
	if err := r.shards().MarkUnvetted(); err != nil {
		return err
	}
	return r.setStateAside(r.asideDir, func(id *identity) {
		id.NodeID = cmp.Or(id.NodeID, state.NewID())
		id.ClusterUUID = ""
	})
}

// bootstrapCluster makes this node the only voter of a new cluster. That gets a new UUID, so that
// it can never mix with the remaining nodes of the old one.
func (r *repair) bootstrapCluster() error {
	r.needed = true
	id := r.identities.identity()
	nodeID := cmp.Or(id.NodeID, state.NewID())
	if r.storage.IsBlank() {
		r.current = r.lastStateSetAside()
	}
	local, damage := r.shards().ReadDefinitions()
	if damage != nil {
		r.report("DAMAGED  %v", damage)
	}
	folders, err := r.shards().UUIDs()
	if err != nil {
		return err
	}
	version := max(id.Applied, r.storage.LastIndex(), r.current.Version) + 1
	initial, notes := r.current.Rebootstrap(state.BootstrapOptions{
		UUID: state.NewID(), Version: version, NodeID: nodeID, NewNode: id.NodeID == "", Alone: r.isAlone(), Behind: r.stateDamage != nil,
		Local: local, Folders: folders, At: time.Now(),
	})
	r.report("The node becomes the only voter of a new cluster. It had applied entry %d of the old one's state, which can be read "+
		"up to entry %d.",
		max(id.Applied, r.current.Version), r.current.Version)
	r.report("Later changes to templates, pipelines, policies, settings, users and keys are lost. Writes that only other nodes hold " +
		"are not served.")
	for _, uuid := range slices.Sorted(maps.Keys(folders)) {
		if initial.IndexByUUID(uuid) == nil && !initial.IsDeleted(uuid) {
			notes = append(notes, fmt.Sprintf("the index with UUID [%s] is NOT brought back. Its folders are kept, as a dangling index",
				uuid))
		}
	}
	for _, note := range notes {
		r.report("  %s", note)
	}
	r.current = initial
	if !r.AcceptDataLoss {
		return nil
	}
	if err := consensus.SetAside(r.fs, r.stateDir(), filepath.Join(r.asideDir, "state")); err != nil {
		return err
	}
	// The identity is written first. After a crash, the log then ends before Applied, and the node
	// refuses to start on an incomplete state.
	err = r.identities.update(func(id *identity) { *id = identity{NodeID: nodeID, ClusterUUID: initial.UUID, Applied: version} })
	if err != nil {
		return err
	}
	return consensus.BootstrapStorage(r.fs, r.stateDir(), initial, nodeID)
}

// lastStateSetAside returns the newest readable state in set-aside. It is needed if the node set
// its state aside and then found no master, or if an earlier repair was interrupted.
func (r *repair) lastStateSetAside() *state.State {
	names, _ := r.fs.List(r.setAsideDir())
	for _, name := range slices.Backward(names) {
		if found, _ := consensus.ReadStorage(r.fs, filepath.Join(r.setAsideDir(), name, "state")).Replay(); found.Joined() {
			return found
		}
	}
	return new(state.State)
}

func (r *repair) repairCopies() error {
	copies, err := r.shards().Copies(r.current, r.identities.identity().NodeID)
	for _, c := range copies {
		if failure := r.repairCopy(c); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", c, failure))
		}
	}
	return err
}

func (r *repair) repairCopy(c shard.StoredCopy) error {
	report, err := r.shards().Salvage(c, filepath.Join(r.asideDir, "indices", filepath.Base(c.Dir)), r.AcceptDataLoss)
	if errors.Is(err, engine.ErrNoCommit) {
		if c.InSync {
			r.report("%s has no files. Without another copy, restore it from a snapshot or use allocate_empty_primary.", c)
		}
		return nil
	}
	if err != nil || len(report.Damage) == 0 {
		return err
	}
	r.needed = true
	for _, damage := range report.Damage {
		r.report("DAMAGED  %v", damage)
	}
	r.report("%s keeps %d documents. It drops %d committed documents and %d later operations.", c, report.Docs,
		report.LostDocs, report.LostOps)
	if report.MayLoseMore {
		r.report("  Its latest writes and deletes cannot be counted, so more may be lost, and deleted documents may be back.")
	}
	if len(report.SetAside) > 0 {
		r.report("  Set aside: %s", strings.Join(report.SetAside, ", "))
	}
	if c.HasOthers {
		r.report(
			"  Another node's copy is listed as in sync, and goes first. If that is lost too, start this one with allocate_stale_primary.")
	}
	return nil
}
