package migrate

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/go-faster/jx"

	"github.com/taut-search/taut/cmd/internal/client"
)

// maxNamed is how many differing documents of an index are listed.
const maxNamed = 10

// verify looks every document of the source up on the target, and compares the
// counts to find those that only the target has.
func (m *migration) verify(ctx context.Context, i *index) error {
	var read, differing atomic.Int64
	m.meter.Start("Verifying "+i.name, 0, i.documents)
	err := m.eachShard(ctx, i, func(ctx context.Context, s shard) error {
		return s.scroll(ctx, `{"match_all":{}}`, func(documents []document) error {
			ids, err := s.differing(ctx, documents)
			for _, id := range ids {
				if differing.Add(1) <= maxNamed {
					m.meter.Printf("%s: document %s is missing or differs", i.name, id)
				}
			}
			read.Add(int64(len(documents)))
			m.meter.Add(len(documents))
			return err
		})
	})
	if err != nil {
		return err
	}
	if err := m.target.Do(ctx, http.MethodPost, client.Path(i.name, "_refresh"), nil, nil); err != nil {
		return err
	}
	if i.documents, err = count(ctx, m.source, i.name); err != nil {
		return err
	}
	held, err := count(ctx, m.target, i.name)
	if err != nil {
		return err
	}
	saved := m.state.Indices[i.name]
	if differing.Load() == 0 && held == i.documents && held == read.Load() {
		m.meter.Printf("%s: %d documents copied and verified", i.name, held)
		return m.state.update(func() { saved.Verified, saved.Documents = true, held })
	}
	if err := m.state.update(func() { clear(saved.Next); saved.Documents = 0 }); err != nil {
		return err
	}
	return problem(fmt.Sprintf("the source has %d documents and taut %d, and %d are missing or differ. Stop writes to both, and run again. "+
		"If documents were deleted from the source meanwhile, delete the index from taut first", i.documents, held, differing.Load()))
}

func (s shard) differing(ctx context.Context, documents []document) (ids []string, err error) {
	var e jx.Encoder
	e.Obj(func(e *jx.Encoder) {
		e.FieldStart("docs")
		e.Arr(func(e *jx.Encoder) {
			for n := range documents {
				e.Obj(documents[n].encodeAddress)
			}
		})
	})
	var reply struct{ Docs []document }
	if err := s.target.Do(ctx, http.MethodPost, client.Path(s.index.name, "_mget"), e.Bytes(), &reply); err != nil {
		return nil, err
	} else if len(reply.Docs) != len(documents) {
		return nil, fmt.Errorf("%s answered for %d of %d documents", s.target.URL, len(reply.Docs), len(documents))
	}
	for n, want := range documents {
		if got := reply.Docs[n]; got.Routing != want.Routing || got.Version != want.Version || !bytes.Equal(got.Source, oneLine(want.Source)) {
			ids = append(ids, want.ID)
		}
	}
	return ids, nil
}
