package reindex

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/dsl/script"
)

// Sorts reports whether the request asks for its documents in some order.
func (q *Request) Sorts() bool { return q.search["sort"] != "" || q.SortedByURL }

// SearchBody returns the body of the search for one slice of the job.
func (q *Request) SearchBody(slice, of int) []byte {
	members := maps.Clone(q.search)
	if !q.Sorts() {
		members["sort"] = `["_doc"]`
	}
	members["size"], members["version"] = fmt.Sprint(q.BatchSize), "true"
	if q.MaxDocs > 0 && !q.Proceeds {
		members["size"] = fmt.Sprint(min(int64(q.BatchSize), q.MaxDocs))
	}
	if q.Kind != Copy {
		members["seq_no_primary_term"] = "true"
	}
	if q.Kind == Delete {
		members["_source"] = "false"
	}
	if of > 1 {
		members["slice"] = fmt.Sprintf(`{"id":%d,"max":%d}`, slice, of)
	}
	body := []byte{'{'}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		body = fmt.Appendf(compat.AppendString(body, key), ":%s,", members[key])
	}
	return append(body[:len(body)-1], '}')
}

var scriptOps = []string{"noop", "index", "delete"}

// Write returns the write for a hit, or false if the script wants none. Compiled may be nil.
func (q *Request) Write(hit *Hit, compiled *script.Compiled) (item bulk.Item, wanted bool, err error) {
	if hit.Source == nil && q.Kind != Delete {
		return item, false, compat.IllegalArgument("[%s][%s] didn't store _source", hit.Index, hit.ID)
	}
	before := script.Write{
		Op: "index", Index: hit.Index, ID: hit.ID, Routing: hit.Routing, Version: hit.Version, Source: hit.Source,
		Now: time.Now().UnixMilli(),
	}
	after := before
	if compiled != nil {
		if err := after.Apply(compiled, script.WriteRules{Ops: scriptOps, Moves: q.Kind == Copy}); err != nil || after.Op == "noop" {
			return item, false, err
		}
	}
	item = q.Dest
	item.Source, item.Routing = after.Source, []byte(after.Routing)
	if after.ID != "" {
		item.ID = []byte(after.ID)
	}
	if q.Kind == Copy {
		q.aim(&item, &before, &after)
	} else {
		item.Index, item.IfSeqNo, item.IfPrimaryTerm = hit.Index, bulk.Optional{Value: hit.SeqNo, Set: true},
			bulk.Optional{Value: hit.Term, Set: true}
	}
	if q.Kind == Delete || after.Op == "delete" {
		item.Action, item.Source = bulk.Delete, nil
	}
	return item, true, item.Validate()
}

// aim addresses a copied document to the destination, but keeps any metadata that a script has changed.
func (q *Request) aim(item *bulk.Item, before, after *script.Write) {
	if after.Index != before.Index {
		item.Index = after.Index
	}
	if after.Routing == before.Routing && q.routing != "keep" {
		_, fixed, _ := strings.Cut(q.routing, "=")
		item.Routing = []byte(fixed)
	}
	if after.Version == script.NoVersion || item.Action == bulk.Create {
		item.VersionType = bulk.Internal
	}
	item.Version = bulk.Optional{Value: after.Version, Set: item.VersionType != bulk.Internal}
}
