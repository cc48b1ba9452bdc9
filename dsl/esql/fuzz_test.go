package esql

import (
	"testing"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/table"
)

// oneIndex is a catalog in which every name stands for one small index.
type oneIndex struct{}

func (c oneIndex) Lookup(name string) (*tabular.Schema, error) { return c.Indices(name, nil) }
func (c oneIndex) Policy(name string) (*tabular.Schema, error) { return c.Indices(name, nil) }

func (oneIndex) Indices(string, mapping.RuntimeMappings) (*tabular.Schema, error) {
	return &tabular.Schema{Indices: []string{"i"}, Fields: []*tabular.Field{
		{Name: "at", Type: tabular.Date}, {Name: "k", Type: table.Keyword}, {Name: "n", Type: table.Long}, {Name: "t", Type: tabular.Text},
	}}, nil
}

// FuzzQuery checks that any text is refused as the client's mistake, or compiles to a plan that runs, on no shards.
func FuzzQuery(f *testing.F) {
	for _, seed := range []string{
		`ROW a = [1, 2.5], b = "x\t", c = """y""""::text, d = -1e3 | EVAL e = a * -2 % 3, f = NOW() - 1 day | MV_EXPAND a | LIMIT 2`,
		"FROM a*, \"b\" METADATA _id, _score | WHERE t : \"w\" AND NOT k LIKE (\"a*\", \"b\") OR n IN (1, 2)",
		"FROM i | WHERE k == ?v | KEEP `k`*, n | SORT n DESC NULLS LAST",
		"FROM i | LOOKUP JOIN l ON k | ENRICH _any:p ON k WITH a = b, c",
		`from i | stats c = count(*) where n > 1, max(n) + 1 by b = bucket(at, 1 hour), k | rename c as d, e = k | drop b // end`,
		`ROW s = "a 1" /* /* */ */ | DISSECT s "%{x} %{y}" | GROK s "%{INT:z:int}" | WHERE ??v IS NOT NULL AND MATCH(s, "a", {"boost": 2})`,
		"SHOW INFO",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, query string) {
		body, _ := json.Marshal(map[string]any{"query": query, "params": []any{map[string]any{"v": "s"}}})
		program, err := Compile(&tabular.Statement{Body: body, Now: time.Unix(1e9, 0), DefaultRows: 10, MaxRows: 10}, oneIndex{})
		if err == nil {
			run := program.Plan.Start(t.Context(), table.Options{Memory: &memory.New(16 << 20).Requests})
			defer run.Close()
			_, err = run.Finish()
		}
		if err != nil && compat.AsError(err).Status >= 500 {
			t.Fatalf("%s: %v", query, err)
		}
	})
}
