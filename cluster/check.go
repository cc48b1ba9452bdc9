package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/taut-search/taut/cluster/consensus"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/vfs"
)

// Check verifies every checksum in the data folder of a node that is not running, and changes no
// data. It calls report for each part, with a nil error if the part is intact. It returns an error
// only if the folder could not be checked.
func Check(fsys vfs.FS, path string, report func(part string, damage error)) error {
	f, err := inspect(fsys, path)
	if err != nil {
		return err
	}
	report("the node's identity", f.identityDamage)
	report("the cluster state", errors.Join(append(f.storage.DamagedSnapshots(), f.stateDamage)...))
	_, damage := f.shards().ReadDefinitions()
	report("the definitions of the indices", damage)
	return errors.Join(f.checkCopies(report), f.close())
}

// offlineFolder is the data folder of a node that is not running, with what could be read of it.
type offlineFolder struct {
	*dataFolder
	current        *state.State
	identityDamage error
	stateDamage    error
}

func inspect(fsys vfs.FS, path string) (*offlineFolder, error) {
	f := &offlineFolder{dataFolder: newDataFolder(fsys, path)}
	f.identityDamage = f.identities.load()
	if errors.Is(f.identityDamage, fs.ErrNotExist) && consensus.ReadStorage(fsys, f.stateDir()).IsAbsent() && !f.holdsShards() {
		return nil, fmt.Errorf("%s holds no node.id, so it is not the path.data of a node", path)
	}
	if err := f.lock(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f.storage = consensus.ReadStorage(fsys, f.stateDir())
	if f.identityDamage != nil {
		f.identities.saved = identity{NodeID: f.storage.Owner()}
	}
	current, err := f.storage.Replay()
	f.current = current
	f.stateDamage = cmp.Or(f.checkState(), err)
	if f.identities.saved.NodeID == "" && current.Nodes.Len() == 1 {
		// Version 1 of the log does not record which node wrote it.
		f.identities.saved.NodeID = slices.Collect(current.Nodes.All())[0].ID
	}
	return f, nil
}

func (f *offlineFolder) checkCopies(report func(part string, damage error)) error {
	copies, err := f.shards().Copies(f.current, f.identities.identity().NodeID)
	for _, c := range copies {
		damage := engine.VerifyAll(f.fs, c.Dir)
		if c.InSync || !errors.Is(damage, engine.ErrNoCommit) {
			// A copy that is not in sync may lack a commit because it was still waiting for its
			// files.
			report(c.String(), damage)
		}
	}
	return err
}
