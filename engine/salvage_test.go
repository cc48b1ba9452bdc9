package engine

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/taut-search/taut/engine/translog"
	"github.com/taut-search/taut/engine/vfs"
)

// sourcesOf opens a shard, and returns its live sources by id. It also writes to it.
func sourcesOf(t *testing.T, fs vfs.FS) map[string]string {
	t.Helper()
	e, err := OpenVerified(configOn(fs), 1<<30)
	must(t, err)
	defer e.Abandon()
	r, err := e.Acquire()
	must(t, err)
	defer r.Release()
	sources, fetcher := map[string]string{}, r.Fetcher()
	defer fetcher.Close()
	for doc := range uint32(r.DocCount()) {
		if leaf := &r.Leaves[r.LeafOf(doc)]; leaf.Deletes.Has(doc - leaf.Base) {
			continue
		}
		stored, err := fetcher.Stored(doc)
		must(t, err)
		got, found, err := e.Get(stored.ID, true, nil)
		must(t, err)
		if _, twice := sources[string(stored.ID)]; twice || !found || !bytes.Equal(got.Source, stored.Source) {
			t.Fatalf("%s is live twice, or a get differs from a search", stored.ID)
		}
		sources[string(stored.ID)] = string(stored.Source)
	}
	must(t, e.Write(&Batch{Term: 2, Writes: []Write{put(Schema{}, "id1", "later")}}))
	must(t, e.ForceMerge(context.Background(), MergeOptions{MaxSegments: 1}))
	return sources
}

func (m model) sources() map[string]string {
	sources := map[string]string{}
	for _, c := range m {
		sources[c.id] = c.source
	}
	maps.DeleteFunc(sources, func(_, source string) bool { return source == "" })
	return sources
}

func TestSalvageSavesWhatCanBeReadAndDeletesNothing(t *testing.T) {
	for seed := range uint64(3) {
		whole, m := killedShard(t, seed)
		eachDamage(t, whole, 8, func(name string, fs *vfs.Mem) {
			before := filesOf(t, fs, "shard")
			foreseen, err := Salvage(configOn(fs), "aside", false)
			must(t, err)
			if !maps.EqualFunc(before, filesOf(t, fs, "shard"), bytes.Equal) {
				t.Fatalf("a report on %s changed the folder", name)
			}
			report, err := Salvage(configOn(fs), "aside", true)
			must(t, err)
			if report.Docs != foreseen.Docs || report.LostDocs != foreseen.LostDocs || !slices.Equal(report.SetAside, foreseen.SetAside) {
				t.Fatalf("%s: foresaw %+v, but did %+v", name, foreseen, report)
			}
			kept, aside := filesOf(t, fs, "shard"), filesOf(t, fs, "aside")
			for file, data := range before {
				if !bytes.Equal(kept[file], data) && !bytes.Equal(aside[file], data) {
					t.Fatalf("%s is gone", file)
				}
			}
			again, err := Salvage(configOn(fs), "aside", true)
			if err != nil || len(again.Damage) > 0 || !maps.EqualFunc(kept, filesOf(t, fs, "shard"), bytes.Equal) {
				t.Fatalf("a second salvage gave %+v, %v", again, err)
			}

			got, want := sourcesOf(t, fs), m.sources()
			admitsLoss := report.LostDocs+report.LostOps > 0 || report.MayLoseMore
			// Refreshes have put every operation into a segment, so only the loss of one of those costs anything.
			if !maps.Equal(got, want) && (!admitsLoss || !strings.HasPrefix(name, segmentPrefix)) {
				t.Fatalf("with %s damaged, %+v left %v, want %v", name, report, got, want)
			}
			missing := 0
			for id, source := range want {
				if got[id] != source {
					missing++
				}
			}
			if int64(missing) > report.LostDocs || len(report.Damage) > 0 && int64(len(got)) != report.Docs {
				t.Fatalf("with %s damaged, %d documents are missing, but the report is %+v", name, missing, report)
			}
		})
	}
}

