package repository

import (
	"errors"
	"strings"
	"testing"

	"github.com/taut-search/taut/cluster/state"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A master freezes just after it has confirmed its claim. The next master sweeps, and then it wakes.
func TestFrozenWriterSavesNothing(t *testing.T) {
	repo := must(Open(must(ParseConfig("r", []byte(`{"type":"fs","settings":{"location":"r"}}`))), []string{t.TempDir()}))
	defer repo.Close()
	var onConfirm func() error
	old := must(repo.TakeOver(0, func() error {
		if onConfirm == nil {
			return nil
		}
		return onConfirm()
	}))
	record := &Snapshot{Name: "s", UUID: state.NewID(), State: Success}
	record.Global = must(old.Put(record.UUID, strings.NewReader("settings")))
	onConfirm = func() error {
		if removed := must(must(repo.TakeOver(0, func() error { return nil })).Sweep()); removed.Files != 1 {
			t.Errorf("the next master removed %v", removed)
		}
		return nil
	}
	if err := old.Save(record); err == nil || len(must(repo.Snapshots())) > 0 {
		t.Errorf("saved a snapshot whose files are gone: %v", err)
	}

	heirs := must(repo.Put(state.NewID(), strings.NewReader("of a running snapshot")))
	onConfirm = func() error { return errors.New("deposed") }
	if _, err := old.Sweep(); err == nil || repo.Check(heirs) != nil {
		t.Errorf("a deposed writer swept: %v", err)
	}
}

func TestWritersOfTwoClustersFenceEachOther(t *testing.T) {
	config, allowed := must(ParseConfig("r", []byte(`{"type":"fs","settings":{"location":"r"}}`))), []string{t.TempDir()}
	takeOver := func() *Writer {
		repo := must(Open(config, allowed))
		t.Cleanup(func() { repo.Close() })
		return must(repo.TakeOver(0, func() error { return nil }))
	}
	first := takeOver()
	record := &Snapshot{Name: "s", UUID: state.NewID(), State: Success}
	record.Global = must(first.Put(record.UUID, strings.NewReader("settings")))
	if err := first.CheckComplete(record); err != nil {
		t.Error(err)
	}
	second := takeOver()
	must(second.Sweep())
	if err := first.CheckComplete(record); err == nil {
		t.Error("a snapshot that has lost a file counts as complete")
	}
	if err := first.Save(record); err == nil || !strings.Contains(err.Error(), "another cluster") {
		t.Errorf("the earlier writer saved a snapshot: %v", err)
	}
	running := must(second.Put(state.NewID(), strings.NewReader("of a running snapshot")))
	if _, err := first.Sweep(); err == nil || second.Check(running) != nil {
		t.Errorf("the earlier writer swept: %v", err)
	}
}
