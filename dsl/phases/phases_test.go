package phases

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/datadriven"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/vfs"
)

// TestFiles runs testdata on real engines.
//
// "index [shards=n]" takes a mapping on its first line, then documents, whose
// ids count from 1. "add" does the same for a further index. The other commands
// take a request on each line and URL parameters as arguments, and print the
// whole "response", its "hits" in short, its "aggs", or the pages of a "scroll".
// "each key=(a,b)" prints those members of each hit.
func TestFiles(t *testing.T) {
	datadriven.Walk(t, "testdata", func(file *testing.T, path string) {
		var shards []*reading.Shard
		datadriven.RunTest(file, path, func(t *testing.T, d *datadriven.TestData) (out string) {
			lines := strings.Split(d.Input, "\n")
			if d.Cmd == "index" || d.Cmd == "add" {
				count := 1
				d.MaybeScanArgs(t, "shards", &count)
				if d.Cmd == "index" {
					shards = nil
				}
				shards = append(shards, newIndex(file, "i"+strconv.Itoa(len(shards)), count, lines[0], lines[1:])...)
				return ""
			}
			params := map[string]string{}
			for _, arg := range d.CmdArgs {
				params[arg.Key] = strings.Join(arg.Vals, ",")
			}
			for _, body := range lines {
				out += show(t, d.Cmd, shards, searchrequest.Input{Body: []byte(body), Params: params}) + "\n"
			}
			return out
		})
	})
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func newIndex(tb testing.TB, name string, count int, definition string, sources []string) (shards []*reading.Shard) {
	m, err := mapping.Parse([]byte(definition), mapping.DefaultSettings())
	must(tb, err)
	for number := range count {
		e, err := engine.Create(engine.Config{
			FS: vfs.NewMem(), Dir: name, Settings: engine.DefaultSettings(),
		})
		must(tb, err)
		for i := number; i < len(sources); i += count {
			w := engine.Write{Op: engine.Op{ID: []byte(strconv.Itoa(i + 1)), Source: []byte(sources[i])}, Doc: new(document.Doc)}
			addition, err := m.ParseDocument(w.ID, nil, w.Source, w.Doc)
			must(tb, err)
			if addition != nil {
				tb.Fatalf("not in the mapping: %s", addition)
			}
			must(tb, e.Write(&engine.Batch{Term: 1, Writes: []engine.Write{w}}))
		}
		must(tb, e.Refresh())
		reader, err := e.Acquire()
		must(tb, err)
		must(tb, e.Close())
		tb.Cleanup(reader.Release)
		shards = append(shards, &reading.Shard{Index: name, Number: number, Reader: reader, Mapping: m})
	}
	return shards
}

// respond runs every phase, as a coordinator would with remote shards and
// dfs_query_then_fetch. It advances cursors.
func respond(shards []*reading.Shard, in searchrequest.Input, cursors []*search.Hit) ([]byte, error) {
	in.Now, in.MaxBuckets = time.Date(2024, 4, 1, 12, 0, 0, 0, time.UTC), 100
	q, err := searchrequest.Parse(in)
	if err != nil {
		return nil, err
	}
	shards = slices.Clone(shards)
	for i, s := range shards {
		shards[i] = new(*s) // as the phases leave the request's rankings in it
	}
	statistics, results := new(search.Statistics), make([]*ShardResult, len(shards))
	for _, s := range shards {
		own, err := Statistics(context.Background(), q, s)
		if err != nil {
			return nil, err
		}
		statistics.Add(own)
	}
	for _, s := range shards {
		s.Statistics = statistics
	}
	if len(shards) > 1 && q.Rankings != nil {
		if err := rankInRounds(q, shards); err != nil {
			return nil, err
		}
	}
	threshold := new(SharedThreshold)
	for i, s := range shards {
		if results[i], err = queryRemotely(q, s, QueryOptions{After: cursors[i], Threshold: threshold}); err != nil {
			return nil, err
		}
	}
	page, err := Merge(context.Background(), q, results, testMemory(), nil)
	if err != nil {
		return nil, err
	}
	envelope := Envelope{Start: time.Now(), Shards: []byte("{}")}
	for i, s := range shards {
		if hits := page.Hits(i); len(hits) > 0 {
			cursors[i] = &hits[len(hits)-1]
		}
		if len(shards) == 1 {
			envelope.Lone = s
		} else if docs, err := Fetch(context.Background(), q, s, page.Hits(i), hits.Batch{Account: testMemory()}); err == nil {
			page.SetFetched(i, docs)
		} else {
			return nil, err
		}
	}
	return page.AppendJSON(context.Background(), nil, envelope)
}

func rankInRounds(q *searchrequest.Request, shards []*reading.Shard) (err error) {
	ranker, results := NewRanker(q), make([]*ShardResult, len(shards))
	for round := range q.Rounds() {
		for i, s := range shards {
			s.Ranked = ranker.ListsOf(i)
			if results[i], err = Rank(context.Background(), q, s, round, testMemory()); err != nil {
				return err
			}
		}
		if err := ranker.Merge(round, results); err != nil {
			return err
		}
	}
	for i, s := range shards {
		s.Ranked = ranker.ListsOf(i)
	}
	return nil
}

func queryRemotely(q *searchrequest.Request, s *reading.Shard, options QueryOptions) (*ShardResult, error) {
	options.Memory = testMemory()
	result, err := Query(context.Background(), q, s, options)
	if err != nil {
		return nil, err
	}
	wire, err := result.MarshalBinary()
	if err != nil {
		return nil, err
	}
	return DecodeResult(wire, nil)
}

func show(t *testing.T, command string, shards []*reading.Shard, in searchrequest.Input) (out string) {
	for cursors := make([]*search.Hit, len(shards)); ; out += " |" {
		body, err := respond(shards, in, cursors)
		if err != nil {
			return compat.AsError(err).Type + ": " + compat.AsError(err).Reason
		}
		var response struct {
			Aggregations json.RawMessage
			Hits         struct {
				Hits []struct {
					ID      string          `json:"_id"`
					Score   json.Number     `json:"_score"`
					Sort    json.RawMessage `json:"sort"`
					Matched json.RawMessage `json:"matched_queries"`
				}
			}
		}
		must(t, json.Unmarshal(body, &response))
		switch command {
		case "response":
			_, afterHeader, _ := bytes.Cut(body, []byte(`"_shards":{},`))
			return string(afterHeader)
		case "each":
			return showMembers(t, body, compat.SplitList(in.Params["key"]))
		case "aggs":
			return string(response.Aggregations)
		}
		for _, hit := range response.Hits.Hits {
			out += fmt.Sprintf(" %s=%s%s%s", hit.ID, hit.Score, hit.Sort, hit.Matched)
		}
		if command != "scroll" || len(response.Hits.Hits) == 0 {
			return "hits" + out
		}
	}
}

func showMembers(t *testing.T, body []byte, keys []string) string {
	var response struct {
		Hits struct{ Hits []map[string]json.RawMessage }
	}
	must(t, json.Unmarshal(body, &response))
	out := "hits"
	for _, hit := range response.Hits.Hits {
		out += " " + strings.Trim(string(hit["_id"]), `"`) + "="
		for _, key := range keys {
			out += string(hit[key])
		}
	}
	return out
}

func sampleIndex(tb testing.TB, shards int) []*reading.Shard {
	return newIndex(tb, "i", shards, `{"properties":{"t":{"type":"text"},"k":{"type":"keyword"},"n":{"type":"long"},`+
		`"f":{"type":"float"},"d":{"type":"date"},"b":{"type":"boolean"},"ip":{"type":"ip"}}}`, []string{
		`{"t":"quick fox","k":["a","b"],"n":[1,2],"f":1.5,"d":"2024-03-31","b":true,"ip":"10.0.0.1"}`,
		`{"t":"lazy fox","k":"a","n":-9223372036854775808,"d":0}`, `{}`,
	})
}

// FuzzRequest checks that any body gets valid JSON, or an error that blames the request.
func FuzzRequest(f *testing.F) {
	f.Add(`{"query":{"bool":{"should":[{"match":{"t":"fox"}},{"range":{"d":{"gte":"now-1y/d"}}}],"minimum_should_match":"1<50%"}}}`)
	f.Add(`{"sort":[{"n":{"order":"desc","mode":"avg"}},"k"],"search_after":[1,"a"],"_source":["t*"]}`)
	f.Add(`{"query":{"query_string":{"query":"t:(+qu* -\"a b\")^2 AND n:[1 TO *} OR ip:10.0.0.0\\/8"}}}`)
	f.Add(`{"aggs":{"a":{"terms":{"field":"k","min_doc_count":0,"include":"a.*","order":{"m.max":"asc"}},` +
		`"aggs":{"m":{"stats":{"field":"f"}}}}}}`)
	f.Add(`{"aggs":{"a":{"date_histogram":{"field":"n","calendar_interval":"1y","min_doc_count":1,"time_zone":"CET","offset":"1h"}}}}`)
	f.Add(`{"query":{"match":{"t":"fox"}},"highlight":{"fragment_size":3,"no_match_size":2,"fields":{"t":{"type":"plain"},"k":{}}},` +
		`"fields":["*"],"docvalue_fields":[{"field":"n","format":"#.0"}]}`)
	f.Add(`{"collapse":{"field":"k"},"rescore":{"window_size":1,"query":{"rescore_query":{"term":{"b":true}}}},"explain":true,` +
		`"profile":true,"min_score":0.1,"terminate_after":2}`)
	f.Add(`{"retriever":{"rrf":{"retrievers":[{"standard":{"sort":"k","collapse":{"field":"k"}}},{"linear":{"retrievers":[{"weight":2,` +
		`"normalizer":"minmax","retriever":{"pinned":{"ids":["2"],"retriever":{"rescorer":{"retriever":{"standard":{"_name":"a"}},` +
		`"rescore":{"query":{"rescore_query":{"match":{"t":"fox"}}}}}}}}}],"min_score":0.1}}],"filter":{"exists":{"field":"t"}}}},` +
		`"explain":true}`)
	shards := sampleIndex(f, 2)
	f.Fuzz(func(t *testing.T, body string) {
		response, err := respond(shards, searchrequest.Input{Body: []byte(body)}, make([]*search.Hit, len(shards)))
		if err == nil && !json.Valid(response) || err != nil && compat.AsError(err).Status >= 500 {
			t.Fatalf("%s, %v", response, err)
		}
	})
}

func FuzzQueryString(f *testing.F) {
	f.Add(`t:(+qu* -"a b")^2 AND n:[1 TO *} OR k:>=a \u0041 _exists_:d`)
	shards := sampleIndex(f, 1)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := respond(shards, searchrequest.Input{Params: map[string]string{"q": text}}, []*search.Hit{nil}); err != nil &&
			compat.AsError(err).Status >= 500 {
			t.Fatal(err)
		}
	})
}

