package hits

import (
	"context"
	"time"

	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/script/perdoc"
)

// ExecuteScript serves _scripts/painless/_execute. It indexes the request's document in memory, and runs the script on it.
func ExecuteScript(ctx context.Context, e *perdoc.ExecuteRequest, m *mapping.Mapping, index settings.Values) ([]byte, error) {
	reader, err := query.InMemory(m, [][]byte{e.Document})
	if err != nil {
		return nil, err
	}
	shard := &reading.Shard{Index: e.Index, Reader: reader, Mapping: m, Settings: index}
	s := shard.BeginAt(ctx, time.Now())
	var score float32
	if e.Query != nil {
		q, err := query.ParseSelfContained("A [query] in [context_setup]", e.Query)
		if err != nil {
			return nil, err
		}
		compiled, err := s.Compile(q, nil)
		if err != nil {
			return nil, err
		}
		score = max(s.Prepare(compiled.Query, true).ScoreOf(uint32(reader.DocCount()-1)), 0)
	}
	return e.RunOn(s.Scripts(), score)
}
