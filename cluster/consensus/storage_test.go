package consensus

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/engine/vfs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(fs vfs.FS, dir string) *Storage {
	s := ReadStorage(fs, dir)
	must(0, s.MakeWritable("node"))
	return s
}

func entriesOf(store raft.LogStore) (entries []raft.Log) {
	for index := must(store.FirstIndex()); index > 0 && index <= must(store.LastIndex()); index++ {
		var entry raft.Log
		must(0, store.GetLog(index, &entry))
		entries = append(entries, entry)
	}
	return entries
}

// The library's store in memory is the slow, obvious one.
func TestLogStoreKeepsWhatItAcknowledged(t *testing.T) {
	for seed := range uint64(30) {
		random, disk, want := rand.New(rand.NewPCG(seed, 0)), vfs.NewMem(), raft.NewInmemStore()
		store, next := open(disk, "/state").log, uint64(1)
		for step := range 200 {
			first, last := must(want.FirstIndex()), must(want.LastIndex())
			store.compactableIndex = func() uint64 { return last }
			switch random.IntN(8) {
			case 0:
				disk = disk.Crash(random)
				storage := open(disk, "/state")
				store = storage.log
				if storage.unreadable != nil {
					t.Fatalf("seed %d: %v", seed, storage.unreadable)
				}
			case 1:
				if last > first {
					next = first + 1 + random.Uint64N(last-first)
					must(0, errors.Join(store.DeleteRange(next, last), want.DeleteRange(next, last)))
				}
			case 2:
				if last > first {
					to := first + random.Uint64N(last-first)
					must(0, errors.Join(store.DeleteRange(first, to), want.DeleteRange(first, to)))
				}
			case 3:
				disk.SetFault(func(op vfs.Op, _ string) error { return map[vfs.Op]error{vfs.OpSync: syscall.EIO}[op] })
				if store.StoreLog(&raft.Log{Index: next, Data: make([]byte, 700)}) == nil {
					t.Fatalf("seed %d: a failed sync went unreported", seed)
				}
				disk.SetFault(nil)
				fallthrough
			case 4:
				must(0, errors.Join(store.SetUint64([]byte(termKey), uint64(step)), want.SetUint64([]byte(termKey), uint64(step))))
			default:
				entry := &raft.Log{
					Index: next, Term: uint64(step), Type: raft.LogBarrier, Data: bytes.Repeat([]byte{byte(step)}, 1+random.IntN(900)),
				}
				must(0, errors.Join(store.StoreLog(entry), want.StoreLog(entry)))
				next++
			}
			if !reflect.DeepEqual(entriesOf(store), entriesOf(want)) ||
				must(store.GetUint64([]byte(termKey))) != must(want.GetUint64([]byte(termKey))) {
				t.Fatalf("seed %d: the stores differ after step %d", seed, step)
			}
		}
	}
}

func createIndex(index uint64) *raft.Log {
	command := &state.CreateIndex{Name: fmt.Sprint("birds", index), UUID: fmt.Sprint(index)}
	return &raft.Log{Index: index, Term: 1, Data: must(state.EncodeCommand(command))}
}

// storeHistory creates six indices in the log, with snapshots after the second and the fourth.
func storeHistory() *vfs.Mem {
	disk := vfs.NewMem()
	s := open(disk, "/state")
	for index := uint64(1); index <= 6; index++ {
		must(0, s.log.StoreLog(createIndex(index)))
		if index == 2 || index == 4 {
			sink := must(s.snapshots.Create(raft.SnapshotVersionMax, index, 1, raft.Configuration{}, 0, nil))
			must(sink.Write(must(must(s.Replay()).Encode())))
			must(0, sink.Close())
		}
	}
	must(0, s.log.DeleteRange(1, 4))
	return disk
}

func TestEveryByteOfTheLogIsChecked(t *testing.T) {
	disk, path := storeHistory(), "/state/"+logName
	sound := must(vfs.ReadFile(disk, path))
	for at := range sound {
		flipped := slices.Clone(sound)
		flipped[at] ^= 1 << (at % 8)
		for _, damaged := range [][]byte{flipped, sound[:at]} {
			must(0, vfs.WriteAtomic(disk, path, damaged))
			if err := ReadStorage(disk, "/state").Check(0); !isCorruptionOf(err, path) {
				t.Fatalf("damage at byte %d gave %v", at, err)
			}
		}
	}
}

