package model

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/engine/vfs"
	"github.com/taut-search/taut/server/nodetest"
)

// files is a data folder, by path.
type files map[string][]byte

func readFiles(disk vfs.FS, dir string, into files) files {
	names, _ := disk.List(dir)
	for _, name := range names {
		path := filepath.Join(dir, name)
		if data, err := vfs.ReadFile(disk, path); err == nil {
			into[path] = data
		} else {
			readFiles(disk, path, into)
		}
	}
	return into
}

func (f files) disk(t *testing.T) *vfs.Mem {
	disk := vfs.NewMem()
	for path, data := range f {
		if err := disk.MkdirAll(filepath.Dir(path)); err != nil {
			t.Fatal(err)
		}
		if err := vfs.WriteAtomic(disk, path, data); err != nil {
			t.Fatal(err)
		}
	}
	return disk
}

// TestDamagedFiles flips, cuts and removes every file of a lone node that was killed. The node must
// serve the right data or name what is wrong, and delete nothing. After a repair it must serve again.
func TestDamagedFiles(t *testing.T) {
	h := newHistory(t, *firstSeed, 1, false)
	sound := h.fillFolder()
	kinds := map[string]bool{}
	for _, path := range sortedKeys(sound) {
		kind, _, _ := strings.Cut(filepath.Base(path), "-")
		kinds[kind], kinds[filepath.Base(filepath.Dir(path))] = true, true
		for name, damaged := range h.damageTo(sound[path]) {
			t.Run(strings.TrimPrefix(path, dataPath+"/")+"/"+name, func(t *testing.T) {
				folder := maps.Clone(sound)
				folder[path] = damaged
				if damaged == nil {
					delete(folder, path)
				}
				trial := &history{T: t, random: h.random, machines: h.machines, indices: h.indices}
				trial.tryDamaged(folder, path)
			})
		}
	}
	for _, kind := range []string{"node.id", "log.db", "ballast", "state.bin", "meta.bin", "definitions", "commit", "segment", "translog"} {
		if !kinds[kind] {
			t.Errorf("the folder had no %s", kind)
		}
	}
}

// fillFolder leaves segments with deletes and with lists of vectors, operations that only the translog has,
// two snapshots of the state, and an index and a field that only its log has.
func (h *history) fillFolder() files {
	h.restart(nil)
	h.restart(nil)
	h.createIndex(nil)
	for _, ix := range h.indices {
		h.must("PUT", "/"+ix.name+"/_settings", object{"refresh_interval": -1, "translog.flush_threshold_size": "512mb"})
		h.writePassages(ix)
		for range 2 {
			h.writeBulk(ix)
			h.writeBulk(ix)
			h.flush(ix)
		}
		h.addField(ix)
		h.writeBulk(ix)
	}
	m := h.machines[0]
	folders := shard.Folders{FS: m.disk, Indices: dataPath + "/indices", Definitions: dataPath + "/definitions"}
	h.await("the definitions", func() bool {
		local, _ := folders.ReadDefinitions()
		current := 0
		for _, d := range local {
			if ix := m.node.Cluster.Master.State().Index(d.ID); ix.Revision() == d.Revision() && len(d.Copies) == len(ix.Shards) {
				current++
			}
		}
		return current == len(h.indices)
	})
	folder := readFiles(m.disk, dataPath, files{})
	maps.DeleteFunc(folder, func(path string, _ []byte) bool { return strings.HasSuffix(path, vfs.TempSuffix) })
	m.node.Kill()
	m.sockets.Kill()
	return folder
}

func (h *history) await(what string, done func() bool) {
	h.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatal("gave up waiting for ", what)
		}
	}
}

// damageTo returns damaged forms of a file. Nil stands for its removal.
func (h *history) damageTo(data []byte) map[string][]byte {
	damaged := map[string][]byte{"removed": nil, "emptied": {}, "halved": data[:len(data)/2], "last byte cut": data[:len(data)-1]}
	for _, at := range []int{0, h.random.IntN(len(data)), h.random.IntN(len(data)), len(data) - 1} {
		flipped := slices.Clone(data)
		flipped[at] ^= 1 << h.random.IntN(8)
		damaged[fmt.Sprint("flipped at ", at)] = flipped
	}
	return damaged
}