func TestLimits(t *testing.T) {
	shards := sampleIndex(t, 1)
	nested := func(open, inner, closing string, n int) string {
		return strings.Repeat(open, n) + inner + strings.Repeat(closing, n)
	}
	for body, want := range map[string]string{
		`{"query":` + nested(`{"bool":{"must":`, `{"match_all":{}}`, `}}`, 30) + `}`:      "nested depth of the query",
		`{"query":{"query_string":{"query":"` + nested("(", "a", ")", 31) + `"}}}`:        "groups nest",
		`{"query":{"match":{"t":"` + strings.Repeat("a ", 9000) + `"}}}`:                  "maxClauseCount",
		`{"query":{"terms":{"n":[` + strings.Repeat("1,", 65536) + `1]}}}`:                "index.max_terms_count",
		`{` + nested(`"aggs":{"a":{"terms":{"field":"k"},`, `"meta":{}`, `}}`, 101) + `}`: "nested depth of the aggregations",
		`{"from":9999,"size":2}`: "Result window is too large",
	} {
		_, err := respond(shards, searchrequest.Input{Body: []byte(body)}, []*search.Hit{nil})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %.200v, want %q", body, err, want)
		}
	}
}

func BenchmarkCheapSearch(b *testing.B) {
	shard, in := sampleIndex(b, 1)[0], searchrequest.Input{Body: []byte(`{"query":{"term":{"k":"a"}},"size":10}`)}
	var buffer []byte
	b.ReportAllocs()
	for b.Loop() {
		q, _ := searchrequest.Parse(in)
		result, _ := Query(context.Background(), q, shard, QueryOptions{})
		page, _ := Merge(context.Background(), q, []*ShardResult{result}, nil, nil)
		buffer, _ = page.AppendJSON(context.Background(), buffer[:0], Envelope{Lone: shard})
	}
}

