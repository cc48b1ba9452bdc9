package vfs

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMemBehavesLikeOS(t *testing.T) {
	for name, disk := range map[string]FS{"os": OS, "mem": NewMem()} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "a", "b")
			path := filepath.Join(dir, "file")
			must(t, disk.MkdirAll(dir))
			must(t, WriteAtomic(disk, path, []byte("old")))
			mapping, err := disk.Map(path)
			must(t, err)
			_, err = disk.Create(path)
			must(t, err)
			must(t, WriteAtomic(disk, path, []byte("new")))
			data, err := ReadFile(disk, path)
			must(t, err)
			names, err := disk.List(dir)
			must(t, err)
			if string(data) != "new" || string(mapping.Bytes()) != "old" || !slices.Equal(names, []string{"file"}) {
				t.Fatalf("read %q, mapped %q, listed %v", data, mapping.Bytes(), names)
			}
			must(t, mapping.Close())
			must(t, disk.RemoveAll(dir))
			if _, err := disk.Open(path); !errors.Is(err, fs.ErrNotExist) {
				t.Fatalf("opening a removed file: %v", err)
			}
		})
	}
}

func TestCrashDropsWhatWasNotSynced(t *testing.T) {
	m := NewMem()
	must(t, WriteAtomic(m, "kept", []byte("synced")))
	f, err := m.Open("kept")
	must(t, err)
	_, err = f.WriteAt([]byte(" and more"), 6)
	must(t, err)
	unnamed, err := m.Create("unnamed")
	must(t, err)
	must(t, unnamed.Sync())

	after := m.Crash(nil)
	data, _ := ReadFile(after, "kept")
	names, _ := after.List(".")
	if string(data) != "synced" || !slices.Equal(names, []string{"kept"}) {
		t.Fatalf("left %q in %v", data, names)
	}
}

func TestWriteAtomicSurvivesACrashAtEveryStep(t *testing.T) {
	m, rng := NewMem(), rand.New(rand.NewPCG(1, 1))
	must(t, WriteAtomic(m, "file", []byte("old")))
	m.SetFault(func(op Op, _ string) error {
		for range 50 {
			if data, err := ReadFile(m.Crash(rng), "file"); string(data) != "old" && string(data) != "new" {
				t.Fatalf("a crash before %s left %q, %v", op, data, err)
			}
		}
		return nil
	})
	must(t, WriteAtomic(m, "file", []byte("new")))
}
