package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/parallel"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/vfs"
)

func cutFiles(t *testing.T, pattern string, size int64) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	must(t, err)
	for _, path := range paths {
		must(t, os.Truncate(path, size))
	}
}

// The pages of a file that has been cut fault as those of a bad sector do.
func TestAnUnreadablePageFailsTheEngine(t *testing.T) {
	searching := func(e *Engine) error {
		r, err := e.Acquire()
		must(t, err)
		defer r.Release()
		_, err = search.Search(context.Background(), r, &search.Request{Query: search.Term{Field: "words", Term: []byte("w1")}, Size: 1})
		return err
	}
	for name, read := range map[string]func(*Engine) error{
		"get": func(e *Engine) error {
			_, _, err := e.Get([]byte("id1"), true, nil)
			return err
		},
		"write":   func(e *Engine) error { return e.Write(&Batch{Term: 1, Writes: []Write{put(Schema{}, "id1", "")}}) },
		"refresh": (*Engine).Refresh,
		"merge":   func(e *Engine) error { return e.ForceMerge(context.Background(), MergeOptions{MaxSegments: 1}) },
		"search":  func(e *Engine) error { return fault.Guard(func() error { return searching(e) }) },
		"worker": func(e *Engine) error {
			return fault.Guard(func() error {
				parallel.For(8, 1, func(lo, _ int) {
					if lo == 7 {
						_ = searching(e)
					}
				})
				return nil
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			config, failed := configOn(vfs.OS), make(chan error, 1)
			config.Dir, config.OnFailure = t.TempDir(), func(err error) { failed <- err }
			e := create(t, config)
			for id := range 2 {
				must(t, e.Write(&Batch{Term: 1, Writes: []Write{put(Schema{}, fmt.Sprint("id", id), fmt.Sprint("w", id))}}))
				must(t, errors.Join(e.Refresh(), e.Flush()))
			}
			must(t, e.Write(&Batch{Term: 1, Writes: []Write{put(Schema{}, "id0", "")}}))
			cutFiles(t, filepath.Join(config.Dir, segmentPrefix+"*"), 0)

			errs := []error{read(e), <-failed}
			must(t, e.Abandon())
			_, err := OpenVerified(config, 0)
			for _, err := range append(errs, err) {
				if _, corrupt := errors.AsType[*vfs.CorruptError](err); !corrupt {
					t.Errorf("got %v", err)
				}
			}
		})
	}
}

func TestAGetSavesTheBufferFromAnUnreadableTranslog(t *testing.T) {
	config := configOn(vfs.OS)
	config.Dir = t.TempDir()
	e := create(t, config)
	must(t, e.Write(&Batch{Term: 1, Writes: []Write{put(Schema{}, "id", "source")}}))
	e.SetCheckpoint(0)
	cutFiles(t, filepath.Join(config.Dir, "translog-*"), 40)
	for range 2 {
		doc, _, err := e.Get([]byte("id"), true, nil)
		must(t, errors.Join(err, e.Abandon()))
		if string(doc.Source) != "source" {
			t.Fatalf("got %+v", doc)
		}
		e, err = Open(config)
		must(t, err)
	}
	must(t, e.Abandon())
}
