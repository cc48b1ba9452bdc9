package server

import (
	"bytes"
	"cmp"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/taut-search/taut/cluster/coordinate/write"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/engine/memory"
)

// bulkBuffers is the memory that a bulk needs for each of its items.
type bulkBuffers struct {
	parser  bulk.Parser
	request write.Request
}

var bulkBufferPool = sync.Pool{New: func() any { return new(bulkBuffers) }}

func (b *bulkBuffers) release() {
	const maxPooledItems = 1 << 16
	if cap(b.request.Ops) <= maxPooledItems {
		b.parser.Reset()
		b.request.Reset(nil)
		bulkBufferPool.Put(b)
	}
}

func (s *Server) bulk(x *exchange) error {
	estimate, perPart := bulk.EstimateItems(x.body), s.Writes.RoundBytes()/bytesPerItem
	if err := x.holdWithBody(bytesPerItem * min(estimate, perPart)); err != nil {
		return err
	}
	if estimate > perPart {
		return s.bulkInParts(x, estimate, perPart)
	}
	start, buffers := time.Now(), bulkBufferPool.Get().(*bulkBuffers)
	items, err := buffers.parser.Parse(x.body, x.params.item(bulk.Index), x.params.change())
	if err != nil {
		return err
	}
	defer buffers.release()
	if err := s.write(x, &buffers.request, items); err != nil {
		return err
	}
	x.out = buffers.request.AppendBulkJSON(x.out, time.Since(start))
	return nil
}

// bulkInParts runs a bulk whose items are too many to hold at once. Like any other, it
// is refused before its first write if a line is malformed, and answers for each item after that.
func (s *Server) bulkInParts(x *exchange, estimate, perPart int) error {
	start := time.Now()
	var parser bulk.Parser
	eachPart := func(visit func(items []bulk.Item) error) error {
		defaults, change := x.params.item(bulk.Index), x.params.change()
		err := parser.Start(x.body)
		for more := true; more && err == nil; more = parser.More() {
			var items []bulk.Item
			if items, err = parser.Next(perPart, defaults, change); err == nil {
				err = visit(items)
			}
		}
		return err
	}
	if err := eachPart(func([]bulk.Item) error { return nil }); err != nil {
		return err
	}
	results, err := s.newBulkResults(x, estimate)
	if err != nil {
		return err
	}
	defer results.account.ReleaseAll()
	var request write.Request
	x.params.startWrite(&request, nil)
	var refusal error
	err = eachPart(func(items []bulk.Item) error {
		request.Continue(items)
		request.More = parser.More()
		if refusal == nil {
			refusal = s.Writes.Write(x.ctx, &request)
		}
		if refusal != nil && results.parts == nil {
			return refusal
		} else if refusal != nil {
			request.Refuse(refusal)
		}
		refusal = cmp.Or(refusal, results.add(&request))
		return nil
	})
	if err != nil {
		return err
	}
	return results.respond(x, request.AppendBulkHead(nil, time.Since(start)))
}

// bulkResults holds the items of a response until its head is known, which says whether any has
// failed. They are compressed meanwhile, to a small fraction, as they differ in little but their ids.
type bulkResults struct {
	filterPath string // applied here, because the whole response is never in memory
	parts      [][]byte
	bytes      int
	account    memory.Account
	scratch    []byte
}

const itemsOpening, itemsClosing = `{"items":[`, `]}`

// newBulkResults refuses a response that cannot be streamed, and would not fit into memory.
func (s *Server) newBulkResults(x *exchange, items int) (*bulkResults, error) {
	r := &bulkResults{filterPath: x.params["filter_path"]}
	r.account.Pool, r.account.Label = &s.Memory.WriteBatches, "bulk response"
	delete(x.params, "filter_path")
	output := s.openOutput(x)
	if output.Sink == nil {
		const copies = 3 // the response as it grows, and its pretty form
		if err := output.Ensure(copies * write.UsualItemBytes * items); err != nil {
			return nil, err
		}
	}
	output.Committed = true
	return r, nil
}

// add keeps the results of a request's present writes. An error says that there is no room for any more.
func (r *bulkResults) add(request *write.Request) error {
	r.scratch = append(request.AppendItems(append(r.scratch[:0], itemsOpening...)), itemsClosing...)
	part := bytes.Clone(zstd.EncodeTo(nil, r.filter(r.scratch)))
	r.parts, r.bytes = append(r.parts, part), r.bytes+len(part)
	return r.account.Ensure(r.bytes)
}

func (r *bulkResults) filter(object []byte) []byte {
	if r.filterPath == "" {
		return object
	}
	filtered, _ := compat.FilterPath(nil, object, r.filterPath) // It fails only on invalid JSON.
	return filtered
}

// respond writes the head, which is an object that is still open, and the items.
func (r *bulkResults) respond(x *exchange, head []byte) (err error) {
	head = r.filter(append(head, '}'))
	x.out = append(x.out, head[:len(head)-1]...)
	separator, closing := `,"items":[`, "}"
	if string(head) == "{}" {
		separator = separator[1:]
	}
	for _, part := range r.parts {
		if r.scratch, err = zstd.DecodeTo(r.scratch[:0], part); err != nil {
			return err
		}
		items, found := bytes.CutPrefix(r.scratch, []byte(itemsOpening))
		if !found { // The filter has left none.
			continue
		}
		x.out = append(append(x.out, separator...), bytes.TrimSuffix(items, []byte(itemsClosing))...)
		separator, closing = ",", itemsClosing
		if x.out, err = x.output.Drain(x.out); err != nil {
			return err
		}
	}
	x.out = append(x.out, closing...)
	return nil
}
