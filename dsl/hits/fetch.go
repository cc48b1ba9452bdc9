package hits

import (
	"cmp"
	"slices"

	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine/memory"
)

// bufferCopies is how often rendered hits are held: a buffer exists twice while it grows or is sent.
const bufferCopies = 2

// Fetch returns the JSON of each of a shard's hits. Their memory is reserved only
// until it returns, so a caller that keeps them must account for them itself.
func (o *Options) Fetch(s *reading.Session, matched reading.Compiled, hits []Hit) ([][]byte, error) {
	account := memory.Account{Pool: s.Memory, Label: "hits"}
	defer account.ReleaseAll()
	return o.FetchBatch(s, matched, hits, Batch{Account: &account})
}

// Batch bounds a fetch.
type Batch struct {
	MaxBytes int // about how much to render; 0 for all hits
	Account  *memory.Account
	Buffer   *[]byte // if not nil, the hits are rendered into it, and are valid until it is used again
}

// FetchBatch returns the JSON of as many of the first hits as fit into a batch, and of at least one.
func (o *Options) FetchBatch(s *reading.Session, matched reading.Compiled, hits []Hit, batch Batch) ([][]byte, error) {
	w, err := o.NewWriter(s, matched)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	w.ReserveOn(batch.Account)
	for {
		docs, fitting, err := w.render(hits, batch)
		if docs != nil || err != nil {
			return docs, err
		}
		hits = hits[:fitting]
	}
}

// render goes in document order, in which each block of sources is decompressed once. If that
// is not the order of the hits, it cannot stop half way. So as soon as the hits look too large
// for the batch, it gives up, and returns how many would probably fit.
func (w *Writer) render(hits []Hit, batch Batch) (docs [][]byte, fitting int, err error) {
	order := make([]int, len(hits))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(hits[a].Doc, hits[b].Doc) })
	var buffer []byte
	if batch.Buffer != nil {
		buffer = (*batch.Buffer)[:0]
		defer func() { *batch.Buffer = buffer }()
	}
	spans, inOrder := make([][2]int, len(hits)), slices.IsSorted(order)
	for n, i := range order {
		if batch.MaxBytes > 0 && len(buffer) > batch.MaxBytes/4 {
			fitting = batch.MaxBytes * n / len(buffer)
			if inOrder && fitting <= n {
				spans = spans[:n]
				break
			} else if !inOrder && fitting < len(hits) {
				return nil, max(fitting-fitting/8, 1), nil
			}
		}
		start := len(buffer)
		if buffer, err = w.Append(buffer, &hits[i]); err != nil {
			return nil, 0, err
		}
		if err := batch.Account.Ensure(bufferCopies * len(buffer)); err != nil {
			return nil, 0, err
		}
		spans[i] = [2]int{start, len(buffer)}
		if n == 0 {
			const maxGuess = 1 << 20
			guess := len(buffer) * (len(hits) - 1)
			buffer = slices.Grow(buffer, min(guess+guess/8, cmp.Or(batch.MaxBytes, maxGuess), maxGuess))
		}
	}
	docs = make([][]byte, len(spans))
	for i, span := range spans {
		docs[i] = buffer[span[0]:span[1]:span[1]]
	}
	return docs, len(docs), nil
}
