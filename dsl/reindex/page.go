package reindex

import (
	"bytes"
	"io"
	"net/http"

	"github.com/go-faster/jx"
	"github.com/goccy/go-json"

	"github.com/taut-search/taut/compat"
)

// Page is what a page of a scroll says beside its hits, in any version of Elasticsearch.
type Page struct {
	ScrollID string
	TimedOut bool
	Shards   struct {
		Total      int               `json:"total"`
		Successful int               `json:"successful"`
		Failures   []json.RawMessage `json:"failures"`
	}
	Total int64 // the hits of the whole scroll; -1 until that has been read
}

// Hit is a document to write.
type Hit struct {
	Index, ID, Routing   string
	Version, SeqNo, Term int64
	Source               []byte // nil if it was not stored
}

// PageReader reads the response to a search as a stream, so a page can be of any size.
// It can be used for one page after another.
type PageReader struct {
	// Take is given the hits whenever their sources reach BatchBytes, and the last ones,
	// which may be none, at the end of the page. They are valid during the call.
	// An error from it ends the reading.
	Take       func(hits []Hit) error
	BatchBytes int
	// Page is as much as has been read.
	Page Page

	start     bytes.Buffer // of the response
	streaming bool         // the response is longer than start
	hits      []Hit
	bytes     int
	stopped   error // by Take, or by a page that is incomplete
}

// Read reads one page.
func (r *PageReader) Read(response io.Reader) error {
	r.Page, r.stopped = Page{Total: -1}, nil
	r.hits, r.bytes = r.hits[:0], 0
	d, err := r.decoderOf(response)
	if err != nil {
		return err
	}
	err = d.ObjBytes(r.readMember)
	switch {
	case r.stopped != nil:
		return r.stopped
	case err != nil:
		return notElasticsearch(err.Error())
	case r.Page.Total < 0:
		return notElasticsearch("no [hits.total]")
	}
	return r.flush()
}

// decoderOf reads a short response whole, which is faster to decode, as nothing has to be copied.
func (r *PageReader) decoderOf(response io.Reader) (*jx.Decoder, error) {
	const maxWhole, bufferBytes = 4 << 20, 64 << 10
	limit := int64(min(r.BatchBytes, maxWhole))
	r.start.Reset()
	n, err := r.start.ReadFrom(io.LimitReader(response, limit))
	r.streaming = n == limit
	if r.streaming {
		return jx.Decode(io.MultiReader(&r.start, response), bufferBytes), err
	}
	return jx.DecodeBytes(r.start.Bytes()), err
}

func notElasticsearch(why string) error {
	return compat.IllegalArgument("Error parsing the response, remote is likely not an Elasticsearch instance: %s", why)
}

func (r *PageReader) flush() error {
	// A shard without a copy is not listed among the failures.
	if shards := r.Page.Shards; shards.Successful < shards.Total && len(shards.Failures) == 0 {
		r.stopped = Incomplete("only [%d] of its [%d] shards answered", shards.Successful, shards.Total)
	} else {
		r.stopped = r.Take(r.hits)
	}
	clear(r.hits)
	r.hits, r.bytes = r.hits[:0], 0
	return r.stopped
}

func (r *PageReader) readMember(d *jx.Decoder, key []byte) (err error) {
	switch string(key) {
	case "_scroll_id":
		r.Page.ScrollID, err = d.Str()
	case "timed_out":
		r.Page.TimedOut, err = d.Bool()
	case "_shards":
		err = decode(d, &r.Page.Shards)
	case "hits":
		err = d.ObjBytes(r.readHitsMember)
	default:
		err = d.Skip()
	}
	return err
}

func decode(d *jx.Decoder, into any) error {
	text, err := d.Raw()
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func (r *PageReader) readHitsMember(d *jx.Decoder, key []byte) (err error) {
	switch {
	case string(key) == "hits":
		err = d.Arr(r.readHit)
	case string(key) != "total":
		err = d.Skip()
	case d.Next() == jx.Object:
		err = decode(d, &struct{ Value *int64 }{Value: &r.Page.Total})
	default:
		r.Page.Total, err = d.Int64()
	}
	return err
}

func (r *PageReader) readHit(d *jx.Decoder) error {
	var hit Hit
	if err := d.ObjBytes(func(d *jx.Decoder, key []byte) error { return hit.readMember(d, key, r.streaming) }); err != nil {
		return err
	}
	r.hits, r.bytes = append(r.hits, hit), r.bytes+len(hit.Source)
	if r.bytes >= r.BatchBytes && r.Page.Total >= 0 {
		return r.flush()
	}
	return nil
}

func (h *Hit) readMember(d *jx.Decoder, key []byte, copySource bool) (err error) {
	if d.Next() == jx.Null {
		return d.Skip()
	}
	switch string(key) {
	case "_index":
		h.Index, err = d.Str()
	case "_id":
		h.ID, err = d.Str()
	case "_routing":
		h.Routing, err = d.Str()
	case "_version":
		h.Version, err = d.Int64()
	case "_seq_no":
		h.SeqNo, err = d.Int64()
	case "_primary_term":
		h.Term, err = d.Int64()
	case "_source":
		h.Source, err = d.Raw()
		h.Source = bytes.TrimSpace(h.Source)
		if copySource {
			h.Source = bytes.Clone(h.Source)
		}
	default:
		err = d.Skip()
	}
	return err
}

// Incomplete is the error for a source that has left documents out.
func Incomplete(format string, args ...any) error {
	return compat.Errorf(http.StatusServiceUnavailable, "search_phase_execution_exception", "the source is incomplete: "+format, args...)
}
