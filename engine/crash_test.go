package engine

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/taut-search/taut/engine/vfs"
)

// wreck is what a power loss left, and the least that it must hold.
type wreck struct {
	fs           *vfs.Mem
	acknowledged int64
	during       string
}

// crashAtEveryOp returns a function that stops recording and gives a wreck for
// each file operation in between.
func crashAtEveryOp(fs *vfs.Mem, seed uint64, acknowledged *atomic.Int64) (stop func() []wreck) {
	var mu sync.Mutex
	var wrecks []wreck
	rng := rand.New(rand.NewPCG(seed, 99))
	fs.SetFault(func(op vfs.Op, path string) error {
		mu.Lock()
		defer mu.Unlock()
		if op != vfs.OpRead {
			least := acknowledged.Load()
			wrecks = append(wrecks, wreck{fs.Crash(rng), least, string(op) + " " + path})
		}
		return nil
	})
	return func() []wreck {
		fs.SetFault(nil)
		mu.Lock()
		defer mu.Unlock()
		return append(wrecks, wreck{fs.Crash(nil), acknowledged.Load(), "the end"})
	}
}

func (w wreck) check(t *testing.T, m model) {
	t.Helper()
	e, err := Open(configOn(w.fs))
	if err != nil {
		t.Fatalf("after a crash at %s: %v", w.during, err)
	}
	defer e.Abandon()
	if e.MaxSeqNo() < w.acknowledged {
		t.Fatalf("a crash at %s kept %d operations, but %d were acknowledged", w.during, e.MaxSeqNo()+1, w.acknowledged+1)
	}
	m.check(t, e)
}

func TestACrashAtAnyFileOperationLosesNothing(t *testing.T) {
	for seed := range uint64(6) {
		fs, rng := vfs.NewMem(), rand.New(rand.NewPCG(seed, 1))
		e := create(t, configOn(fs))
		var m model
		var acknowledged atomic.Int64
		acknowledged.Store(-1)
		stop := crashAtEveryOp(fs, seed, &acknowledged)
		for step := range 120 {
			seqNo, err := m.randomStep(rng, e)
			must(t, err)
			acknowledged.Store(max(seqNo, acknowledged.Load()))
			e.SetCheckpoint(acknowledged.Load() - rng.Int64N(20))
			if step%40 == 39 { // a killed process: recovery is crashed too
				must(t, e.Abandon())
				e, err = Open(configOn(fs))
				must(t, err)
				acknowledged.Store(e.MaxSeqNo())
			}
		}
		must(t, e.Close())
		for _, w := range stop() {
			w.check(t, m)
		}
	}
}

func TestACrashWhileCreatingLeavesNoShardOrAnEmptyOne(t *testing.T) {
	fs := vfs.NewMem()
	stop := crashAtEveryOp(fs, 1, new(atomic.Int64))
	create(t, configOn(fs))
	for _, w := range stop() {
		e, err := Open(configOn(w.fs))
		if errors.Is(err, ErrNoCommit) && w.during != "the end" {
			e, err = Create(configOn(w.fs))
		}
		must(t, err)
		must(t, e.Close())
	}
}

func TestRollbackIsExactAndCrashSafe(t *testing.T) {
	for seed := range uint64(20) {
		fs, rng := vfs.NewMem(), rand.New(rand.NewPCG(seed, 2))
		e := create(t, configOn(fs))
		var m model
		for range 60 {
			_, err := m.randomStep(rng, e)
			must(t, err)
		}
		var target atomic.Int64
		target.Store(rng.Int64N(int64(len(m))+1) - 1)
		e.SetCheckpoint(target.Load())
		must(t, e.Close())

		stop := crashAtEveryOp(fs, seed, &target)
		e, err := Rollback(configOn(fs), target.Load())
		must(t, err)
		wrecks := stop()
		for _, w := range wrecks {
			w.check(t, m)
		}
		after, err := Open(configOn(wrecks[len(wrecks)-1].fs))
		must(t, err)
		if e.MaxSeqNo() != target.Load() || after.MaxSeqNo() != target.Load() {
			t.Fatalf("rolled back to %d, and to %d after a crash; want %d", e.MaxSeqNo(), after.MaxSeqNo(), target.Load())
		}
		must(t, after.Abandon())

		m = m[:target.Load()+1]
		must(t, e.Write(m.randomBatch(rng, 20, 30)))
		must(t, e.Sync())
		wreck{fs.Crash(nil), int64(len(m) - 1), "new writes"}.check(t, m)
		must(t, e.Abandon())
	}
}

func TestRollbackBelowTheCheckpointIsRefused(t *testing.T) {
	fs := vfs.NewMem()
	e := create(t, configOn(fs))
	must(t, e.Write(new(model).randomBatch(rand.New(rand.NewPCG(1, 1)), 10, 5)))
	e.SetCheckpoint(9)
	must(t, e.Close())
	if _, err := Rollback(configOn(fs), 5); !errors.Is(err, ErrHistoryGone) {
		t.Fatalf("got %v", err)
	}
}

func TestADiskErrorAtAnyOperationFailsTheEngineAndLosesNothing(t *testing.T) {
	for failAt, reached := int64(1), true; reached; failAt++ {
		fs, rng := vfs.NewMem(), rand.New(rand.NewPCG(3, 3))
		config, failures := configOn(fs), make(chan error, 1)
		config.OnFailure = func(err error) { failures <- err }
		e := create(t, config)
		var calls atomic.Int64
		injected := []error{syscall.EIO, syscall.ENOSPC}[failAt%2]
		fs.SetFault(func(vfs.Op, string) error {
			if calls.Add(1) == failAt {
				return injected
			}
			return nil
		})
		var m model
		acknowledged := int64(-1)
		for range 40 {
			seqNo, err := m.randomStep(rng, e)
			if errors.As(err, new(abandonedError)) {
				continue
			} else if err != nil {
				if !errors.Is(<-failures, injected) || e.Write(&Batch{}) == nil {
					t.Fatalf("after %v, the engine goes on", err)
				}
				break
			}
			acknowledged = max(acknowledged, seqNo)
		}
		_ = e.Abandon()
		reached = calls.Load() >= failAt
		wreck{fs.Crash(rng), acknowledged, "a disk error"}.check(t, m)
	}
}

func TestALargeShardIsVerifiedOnceOpen(t *testing.T) {
	fs, failed := vfs.NewMem(), make(chan error, 1)
	config := configOn(fs)
	config.OnFailure = func(err error) { failed <- err }
	e := create(t, config)
	must(t, e.Write(&Batch{Term: 1, Writes: []Write{put(Schema{}, "id", strings.Repeat("source ", 9))}}))
	must(t, e.Close())
	names, err := fs.List("shard")
	must(t, err)
	path := filepath.Join("shard", names[slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, segmentPrefix) })])
	data, err := vfs.ReadFile(fs, path)
	must(t, err)
	data[20] ^= 1 // among the sources
	must(t, vfs.WriteAtomic(fs, path, data))
	e, err = OpenVerified(config, 0)
	must(t, err)
	first := <-failed
	must(t, e.Abandon())
	_, second := OpenVerified(config, 0)
	for _, err := range []error{first, second} {
		if _, corrupt := errors.AsType[*vfs.CorruptError](err); !corrupt {
			t.Errorf("got %v", err)
		}
	}
}
