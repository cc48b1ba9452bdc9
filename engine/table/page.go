package table

import (
	"math"
	"slices"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
)

// A Plan whose shards end in a sort with a limit gives a page of rows. Run again on the same
// readers with Options.After, it gives the next. The last key of such a sort is the position, so
// there are no ties, provided that other keys tell apart the rows of one document.

// Bookmark is the sort keys of a row. It is plain data.
type Bookmark []boundKey

// Bookmark returns that of the last row, once Finish has returned. It is nil unless the page is full.
func (r *Run) Bookmark() Bookmark {
	if g, sorts := r.gatherer.(*rowGatherer); sorts {
		return slices.Clone(g.sorter.bound)
	}
	return nil
}

// lastDoc returns the last document of a shard that does not come after the Bookmark by its position, or -1.
func (b Bookmark) lastDoc(ordinal int) int64 {
	return min(max(b[len(b)-1].Number-int64(ordinal)<<32, -1), math.MaxUint32)
}

// remaining matches the documents of a shard that come after the Bookmark by their position.
func (b Bookmark) remaining(ordinal int) search.Query {
	return search.DocRange{First: uint32(min(b.lastDoc(ordinal)+1, search.LastDoc)), End: search.LastDoc}
}

// resume makes a search start after Options.After. It reports false if the index cannot.
func (s *scan) resume(request *search.Request, sort *sortStage) bool {
	after, hit := s.run.options.After, &search.Hit{Doc: search.LastDoc}
	if len(request.Sort) != len(after)-1 {
		return false
	}
	for i, key := range request.Sort {
		v := search.Value{Number: after[i].Number, Term: []byte(after[i].Term), Null: after[i].Null}
		switch source := s.binding(sort.keys[i].column).Values; {
		case key.By == search.ByScore:
			v.Number = document.EncodeFloat32(float32(after[i].Float()))
		case key.By != search.ByValue || !source.Terms && !source.Verbatim():
			return false
		}
		hit.Values = append(hit.Values, v)
	}
	hit.Values = append(hit.Values, search.Value{Number: after.lastDoc(s.shard.Ordinal())})
	request.Sort, request.After = append(request.Sort, search.SortKey{By: search.ByDoc}), hit
	return true
}