func (h *history) tryDamaged(folder files, path string) {
	m := h.machines[0]
	m.disk = folder.disk(h.T)
	complaint, unavailable := h.startDamaged(m)
	after := readFiles(m.disk, dataPath, files{})
	for other, data := range folder {
		_, shardIsLeft := m.disk.List(filepath.Dir(other))
		affected := complaint != "" && (unavailable == nil || filepath.Dir(other) == filepath.Dir(path))
		if affected && !bytes.Equal(after[other], data) || strings.Contains(other, "/indices/") && shardIsLeft != nil {
			h.Errorf("%s was changed or deleted", other)
		}
	}
	if complaint == "" {
		return
	}
	if !strings.Contains(complaint, filepath.Dir(path)) {
		h.Errorf("the complaint does not say where the damage is: %s", complaint)
	}
	noticed := false
	if err := cluster.Check(m.disk, dataPath, func(_ string, damage error) { noticed = noticed || damage != nil }); err != nil || !noticed {
		h.Errorf("the check did not notice: %v", err)
	}
	h.repair(m, after)
	h.start(m)
	defer m.sockets.Kill()
	defer m.node.Kill()
	h.awaitGreen()
	for _, ix := range h.indices {
		if ix == unavailable {
			h.checkSalvaged(ix)
		} else {
			h.checkIndex(ix)
		}
	}
}

// startDamaged checks all that the node serves, and stops it. It returns what the node says is wrong,
// and the index that this is about if the node did start.
func (h *history) startDamaged(m *machine) (complaint string, unavailable *index) {
	config, err := m.configure()
	defer m.sockets.Kill()
	if err == nil {
		m.node, err = nodetest.TryStart(h.T, config)
	}
	if err != nil {
		return err.Error(), nil
	}
	defer m.node.Kill()
	for _, ix := range h.indices {
		h.await(ix.name, func() bool {
			shards := m.node.Do("GET", "/_cat/shards/"+ix.name+"?h=state,unassigned.details", "")
			if _, details, failed := strings.Cut(shards.Body, dataPath); failed {
				complaint, unavailable = dataPath+details, ix
			}
			return ix == unavailable || strings.Count(shards.Body, "STARTED") == ix.shards
		})
		if ix != unavailable {
			h.checkIndex(ix)
		} else if health := m.node.Do("GET", "/_cluster/health", ""); health.Get("status") != "red" {
			h.Error(health)
		}
	}
	return complaint, unavailable
}

// repair first only asks, which must change nothing. Then every file's bytes must still be somewhere.
func (h *history) repair(m *machine, before files) {
	for _, accept := range []bool{false, true} {
		needed, err := cluster.Repair(m.disk, dataPath, cluster.RepairOptions{AcceptDataLoss: accept}, h.Logf)
		if err != nil || !needed {
			h.Fatalf("the repair gave %t, %v", needed, err)
		}
		after := readFiles(m.disk, dataPath, files{})
		if !accept && !maps.EqualFunc(before, after, bytes.Equal) {
			h.Error("the repair changed files without consent")
		}
		for path, data := range before {
			isKept := slices.ContainsFunc(slices.Collect(maps.Values(after)), func(other []byte) bool { return bytes.Equal(other, data) })
			if name := filepath.Base(path); !isKept && name != "ballast" && name != "node.id" {
				h.Errorf("the repair deleted %s", path)
			}
		}
	}
	if needed, err := cluster.Repair(m.disk, dataPath, cluster.RepairOptions{}, h.Logf); err != nil || needed {
		h.Errorf("a second repair gave %t, %v", needed, err)
	}
}

// checkSalvaged accepts lost documents and earlier versions, and no others. The index must take writes again.
func (h *history) checkSalvaged(ix *index) {
	h.refresh(ix)
	seen := map[string]bool{}
	for _, got := range decode[searchResult](h, h.must("GET", "/"+ix.name+"/_search?size=100&version", nil)).Hits.Hits {
		if seen[got.ID] || !slices.ContainsFunc(ix.written, func(doc document) bool { return ix.holds(got, doc) }) {
			h.Errorf("%+v was never written, or is there twice", got)
		}
		seen[got.ID] = true
	}
	for _, id := range ids {
		if reply := h.do("GET", ix.path(id), nil); seen[id] != (reply.Status == http.StatusOK) {
			h.Errorf("a search disagrees with %v", reply)
		}
		h.must("PUT", strings.Replace(ix.path(id), "realtime=true", "refresh=true", 1), "{}")
	}
}
