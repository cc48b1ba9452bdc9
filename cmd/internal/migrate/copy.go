package migrate

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/go-faster/jx"

	"github.com/taut-search/taut/cmd/internal/client"
)

// copyDocuments walks each shard in windows of sequence numbers. A scroll does not
// outlive an interruption, but a sequence number does, whatever merges or moves.
func (m *migration) copyDocuments(ctx context.Context, i *index) error {
	saved := m.state.Indices[i.name]
	if saved.Documents > 0 {
		m.meter.Printf("%s: resuming after %d documents", i.name, saved.Documents)
	}
	if i.setting("index.refresh_interval") == "-1" {
		m.meter.Printf("%s: it is not refreshed by itself, and writes since its last refresh cannot be seen or copied", i.name)
	}
	m.meter.Start("Copying "+i.name, saved.Documents, i.documents)
	return m.eachShard(ctx, i, func(ctx context.Context, s shard) error {
		for {
			from, found, err := s.firstFrom(ctx, saved.Next[s.number])
			if !found {
				return err
			}
			to, last, copied := from+m.Window, from, 0
			err = s.scroll(ctx, fmt.Sprintf(`{"range":{"_seq_no":{"gte":%d,"lt":%d}}}`, from, to), func(documents []document) error {
				copied += len(documents)
				for _, d := range documents {
					last = max(last, d.SeqNo)
				}
				return s.store(ctx, documents)
			})
			if err == nil {
				// Not the window's end, as a live source goes on to use the numbers up to it.
				err = m.state.update(func() { saved.Next[s.number], saved.Documents = last+1, saved.Documents+int64(copied) })
			}
			if err != nil {
				return err
			}
		}
	})
}

// store keeps each document's version, which also makes a second write harmless.
func (s shard) store(ctx context.Context, documents []document) error {
	items := make([]client.Item, len(documents))
	for n, d := range documents {
		var e jx.Encoder
		e.Obj(func(e *jx.Encoder) {
			e.FieldStart("index")
			e.Obj(func(e *jx.Encoder) {
				d.encodeAddress(e)
				e.FieldStart("version")
				e.Int64(d.Version)
				e.FieldStart("version_type")
				e.Str("external_gte")
			})
		})
		if d.Source == nil {
			return problem("the source gives no _source for the document " + d.ID)
		}
		items[n] = client.Item{Action: e.Bytes(), Document: oneLine(d.Source)}
	}
	refusals, err := s.target.Bulk(ctx, s.index.name, "&pipeline=_none", items)
	for n, refusal := range refusals {
		if refusal != nil { // verifying will miss it, and fail
			s.meter.Printf("%s: document %s was refused: %v", s.index.name, documents[n].ID, refusal)
		}
	}
	s.meter.Add(len(refusals))
	return err
}

func (d *document) encodeAddress(e *jx.Encoder) {
	e.FieldStart("_id")
	e.Str(d.ID)
	if d.Routing != "" {
		e.FieldStart("routing")
		e.Str(d.Routing)
	}
}

// oneLine leaves a document byte for byte as it is, unless it holds line breaks.
func oneLine(source []byte) []byte {
	var compact bytes.Buffer
	if !bytes.ContainsAny(source, "\r\n") || json.Compact(&compact, source) != nil {
		return source
	}
	return compact.Bytes()
}
