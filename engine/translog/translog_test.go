package translog

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"testing"

	"github.com/taut-search/taut/engine/vfs"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func logOf(t testing.TB, sizes ...int) (*vfs.Mem, *Log, []Op) {
	fs := vfs.NewMem()
	l, err := Create(fs, ".", 0)
	must(t, err)
	var ops []Op
	for seqNo, size := range sizes {
		source := bytes.Repeat([]byte{byte(seqNo)}, size)
		ops = append(ops, Op{ID: []byte("id"), Routing: []byte("r"), Hints: []byte("hints"), Source: source, SeqNo: int64(seqNo), Term: 1})
		l.Stage(Schema{Version: int64(seqNo / 2), Data: []byte("schema")}, &ops[seqNo])
	}
	must(t, errors.Join(l.Commit(), l.Sync(int64(len(ops)-1))))
	return fs, l, ops
}

func TestRecordsLargerThanAChunkAreScanned(t *testing.T) {
	_, l, ops := logOf(t, 1, scanChunk-100, 200, 3*scanChunk, 1)
	next := int64(1)
	must(t, l.Scan(1, 4, func(b *Batch) error {
		for i, op := range b.Ops {
			read, err := l.Read(op.SeqNo, b.Offsets[i], nil)
			must(t, err)
			if !reflect.DeepEqual(op, ops[next]) || !reflect.DeepEqual(read, op) || b.Schema.Version != next/2 {
				t.Fatalf("operation %d differs", next)
			}
			next++
		}
		return nil
	}))
	if next != 5 {
		t.Fatalf("the scan ended before %d", next)
	}
}

func FuzzDecodeOp(f *testing.F) {
	f.Add(AppendOp(nil, &Op{ID: []byte("id"), Source: []byte("{}"), SeqNo: 300, Term: 2, Version: 1}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var op, again Op
		if _, err := DecodeOp(data, &op); err != nil {
			return
		}
		if rest, err := DecodeOp(AppendOp(nil, &op), &again); err != nil || len(rest) > 0 || !reflect.DeepEqual(op, again) {
			t.Fatalf("%+v came back as %+v, %v", op, again, err)
		}
	})
}

// Whatever follows the synced records, those are recovered.
func FuzzTornTail(f *testing.F) {
	f.Add([]byte{1, 2, 3, 4, 0xFF, 0xFF, 0xFF, 0xFF, opRecord})
	f.Add(make([]byte, 100))
	f.Fuzz(func(t *testing.T, tail []byte) {
		fs, l, ops := logOf(t, 10, 20, 30)
		_, err := l.last().file.WriteAt(tail, l.last().length)
		must(t, errors.Join(err, l.Close()))
		l, err = Open(fs, ".")
		must(t, err)
		must(t, l.Recover(0, math.MaxInt64, func(*Batch) error { return nil }))
		if l.SyncedSeqNo() != int64(len(ops)-1) {
			t.Fatalf("recovered up to %d", l.SyncedSeqNo())
		}
	})
}

// Whatever overwrites a part of a log, each operation that Salvage returns is one that was written.
func FuzzSalvage(f *testing.F) {
	f.Add(uint16(60), []byte{0xFF})
	f.Add(uint16(0), make([]byte, 50))
	f.Fuzz(func(t *testing.T, offset uint16, damage []byte) {
		fs, l, ops := logOf(t, 10, 20, 30, 40)
		_, err := l.last().file.WriteAt(damage, int64(offset)%l.last().length)
		must(t, errors.Join(err, l.Close()))
		remains, err := Salvage(fs, ".")
		must(t, err)
		saved := 0
		for _, run := range remains.Runs {
			for _, op := range run.Ops {
				saved++
				if !reflect.DeepEqual(op, ops[op.SeqNo]) {
					t.Fatalf("got %+v", op)
				}
			}
		}
		if saved < len(ops) && len(remains.Damage) == 0 || len(damage) == 1 && saved < len(ops)-1 {
			t.Fatalf("saved %d operations, and reported %v", saved, remains.Damage)
		}
	})
}
