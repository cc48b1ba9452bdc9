package shard

import (
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/vfs"
)

// Folders is where a node keeps its copies.
type Folders struct {
	FS          vfs.FS
	Indices     string // holds a folder for each copy
	Definitions string // holds a state.LocalIndex for each index, named by its UUID
	// SetAside returns the path of a new folder for files that are set aside.
	SetAside func() string
}

// folder identifies a shard's files. The index's UUID keeps them from ever being
// taken for those of a later index of the same name.
type folder struct {
	uuid   string
	number int
}

func (d Folders) path(f folder) string {
	return filepath.Join(d.Indices, f.uuid+"."+strconv.Itoa(f.number))
}

func (d Folders) list() (folders []folder, err error) {
	names, err := d.FS.List(d.Indices)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, name := range names {
		uuid, suffix, _ := strings.Cut(name, ".")
		if number, err := strconv.Atoi(suffix); err == nil && number >= 0 {
			folders = append(folders, folder{uuid: uuid, number: number})
		}
	}
	return folders, err
}

// UUIDs returns the UUIDs of the indices that have a folder.
func (d Folders) UUIDs() (map[string]bool, error) {
	folders, err := d.list()
	uuids := map[string]bool{}
	for _, f := range folders {
		uuids[f.uuid] = true
	}
	return uuids, err
}

func (d Folders) readDefinition(uuid string) (*state.LocalIndex, error) {
	path := filepath.Join(d.Definitions, uuid)
	record, err := vfs.ReadFile(d.FS, path)
	if err != nil {
		return nil, err
	}
	local := new(state.LocalIndex)
	if err := state.DecodeRecord(path, record, local); err != nil {
		return nil, err
	}
	return local, nil
}

// ReadDefinitions returns the stored definitions of the indices that have folders. Each lists only
// the copies whose folder exists. The error reports damaged definitions. A missing one is no error,
// because it is written only after its shards start.
func (d Folders) ReadDefinitions() (all []*state.LocalIndex, damage error) {
	folders, damage := d.list()
	for i, f := range folders {
		if i > 0 && folders[i-1].uuid == f.uuid {
			continue
		}
		local, err := d.readDefinition(f.uuid)
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				damage = errors.Join(damage, err)
			}
			continue
		}
		local.Copies = slices.DeleteFunc(local.Copies, func(c state.LocalCopy) bool {
			return !slices.Contains(folders, folder{uuid: f.uuid, number: c.Shard})
		})
		all = append(all, local)
	}
	return all, damage
}

// StoredCopy is a copy on the disk of a node that is not running.
type StoredCopy struct {
	Dir       string
	Shard     state.ShardID // without a name if the state does not know the index
	InSync    bool
	HasOthers bool // another node's copy is in sync

	index *state.Index
}

func (c StoredCopy) String() string {
	if c.index == nil {
		return "the copy in " + c.Dir
	}
	return "shard " + c.Shard.String()
}

// Copies returns the copies that have a folder, and those that the state lists as in sync on this
// node.
func (d Folders) Copies(st *state.State, nodeID string) (copies []StoredCopy, err error) {
	folders, err := d.list()
	unclaimed := map[folder]bool{}
	for _, f := range folders {
		unclaimed[f] = true
	}
	for id, sh := range st.Shards() {
		f := folder{uuid: id.UUID, number: id.Number}
		if unclaimed[f] || sh.InSyncOn(nodeID) {
			copies = append(copies, StoredCopy{
				Dir: d.path(f), Shard: id, InSync: sh.InSyncOn(nodeID), HasOthers: hasOthersInSync(sh, nodeID),
				index: st.Index(id.IndexID()),
			})
		}
		delete(unclaimed, f)
	}
	for _, f := range folders {
		if unclaimed[f] {
			copies = append(copies, StoredCopy{Dir: d.path(f)})
		}
	}
	return copies, err
}

func hasOthersInSync(sh *state.Shard, nodeID string) bool {
	return slices.ContainsFunc(sh.InSync, func(m state.Member) bool { return m.Node != nodeID })
}

// Salvage runs engine.Salvage on a copy. If that changes anything, it marks the copy as lossy, so
// that any other in-sync copy is preferred.
func (d Folders) Salvage(c StoredCopy, setAsideDir string, apply bool) (engine.Report, error) {
	config := engine.Config{FS: d.FS, Dir: c.Dir, Settings: engine.DefaultSettings(), Now: time.Now}
	config.NewParser = func(schema engine.Schema) (engine.Parser, error) {
		if len(schema.Data) == 0 && c.index != nil {
			return parserOf(c.index.Mapping.Compiled(), slog.Default()), nil
		}
		return NewParser(schema)
	}
	report, err := engine.Salvage(config, setAsideDir, false)
	if names, _ := d.FS.List(c.Dir); errors.Is(err, engine.ErrNoCommit) && c.InSync && len(names) > 0 {
		return d.restartEmpty(config, apply)
	}
	if err != nil || !apply || len(report.Damage) == 0 {
		return report, err
	}
	if err := d.mark(c.Dir, lossyMarker); err != nil {
		return report, err
	}
	return engine.Salvage(config, setAsideDir, true)
}

// restartEmpty creates an empty shard for a copy that has lost its commit, and whose other files
// hold no operation.
func (d Folders) restartEmpty(config engine.Config, apply bool) (engine.Report, error) {
	missing := &vfs.CorruptError{Path: config.Dir, Reason: "it holds no commit"}
	report := engine.Report{Damage: []*vfs.CorruptError{missing}, MayLoseMore: true}
	if !apply {
		return report, nil
	}
	if err := d.mark(config.Dir, lossyMarker); err != nil {
		return report, err
	}
	e, err := engine.Create(config)
	if err != nil {
		return report, err
	}
	return report, e.Abandon()
}
