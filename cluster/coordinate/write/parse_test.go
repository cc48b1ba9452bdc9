package write

import (
	"log/slog"
	"net/http"
	"testing"

	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/document"
)

func TestAPanicInOneItemFailsThatItemAlone(t *testing.T) {
	m, err := mapping.Parse([]byte(`{"properties":{"n":{"type":"long"},"query":{"type":"percolator"}}}`), mapping.SettingsFrom(nil))
	if err != nil {
		t.Fatal(err)
	}
	service := &Service{log: slog.New(slog.DiscardHandler), checkQuery: func(*mapping.Mapping, []byte) error { panic("boom") }}
	b := &primaryBatch{shardWrite: &shardWrite{service: service}}
	for i, source := range []string{`{"n":1}`, `{"query":{"match_all":{}}}`, `{"n":2}`} {
		s := preparedOp{op: &Op{Item: new(bulk.Item)}}
		s.write.ID, s.write.Source, s.write.Doc = []byte("1"), []byte(source), new(document.Doc)
		b.parseStep(&s, m, trying)
		if panics := i == 1; panics != (s.err != nil) || panics && s.err.Status != http.StatusInternalServerError {
			t.Errorf("%s gave %v", source, s.err)
		}
	}
}
