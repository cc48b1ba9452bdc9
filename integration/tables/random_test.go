package tables

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taut-search/taut/server/nodetest"
)

var (
	seed    = flag.Uint64("seed", 1, "of the data and the queries")
	queries = flag.Int("queries", 240, "how many queries run on the small data; the large gets a fortieth")
)

const firstMillis = 1_700_000_000_000

// fields are those of the documents, with the types that they are mapped as and read as.
var fields = []struct{ name, mapped, kind string }{
	{"n", "long", "long"}, {"small", "integer", "integer"}, {"big", "long", "long"}, {"sizes", "integer", "integer"},
	{"price", "double", "double"}, {"ratio", "float", "double"}, {"at", "date", "date"}, {"ok", "boolean", "boolean"},
	{"color", "keyword", "keyword"}, {"user", "keyword", "keyword"}, {"tags", "keyword", "keyword"}, {"note", "text", "keyword"},
}

// newRow returns a document's cells as a query should see them: sorted, and keywords without repeats.
func newRow(r *rand.Rand, n, count int) row {
	word := func(among int) any {
		return pick(r, "a", "b", "Ab", "z") + fmt.Sprintf("%x", int(math.Pow(float64(among), r.Float64())))
	}
	sparse := func(v any) cell { return pick(r, cell{v}, cell{v}, cell{v}, nil) }
	several := func(next func() any) (c cell) {
		for range pick(r, 0, 1, 1, 1, 2, 3) {
			c = append(c, next())
		}
		return slices.SortedFunc(slices.Values(c), order)
	}
	return row{
		"n": {int64(n)}, "small": sparse(pick[int64](r, int64(r.IntN(20)-5), int64(r.IntN(5000)), math.MaxInt32)),
		"big":   {pick(r, int64(r.IntN(100_000)), int64(r.IntN(100_000)), int64(r.IntN(100_000)), r.Int64N(1<<50)-1<<49)},
		"sizes": several(func() any { return int64(r.IntN(6)) }),
		"price": sparse(pick(r, float64(r.IntN(400)-100)/4, 0, math.Copysign(0, -1))), "ratio": {float64(r.IntN(64)) / 8},
		"at": {int64(firstMillis + n*(200_000_000/count) + r.IntN(5000))}, "ok": sparse(r.IntN(2) == 0),
		"color": sparse(word(4)), "user": {word(count * 20)}, "tags": distinct(several(func() any { return word(8) })),
		"note": pick(r, sparse(fmt.Sprint(word(500), " ", word(50), "-", word(9))), cell{word(30)}, several(func() any { return word(9) })),
	}
}

// load fills indices with the same documents, in several segments, and then replaces and deletes some.
func load(c nodetest.Client, r *rand.Rand, count int, indices ...string) (rows []row) {
	var bulk bytes.Buffer
	send := func() {
		for _, index := range indices {
			c.Do("POST", "/"+index+"/_bulk?refresh&filter_path=errors", bulk.String()).Expect(200, "errors", "false")
		}
		bulk.Reset()
	}
	write := func(n int) row {
		written := newRow(r, n, count)
		source, _ := json.Marshal(written)
		fmt.Fprintf(&bulk, "{\"index\":{\"_id\":\"%d\"}}\n%s\n", n, source)
		return written
	}
	for n := range count {
		rows = append(rows, write(n))
		if n == count/20 || n == count/2 {
			send()
		}
	}
	send()
	for range 60 {
		n := r.IntN(count)
		rows[n] = write(n)
		n = r.IntN(count)
		rows[n] = nil
		fmt.Fprintf(&bulk, "{\"delete\":{\"_id\":\"%d\"}}\n", n)
	}
	send()
	return slices.DeleteFunc(rows, func(r row) bool { return r == nil })
}

// create makes an index. If computed, most fields come from the source through runtime fields, which no index can help with.
func create(c nodetest.Client, index string, shards int, computed bool) {
	var properties, runtime []string
	for _, f := range fields {
		properties = append(properties, fmt.Sprintf(`%q:{"type":%q}`, f.name, f.mapped))
		if computed && f.mapped == f.kind && f.kind != "integer" {
			runtime = append(runtime, properties[len(properties)-1])
		}
	}
	c.Must("PUT", "/"+index, fmt.Sprintf(`{"settings":{"number_of_shards":%d,"number_of_replicas":0},
		"mappings":{"properties":{%s},"runtime":{%s}}}`, shards, strings.Join(properties, ","), strings.Join(runtime, ",")))
}