func TestSalvageReadsOnPastADamagedOperation(t *testing.T) {
	fs := vfs.NewMem()
	e := create(t, configOn(fs))
	for _, id := range []string{"a", "b", "c"} {
		must(t, e.Write(&Batch{Term: 1, Schema: schemaOf(0), Writes: []Write{put(schemaOf(0), id, "source-of-"+id)}}))
	}
	must(t, e.Sync())
	old := e.History()
	files := filesOf(t, fs, "shard")
	log := files[translog.NamePrefix+"0000000000000000000"]
	log[bytes.Index(log, []byte("source-of-b"))] ^= 1

	fs = folderWith(t, files)
	report, err := Salvage(configOn(fs), "aside", true)
	must(t, err)
	if len(report.Damage) != 1 || report.LostOps != 1 || report.Docs != 2 || report.MayLoseMore {
		t.Fatalf("the report is %+v", report)
	}
	salvaged, err := Open(configOn(fs))
	must(t, err)
	pin := salvaged.Pin()
	if shared := salvaged.History().LastShared(old); shared != -1 || pin.SeqNo != 2 {
		t.Fatalf("another copy would keep operations up to %d, and be sent those after %d", shared, pin.SeqNo)
	}
	must(t, salvaged.Abandon())
	if got := sourcesOf(t, fs); !maps.Equal(got, map[string]string{"a": "source-of-a", "c": "source-of-c"}) {
		t.Fatalf("got %v", got)
	}
}

// The merged segment is the only sound one that holds the first commit's documents.
func TestSalvageTakesAPartOfAnUncommittedMerge(t *testing.T) {
	fs, rng := vfs.NewMem(), rand.New(rand.NewPCG(7, 7))
	e := create(t, configOn(fs))
	var m model
	for range 3 {
		must(t, e.Write(m.randomBatch(rng, 20, 40)))
		e.SetCheckpoint(e.MaxSeqNo())
		must(t, e.Flush())
	}
	segments, err := e.Segments()
	must(t, err)
	must(t, e.ForceMerge(context.Background(), MergeOptions{MaxSegments: 1}))
	for _, lost := range segments {
		files := filesOf(t, fs, "shard")
		delete(files, lost.File)
		damaged := folderWith(t, files)
		_, err := Salvage(configOn(damaged), "aside", true)
		must(t, err)
		if got := sourcesOf(t, damaged); !maps.Equal(got, m.sources()) {
			t.Fatalf("without %s: got %v, want %v", lost.File, got, m.sources())
		}
	}
}

func TestAnInterruptedSalvageIsFinishedByTheNext(t *testing.T) {
	whole, m := killedShard(t, 2)
	files := filesOf(t, whole, "shard")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasPrefix(name, commitPrefix) {
			files[name] = files[name][:10]
		} else if strings.HasPrefix(name, segmentPrefix) && generationOf(name) > 7 {
			delete(files, name)
		}
	}
	for seed := range uint64(4) {
		fs := folderWith(t, files)
		stop := crashAtEveryOp(fs, seed, new(atomic.Int64))
		_, err := Salvage(configOn(fs), "aside", true)
		must(t, err)
		for _, w := range stop() {
			if VerifyAll(w.fs, "shard") != nil {
				_, err := Salvage(configOn(w.fs), "aside", true)
				must(t, err)
			}
			if got := sourcesOf(t, w.fs); !maps.Equal(got, m.sources()) {
				t.Fatalf("after a crash at %s: got %v, want %v", w.during, got, m.sources())
			}
		}
	}
}

func TestSalvageDoesNotReviveWhatWasRolledBack(t *testing.T) {
	fs := vfs.NewMem()
	e := create(t, configOn(fs))
	must(t, e.Write(&Batch{Term: 1, Writes: []Write{put(Schema{}, "a", "discarded")}}))
	must(t, errors.Join(e.Refresh(), e.Sync()))
	for name := range filesOf(t, fs, "shard") {
		must(t, vfs.SyncFile(fs, filepath.Join("shard", name)))
	}
	must(t, errors.Join(e.Abandon(), fs.SyncDir("shard")))
	e, err := Rollback(configOn(fs), -1)
	must(t, err)
	must(t, e.Write(&Batch{Term: 2, Writes: []Write{put(Schema{}, "a", "kept")}}))
	must(t, errors.Join(e.Sync(), e.Abandon()))

	fs = fs.Crash(nil)
	must(t, fs.Remove("shard/commit-000000000001"))
	_, err = Salvage(configOn(fs), "aside", true)
	must(t, err)
	if got := sourcesOf(t, fs); got["a"] != "kept" {
		t.Fatalf("got %v", got)
	}
}
