package migrate

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/go-faster/jx"

	"github.com/taut-search/taut/cmd/internal/client"
)

// copyChanges copies what was written since the last run. It walks each shard in windows of
// sequence numbers. Unlike a scroll, a sequence number stays valid across interruptions, merges and
// relocations.
func (m *migration) copyChanges(ctx context.Context, i *index) error {
	saved, total := m.state.Indices[i.name], i.documents
	if saved.Done || saved.Verified {
		m.meter.Printf("%s: catching up", i.name)
		saved.Documents, total = 0, 0
	} else if saved.Documents > 0 {
		m.meter.Printf("%s: resuming after %d documents", i.name, saved.Documents)
	}
	if err := m.state.update(func() { saved.Verified, saved.TargetSeqNos = false, nil }); err != nil {
		return err
	}
	if err := m.prepare(ctx, i); err != nil {
		return err
	}
	m.meter.Start("Copying "+i.name, saved.Documents, total)
	return m.eachShard(ctx, i, func(ctx context.Context, s shard) error {
		for {
			from, found, err := s.firstFrom(ctx, saved.Next[s.number])
			if !found {
				return err
			}
			to := from + m.Window
			last := from
			copied := 0
			err = s.scroll(ctx, fmt.Sprintf(`{"range":{"_seq_no":{"gte":%d,"lt":%d}}}`, from, to), func(documents []document) error {
				copied += len(documents)
				for _, d := range documents {
					last = max(last, d.SeqNo)
				}
				m.meter.Add(len(documents))
				// Refused documents are found later, by verify.
				_, err := m.store(ctx, i, documents)
				return err
			})
			if err == nil {
				// The next run starts after the last document, and not at the end of the window,
				// because a live source may still use the numbers in between.
				err = m.state.update(func() {
					saved.Next[s.number] = last + 1
					saved.Documents += int64(copied)
				})
			}
			if err != nil {
				return err
			}
		}
	})
}

// store writes documents with their original versions, which also makes writing one twice harmless.
// It returns an error or nil for each.
func (m *migration) store(ctx context.Context, i *index, documents []document) ([]*client.Error, error) {
	items := make([]client.Item, len(documents))
	for n, d := range documents {
		if d.Source == nil {
			return nil, problem("the source gives no _source for the document " + d.ID)
		}
		items[n].Document = oneLine(d.Source)
		items[n].Action = action("index", func(e *jx.Encoder) {
			d.encodeAddress(e)
			e.FieldStart("version")
			e.Int64(d.Version)
			e.FieldStart("version_type")
			e.Str("external_gte")
		})
	}
	return m.target.Bulk(ctx, i.name, "&verbatim", items)
}

// deleteDocuments deletes documents from the copy. It ignores failures of single documents, which
// the final count reveals.
func (m *migration) deleteDocuments(ctx context.Context, i *index, documents []document) error {
	items := make([]client.Item, len(documents))
	for n, d := range documents {
		items[n].Action = action("delete", d.encodeAddress)
	}
	_, err := m.target.Bulk(ctx, i.name, "&verbatim", items)
	return err
}

func action(name string, members func(*jx.Encoder)) []byte {
	var e jx.Encoder
	e.Obj(func(e *jx.Encoder) {
		e.FieldStart(name)
		e.Obj(members)
	})
	return e.Bytes()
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