func isCorruptionOf(err error, path string) bool {
	corrupt, ok := errors.AsType[*vfs.CorruptError](err)
	return ok && strings.HasPrefix(corrupt.Path, path)
}

func TestEitherSnapshotCanBeLost(t *testing.T) {
	for _, lost := range [][]int{{0}, {1}, {0, 1}} {
		disk := storeHistory()
		names := must(disk.List("/state/snapshots"))
		for _, i := range lost {
			must(0, vfs.WriteAtomic(disk, filepath.Join("/state/snapshots", names[i], stateName), []byte("damaged")))
		}
		s := ReadStorage(disk, "/state")
		if err := s.Check(6); len(lost) == 2 {
			if !isCorruptionOf(err, "/state/snapshots") {
				t.Errorf("without both: %v", err)
			}
		} else if err != nil || must(s.Replay()).Indices.Len() != 6 || len(s.DamagedSnapshots()) != 1 {
			t.Errorf("without %v: %v", lost, err)
		}
	}
}

func TestRolledBackLogIsNoticed(t *testing.T) {
	if err := ReadStorage(storeHistory(), "/state").Check(7); !isCorruptionOf(err, "/state/"+logName) {
		t.Errorf("got %v", err)
	}
}

func TestLogOfVersion1(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, logName)
	old := must(raftboltdb.NewBoltStore(path))
	want := []raft.Log{*createIndex(1), *createIndex(2), *createIndex(3)}
	for i := range want {
		must(0, old.StoreLog(&want[i]))
	}
	must(0, errors.Join(old.SetUint64([]byte(termKey), 7), old.Close()))
	sound, page := must(os.ReadFile(path)), os.Getpagesize()

	for name, damage := range map[string]func([]byte) []byte{
		"the first header":  func(data []byte) []byte { data[40] ^= 1; return data },
		"the second header": func(data []byte) []byte { data[page+40] ^= 1; return data },
		"an entry":          func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("birds2"), []byte("birds7")) },
		"blank pages":       func(data []byte) []byte { clear(data[2*page:]); return data },
		"no pages":          func(data []byte) []byte { return data[:2*page] },
		"nothing left":      func([]byte) []byte { return nil },
	} {
		must(0, os.WriteFile(path, damage(slices.Clone(sound)), 0o600))
		err := ReadStorage(vfs.OS, dir).Check(0)
		if _, corrupt := errors.AsType[*vfs.CorruptError](err); !corrupt || !strings.Contains(err.Error(), path) {
			t.Errorf("%s gave %v", name, err)
		}
	}

	must(0, os.WriteFile(path, sound, 0o600))
	opened := open(vfs.OS, dir)
	must(0, opened.log.SetUint64([]byte(termKey), 7))
	if !bytes.Equal(must(os.ReadFile(path)), sound) {
		t.Error("the log was converted before anything changed")
	}
	must(0, errors.Join(opened.log.SetUint64([]byte(termKey), 8), opened.Close()))
	s := ReadStorage(vfs.OS, dir)
	if err := s.Check(3); err != nil || !reflect.DeepEqual(entriesOf(s.log), want) || must(s.log.GetUint64([]byte(termKey))) != 8 {
		t.Errorf("the converted log has %+v, %v", entriesOf(s.log), err)
	}
}

func FuzzParseLog(f *testing.F) {
	f.Add([]byte{entryRecord}, make([]byte, entryHeadSize), []byte{valueRecord, 1, 'k'})
	f.Add(append([]byte{truncateRecord}, make([]byte, 8)...), []byte{}, []byte{})
	f.Fuzz(func(t *testing.T, a, b, c []byte) {
		_, _ = parseLog("log", a)
		file := wholeLog(appendRecord(appendRecord(nil, a, b), c, nil)) // the checksums would hide the rest from the fuzzer
		parsed, _ := parseLog("log", file)
		store := &logStore{logIndex: parsed, source: bytes.NewReader(file)}
		for i := range parsed.entries {
			if entry, err := store.entry(parsed.first + uint64(i)); err == nil && entry.Index != parsed.first+uint64(i) {
				t.Errorf("entry %d is in place %d after %d", entry.Index, i, parsed.first)
			}
		}
	})
}
