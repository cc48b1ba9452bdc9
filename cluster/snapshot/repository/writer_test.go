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

// A master freezes just after it has confirmed its claim. Its heir sweeps, and then it wakes.
func TestFrozenWriterSavesNothing(t *testing.T) {
	repo := must(Open(must(ParseConfig("r", []byte(`{"type":"fs","settings":{"location":"r"}}`))), []string{t.TempDir()}))
	defer repo.Close()
	var onConfirm func() error
	old := must(repo.TakeOver(func() error {
		if onConfirm == nil {
			return nil
		}
		return onConfirm()
	}))
	record := &Snapshot{Name: "s", UUID: state.NewID(), State: Success}
	record.Global = must(old.Put(record.UUID, strings.NewReader("settings")))
	onConfirm = func() error {
		if removed := must(must(repo.TakeOver(func() error { return nil })).Sweep()); removed.Files != 1 {
			t.Errorf("the heir removed %v", removed)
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
