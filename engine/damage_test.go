package engine

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/engine/translog"
	"github.com/taut-search/taut/engine/vfs"
)

// killedShard returns the files that a killed process left: some commits, segments
// that none names, and a translog whose last file has no commit before it.
func killedShard(t *testing.T, seed uint64) (*vfs.Mem, model) {
	t.Helper()
	fs, rng := vfs.NewMem(), rand.New(rand.NewPCG(seed, 4))
	e := create(t, configOn(fs))
	var m model
	write := func() {
		must(t, e.Write(m.randomBatch(rng, 20, 40)))
		must(t, e.Refresh())
	}
	for round := range 3 {
		write()
		must(t, e.Flush())
		if round <= int(seed%3) {
			e.SetCheckpoint(e.MaxSeqNo())
			must(t, e.Flush())
		}
	}
	write()
	must(t, e.log.Roll())
	write()
	must(t, e.Sync())
	must(t, e.Abandon())
	return folderWith(t, filesOf(t, fs, "shard")), m
}

func filesOf(t *testing.T, fs vfs.FS, dir string) map[string][]byte {
	t.Helper()
	names, _ := fs.List(dir)
	files := map[string][]byte{}
	for _, name := range names {
		data, err := vfs.ReadFile(fs, filepath.Join(dir, name))
		must(t, err)
		files[name] = data
	}
	return files
}

func folderWith(t *testing.T, files map[string][]byte) *vfs.Mem {
	t.Helper()
	fs := vfs.NewMem()
	must(t, fs.MkdirAll("shard"))
	for name, data := range files {
		must(t, vfs.WriteAtomic(fs, filepath.Join("shard", name), data))
	}
	return fs
}

// eachDamage visits copies of a shard in which one file is missing, cut, or has a flipped bit.
func eachDamage(t *testing.T, whole *vfs.Mem, rounds int, visit func(name string, fs *vfs.Mem)) {
	t.Helper()
	rng, files := rand.New(rand.NewPCG(4, 4)), filesOf(t, whole, "shard")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for round := range rounds {
			damaged, at := maps.Clone(files), rng.IntN(len(files[name]))
			switch {
			case round == 0:
				delete(damaged, name)
			case round%4 == 1:
				damaged[name] = files[name][:at]
			default:
				damaged[name] = bytes.Clone(files[name])
				damaged[name][at] ^= 1 << rng.IntN(8)
			}
			visit(name, folderWith(t, damaged))
		}
	}
}

func TestADamagedShardOpensWholeOrNamesTheFileAndChangesNothing(t *testing.T) {
	for seed := range uint64(3) {
		whole, m := killedShard(t, seed)
		eachDamage(t, whole, 40, func(name string, fs *vfs.Mem) {
			before := filesOf(t, fs, "shard")
			e, err := OpenVerified(configOn(fs), 1<<30)
			if err == nil {
				defer e.Abandon()
				if e.MaxSeqNo() != int64(len(m)-1) {
					t.Fatalf("with %s damaged, %d of %d operations are served", name, e.MaxSeqNo()+1, len(m))
				}
				m.check(t, e)
				return
			}
			_, corrupt := errors.AsType[*vfs.CorruptError](err)
			_, newer := errors.AsType[*vfs.VersionError](err)
			isLostCommit := strings.HasPrefix(name, commitPrefix) && strings.Contains(err.Error(), "commit-* is missing")
			if !corrupt && !newer || !strings.Contains(err.Error(), name) && !isLostCommit {
				t.Fatalf("damage to %s gave %v", name, err)
			}
			if !maps.EqualFunc(before, filesOf(t, fs, "shard"), bytes.Equal) {
				t.Fatalf("the folder changed, although %v", err)
			}
		})
	}
}

func TestCreateRefusesAnyFileOfAShard(t *testing.T) {
	whole, _ := killedShard(t, 0)
	for name, data := range filesOf(t, whole, "shard") {
		fs := folderWith(t, map[string][]byte{name: data})
		_, err := Create(configOn(fs))
		if left := filesOf(t, fs, "shard"); !errors.Is(err, ErrHoldsData) || len(left) != 1 || !bytes.Equal(left[name], data) {
			t.Errorf("creating a shard over %s gave %v", name, err)
		}
	}
}

// Version 1 does not mark a file as continued, so there the commit must tell.
func TestTheTranslogAfterACommitIsMissed(t *testing.T) {
	fs := vfs.NewMem()
	e := create(t, configOn(fs))
	must(t, e.Write(&Batch{Term: 1, Writes: []Write{put(Schema{}, "a", "first")}}))
	must(t, e.Sync())
	unmarked := filesOf(t, fs, "shard")
	must(t, e.Close())
	files := filesOf(t, fs, "shard")
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return strings.HasPrefix(name, translog.NamePrefix) })
	maps.Copy(files, unmarked)
	_, err := Open(configOn(folderWith(t, files)))
	if err == nil || !strings.Contains(err.Error(), "translog-0000000000000000001 is missing") {
		t.Fatalf("got %v", err)
	}
}