func loadSmall(c nodetest.Client, r *rand.Rand) []row {
	create(c, "one", 1, false)
	create(c, "five", 5, false)
	create(c, "computed", 2, true)
	return load(c, r, 1500, "one", "five", "computed")
}

// A limit that keeps every row stands between the index and the commands after it, so nothing is pushed down.
const everyRow = " | LIMIT 1000000"

func TestRandomQueries(t *testing.T) {
	t.Parallel()
	nodes := nodetest.StartCluster(t, 3)
	r := rand.New(rand.NewPCG(*seed, 0))
	rows := loadSmall(nodes[0].Client, r)
	for i := range *queries {
		compareWithNaive(t, nodes[i%3].Client, r, rows, "one", "five", "computed", "one"+everyRow, "five"+everyRow)
	}
}

// TestRandomQueriesOnManyRows has enough rows for several workers, and for groups to be merged in partitions.
func TestRandomQueriesOnManyRows(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	create(n.Client, "one", 1, false)
	create(n.Client, "five", 5, false)
	r := rand.New(rand.NewPCG(*seed, 1))
	rows := load(n.Client, r, 140_000, "one", "five")
	for range *queries / 40 {
		compareWithNaive(t, n.Client, r, rows, "one", "five", "one"+everyRow)
	}
	for _, keys := range [][]string{{"user"}, {"big"}, {"user", "small", "tags"}, {"small", "n"}} {
		g := newGenerator(r, rows)
		var expressions []expression
		for _, key := range keys {
			kind := g.columns[slices.IndexFunc(g.columns, func(c column) bool { return c.name == key })].kind
			expressions = append(expressions, expression{key, kind, func(r row) cell { return r[key] }})
		}
		g.statsBy(expressions)
		g.compare(t, n.Client, g.finish(), "one", "five")
	}
}

func newGenerator(r *rand.Rand, rows []row) *generator {
	g := &generator{Rand: r, rows: rows, unique: []string{"n"}}
	for _, f := range fields {
		g.columns = append(g.columns, column{f.name, f.kind})
	}
	return g
}

func compareWithNaive(t *testing.T, c nodetest.Client, r *rand.Rand, rows []row, sources ...string) {
	g := newGenerator(r, rows)
	g.compare(t, c, g.generate(), sources...)
}

func (g *generator) compare(t *testing.T, c nodetest.Client, commands string, sources ...string) {
	for _, source := range sources {
		query := "FROM " + source + "\n| " + commands
		body, _ := json.Marshal(map[string]string{"query": query})
		g.expect(t, query, readTable(t, query, c.Do("POST", "/_query", string(body))).Values)
	}
}

type response struct {
	Values, Rows [][]any
	Cursor       string
}

func readTable(t *testing.T, query string, reply nodetest.Reply) (table response) {
	decoder := json.NewDecoder(strings.NewReader(reply.Body))
	decoder.UseNumber()
	if err := decoder.Decode(&table); err != nil || reply.Status != 200 {
		t.Fatalf("%s\ngave %.600s", query, reply.Body)
	}
	return table
}

func (g *generator) expect(t *testing.T, query string, rows [][]any) {
	if len(rows) != len(g.rows) {
		t.Fatalf("%s\nshould give %d rows, and gave %d", query, len(g.rows), len(rows))
	}
	for i, want := range g.rows {
		for j, column := range g.columns {
			if got := cellOf(column.kind, rows[i][j]); !slices.Equal(got, want[column.name]) {
				t.Fatalf("%s\nrow %d should have %v in %s, and has %v\nwant %v\ngot  %v", query, i, want[column.name], column.name, got,
					want, rows[i])
			}
		}
	}
}

// cellOf reads a cell of a response.
func cellOf(kind string, value any) (c cell) {
	switch value := value.(type) {
	case nil:
		return nil
	case []any:
		for _, item := range value {
			c = append(c, cellOf(kind, item)...)
		}
		return c
	case json.Number:
		if n, err := value.Int64(); err == nil {
			return cell{n}
		}
		x, _ := value.Float64()
		return cell{x}
	case string:
		if at, err := time.Parse(time.RFC3339, value); err == nil && kind == "date" {
			return cell{at.UnixMilli()}
		}
	}
	return cell{value}
}
