package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/merge"
	"github.com/taut-search/taut/engine/vfs"
)

func TestConditionsAndVersions(t *testing.T) {
	var clock atomic.Int64
	config := configOn(vfs.NewMem())
	config.Now = func() time.Time { return time.Unix(1000+clock.Load(), 0) }
	settle := map[string]func(e *Engine) *Engine{
		"buffered": func(e *Engine) *Engine { return e },
		"merged": func(e *Engine) *Engine {
			must(t, e.ForceMerge(context.Background(), MergeOptions{MaxSegments: 1}))
			return e
		},
		"reopened": func(e *Engine) *Engine {
			must(t, e.Close())
			e, err := Open(config)
			must(t, err)
			return e
		},
	}
	for name, settle := range settle {
		config.Dir = name
		e := create(t, config)
		for i, step := range []struct {
			source    string
			condition Condition
			wait      int64
			want      string
		}{
			{"a", Condition{Kind: IfSeqNo, Term: 1}, 0, "but no document was found"},
			{"a", Condition{Kind: IfAbsent}, 0, "version 1"},
			{"b", Condition{Kind: IfAbsent}, 0, "already exists (current version [1])"},
			{"b", Condition{Kind: IfSeqNo, SeqNo: 0, Term: 2}, 0, "has seqNo [0] and primary term [1]"},
			{"b", Condition{Kind: IfSeqNo, SeqNo: 0, Term: 1}, 0, "version 2"},
			{"", Condition{}, 0, "version 3"},
			{"c", Condition{Kind: IfAbsent}, 0, "version 4"},
			{"d", Condition{Kind: IfExternalAtLeast, Version: 4}, 0, "version 4"},
			{"", Condition{Kind: IfExternalGreater, Version: 9}, 0, "version 9"},
			{"e", Condition{Kind: IfExternalGreater, Version: 9}, 3599, "current version [9] is higher or equal"},
			{"e", Condition{Kind: IfExternalGreater, Version: 2}, 1, "version 2"},
		} {
			clock.Add(step.wait)
			e = settle(e)
			b := Batch{Term: 1, Writes: []Write{put(Schema{}, "id", step.source)}}
			b.Writes[0].Condition = step.condition
			must(t, e.Write(&b))
			if got := fmt.Sprint("version ", b.Writes[0].Version, " ", b.Writes[0].Err); !strings.Contains(got, step.want) {
				t.Fatalf("%s, step %d: got %s, want %s", name, i, got, step.want)
			}
		}
		must(t, e.Abandon())
	}
}

func TestOnlyARefreshMakesWritesVisible(t *testing.T) {
	e := create(t, configOn(vfs.NewMem()))
	visible := func() bool {
		_, found, err := e.Get([]byte("id"), false, nil)
		must(t, err)
		return found
	}
	must(t, e.Write(&Batch{Term: 1, Writes: []Write{put(Schema{}, "id", "a")}}))
	must(t, e.Flush())
	must(t, e.ForceMerge(context.Background(), MergeOptions{MaxSegments: 1}))
	if visible() {
		t.Fatal("visible before a refresh")
	}
	settings := DefaultSettings()
	settings.RefreshInterval = time.Millisecond
	e.SetSettings(settings)
	must(t, e.WaitVisible(context.Background(), 0))
	if !visible() {
		t.Fatal("not visible after the scheduled refresh")
	}
}

func TestAsyncDurabilitySyncsOnItsInterval(t *testing.T) {
	fs, synced := vfs.NewMem(), make(chan struct{}, 1)
	config := configOn(fs)
	config.Settings.AsyncDurability = true
	e := create(t, config)
	must(t, e.Write(&Batch{Term: 1, Writes: []Write{put(Schema{}, "id", "a")}}))
	must(t, e.WaitDurable(0))
	if e.SyncedSeqNo() != -1 {
		t.Fatal("an asynchronous write was synced at once")
	}
	fs.SetFault(func(op vfs.Op, _ string) error {
		if op == vfs.OpSync {
			synced <- struct{}{}
		}
		return nil
	})
	config.Settings.SyncInterval = time.Millisecond
	e.SetSettings(config.Settings)
	<-synced
}

// A tiny budget forces spills, and the many segments force merges, all under
// writers, readers and flushes. Mem wipes a mapping when it is closed.
func TestConcurrentUse(t *testing.T) {
	for _, best := range []bool{false, true} {
		fs := vfs.NewMem()
		config := configOn(fs)
		config.Buffers, config.Settings.FlushThreshold, config.Settings.BestCompression = buffersOf(600<<10), 200<<10, best
		e := create(t, config)
		var m model
		var mu sync.Mutex
		var wg sync.WaitGroup
		for seed := range uint64(3) {
			wg.Go(func() {
				rng := rand.New(rand.NewPCG(seed, 5))
				for range 60 {
					mu.Lock()
					b := m.randomBatch(rng, 1+rng.IntN(80), 1500)
					b.Sequenced = mu.Unlock
					err := errors.Join(e.Write(b), e.WaitDurable(b.Writes[0].SeqNo))
					e.SetCheckpoint(e.SyncedSeqNo())
					if _, _, getErr := e.Get(b.Writes[0].ID, true, nil); rng.IntN(2) == 0 {
						err = errors.Join(err, getErr, e.Refresh())
					}
					if err != nil {
						t.Error(err)
					}
				}
			})
		}
		wg.Wait()
		m.check(t, e)
		old, err := e.Acquire()
		must(t, err)
		must(t, e.ForceMerge(context.Background(), MergeOptions{MaxSegments: 1}))
		e.SetCheckpoint(e.MaxSeqNo())
		must(t, e.Flush())
		m.check(t, e)
		stats := e.Stats()
		if names, _ := fs.List("shard"); len(names) != 3 || e.Work().Merges.Count < 2 || stats.DeletedDocs != 0 {
			t.Fatalf("left %v with %+v", names, stats)
		}
		must(t, errors.Join(e.Close(), fs.RemoveAll("shard")))
		if got := m.searchEachSchema(t, old); len(got) != old.LiveDocs() {
			t.Fatalf("an old reader finds %d of its %d documents", len(got), old.LiveDocs())
		}
		old.Release()
	}
}

