package shard

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/vfs"
)

// eachForm visits a shard of testdata/version1, which the first release wrote: as it
// is, and once it has been merged into the present format and opened again.
func eachForm(t *testing.T, name string, visit func(*engine.Engine)) {
	t.Helper()
	config := engine.Config{FS: vfs.OS, Dir: t.TempDir(), Settings: engine.DefaultSettings(), NewParser: NewParser}
	config.Settings.GCDeletes = 1 << 62
	must(t, os.CopyFS(config.Dir, os.DirFS("testdata/version1/"+name)))
	for range 2 {
		e, err := engine.OpenVerified(config, 1<<30)
		must(t, err)
		visit(e)
		deletion := engine.Write{Op: engine.Op{ID: []byte("absent"), Delete: true}}
		must(t, e.Write(&engine.Batch{Term: 9, Writes: []engine.Write{deletion}}))
		must(t, e.ForceMerge(context.Background(), engine.MergeOptions{MaxSegments: 1}))
		must(t, e.Close())
	}
}

// idsOf returns the sorted ids of the root documents that match all the queries.
func idsOf(t *testing.T, e *engine.Engine, queries ...search.Query) string {
	t.Helper()
	r, err := e.Acquire()
	must(t, err)
	defer r.Release()
	request := &search.Request{Query: search.Bool{Must: append(queries, search.Roots())}, Size: 99}
	result, err := search.Search(context.Background(), r, request)
	must(t, err)
	fetcher := r.Fetcher()
	defer fetcher.Close()
	var ids []string
	for _, hit := range result.Hits {
		stored, err := fetcher.Stored(hit.Doc)
		must(t, err)
		ids = append(ids, string(stored.ID))
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

func expectIDs(t *testing.T, e *engine.Engine, want string, queries ...search.Query) {
	t.Helper()
	if got := idsOf(t, e, queries...); got != want {
		t.Errorf("%v finds [%s], want [%s]", queries, got, want)
	}
}

// In the "named" shards, document 3 has fields called _child, _share and _deleted_at.
func TestVersion1FieldsAreToldFromTheEngines(t *testing.T) {
	var slice [4]string
	for _, name := range []string{"plain", "plain-merged", "named", "named-merged"} {
		t.Run(name, func(t *testing.T) {
			eachForm(t, name, func(e *engine.Engine) {
				expectIDs(t, e, "1 2 3 4")
				for id := range slice {
					if name == "plain" {
						slice[id] = idsOf(t, e, search.Slice{ID: id, Max: len(slice)})
					}
					expectIDs(t, e, slice[id], search.Slice{ID: id, Max: len(slice)})
				}
				if strings.HasPrefix(name, "named") {
					expectIDs(t, e, "3", search.Term{Field: "_child", Term: []byte("ben")}, search.Exists{Field: "_deleted_at"})
					expectIDs(t, e, "3", search.NumberRange{Field: "_share", Min: 1000, Max: 1000})
				} else {
					expectIDs(t, e, "", search.Exists{Field: "_share"})
				}
				stale := engine.Write{Op: engine.Op{ID: []byte("gone"), Delete: true}}
				stale.Condition = engine.Condition{Kind: engine.IfExternalGreater, Version: 2}
				batch := &engine.Batch{Term: 9, Writes: []engine.Write{stale}}
				must(t, e.Write(batch))
				if batch.Writes[0].Err == nil {
					t.Error("the version of a deleted id is forgotten")
				}
			})
		})
	}
}

func TestAVersion1MergeOfOnlyDeadDocumentsOpens(t *testing.T) {
	eachForm(t, "dead", func(e *engine.Engine) { expectIDs(t, e, "job") })
}

// Documents 1 to 3 were written while labels.note was a key of a flattened field, and the rest once it was text.
func TestAVersion1LogWithARetypedFieldReplays(t *testing.T) {
	eachForm(t, "retyped", func(e *engine.Engine) {
		expectIDs(t, e, "1 2 3 4 5")
		phrase := search.Phrase{Field: "labels.note", Terms: [][]byte{[]byte("green"), []byte("red")}, Positions: []int{0, 1}}
		expectIDs(t, e, "4 5", phrase)
	})
}

// Document 2 named a dynamic template, which left its field out, and that name was not logged.
func TestAVersion1LogWithoutHintsReplays(t *testing.T) {
	eachForm(t, "hinted", func(e *engine.Engine) {
		expectIDs(t, e, "1 2", search.Exists{Field: "n"})
		expectIDs(t, e, "2", search.Term{Field: "_ignored", Term: []byte("status")})
	})
}