func testMemory() *memory.Account { return memory.New(64 << 20).Requests.Open("test") }

// FuzzHighlight checks that whatever is cut from a text is a part of it.
func FuzzHighlight(f *testing.F) {
	f.Add("The fox. 😀 é fox!  (Fox", "a fox", 5, uint8(0))
	f.Fuzz(func(t *testing.T, first, second string, size int, style uint8) {
		if !utf8.ValidString(first + " " + second) {
			return
		}
		source, _ := json.Marshal(map[string][]string{"t": {first, second}})
		shards := newIndex(t, "i", 1, `{"properties":{"t":{"type":"text","term_vector":"with_positions_offsets"}}}`,
			[]string{string(source)})
		body, err := respond(shards,
			searchrequest.Input{Body: fmt.Appendf(nil,
				`{"highlight":{"highlight_query":{"query_string":{"query":"f* \"a fox\""}},"pre_tags":[""],"post_tags":[""],`+
					`"type":%q,"boundary_scanner":%q,"fragment_size":%d,"no_match_size":%[3]d,"fields":{"t":{}}}}`,
				[]string{"unified", "plain", "fvh"}[style%3], []string{"sentence", "word"}[style/3%2], size%200)}, []*search.Hit{nil})
		must(t, err)
		var response struct {
			Hits struct {
				Hits []struct{ Highlight struct{ T []string } }
			}
		}
		must(t, json.Unmarshal(body, &response))
		for _, fragment := range response.Hits.Hits[0].Highlight.T {
			if !strings.Contains(first, fragment) && !strings.Contains(second, fragment) {
				t.Fatalf("%q is in neither value", fragment)
			}
		}
	})
}