func TestACopyIsBuiltFromAPinAndTheTranslog(t *testing.T) {
	fs, rng := vfs.NewMem(), rand.New(rand.NewPCG(6, 6))
	primary := create(t, configOn(fs))
	var m model
	var pin *Pin
	for step := range 200 {
		_, err := m.randomStep(rng, primary)
		must(t, err)
		primary.SetCheckpoint(primary.MaxSeqNo())
		if step == 100 {
			must(t, primary.Flush())
			pin = primary.Pin()
		}
	}
	config := configOn(vfs.NewMem())
	must(t, config.FS.MkdirAll("shard"))
	for _, file := range pin.Files {
		data, err := vfs.ReadFile(fs, filepath.Join("shard", file.Name))
		must(t, err)
		must(t, vfs.WriteAtomic(config.FS, filepath.Join("shard", file.Name), data[:file.Size]))
	}
	replica, err := Adopt(config)
	must(t, err)
	defer replica.Abandon()
	if err := primary.ReadOps(pin.SeqNo+2, primary.MaxSeqNo(), replica.Apply); !errors.Is(err, ErrGap) {
		t.Fatalf("a gap gave %v", err)
	}
	for range 2 {
		must(t, primary.ReadOps(pin.SeqNo+1, primary.MaxSeqNo(), replica.Apply))
	}
	if err := replica.Apply(Schema{}, []Op{{Delete: true, SeqNo: 3, Term: 2}}); !errors.Is(err, ErrDiverged) ||
		replica.MaxSeqNo() != primary.MaxSeqNo() {
		t.Fatalf("another term gave %v, with %d of %d operations", err, replica.MaxSeqNo(), primary.MaxSeqNo())
	}
	m.check(t, replica)
	pin.Release()
	must(t, primary.Flush())
	if err := primary.ReadOps(pin.SeqNo+1, primary.MaxSeqNo(), replica.Apply); !errors.Is(err, ErrHistoryGone) {
		t.Fatalf("trimmed history gave %v", err)
	}
}

func TestLastShared(t *testing.T) {
	historyOf := func(terms string) History {
		h := History{MaxSeqNo: -1}
		for seqNo, term := range terms {
			h.append(&Op{SeqNo: int64(seqNo), Term: int64(term)})
		}
		return h
	}
	for _, c := range []struct {
		a, b string
		want int64
	}{{"", "11", -1}, {"111", "11", 1}, {"1112", "1133", 1}, {"1122", "11223", 3}, {"22", "33", -1}, {"11224", "1123", 2}} {
		if a, b := historyOf(c.a), historyOf(c.b); a.LastShared(b) != c.want || b.LastShared(a) != c.want {
			t.Errorf("%s and %s share up to %d, want %d", c.a, c.b, a.LastShared(b), c.want)
		}
	}
}

// Each segment holds a tombstone and then a document of the same id, which the next segment deletes.
func TestAMergeOfOnlyDeadDocumentsLeavesAUsableShard(t *testing.T) {
	config := configOn(vfs.NewMem())
	e := create(t, config)
	for range 3 {
		must(t, e.Write(&Batch{Term: 1, Writes: []Write{put(Schema{}, "lock", ""), put(Schema{}, "lock", "held")}}))
		must(t, e.Refresh())
	}
	e.merges.mu.Lock()
	job := e.claim(func([]merge.Candidate) merge.Range { return merge.Range{From: 0, To: 2} })
	e.merges.mu.Unlock()
	must(t, e.runMerge(job, false))
	must(t, e.Close())

	e, err := Open(config)
	must(t, err)
	defer e.Abandon()
	must(t, e.Write(&Batch{Term: 1, Writes: []Write{put(Schema{}, "another", "held")}}))
	doc, found, err := e.Get([]byte("lock"), true, nil)
	must(t, err)
	if !found || doc.Version.Version != 6 {
		t.Fatalf("the lock is %+v, want version 6", doc)
	}
}

func buffersOf(bytes int64) *BufferBudget {
	pool := &memory.New(memory.Unlimited).Buffers
	pool.SetLimit(bytes, 1)
	return NewBufferBudget(pool)
}

func TestMergesCountInTheBudget(t *testing.T) {
	fs, budget := vfs.NewMem(), memory.New(1) // which has no room, and still does not refuse a merge
	config := configOn(fs)
	config.Merges = merge.NewScheduler(1)
	config.Merges.Memory = &budget.Merges
	e := create(t, config)
	for _, id := range []string{"a", "b"} {
		must(t, e.Write(&Batch{Term: 1, Writes: []Write{put(Schema{}, id, "text")}}))
		must(t, e.Refresh())
	}
	var counted atomic.Bool
	fs.SetFault(func(vfs.Op, string) error {
		if budget.Merges.Used() > 0 {
			counted.Store(true)
		}
		return nil
	})
	must(t, e.ForceMerge(context.Background(), MergeOptions{MaxSegments: 1}))
	if left := budget.Merges.Used(); !counted.Load() || left != 0 {
		t.Errorf("counted during the merge: %v; left after it: %d bytes", counted.Load(), left)
	}
}
