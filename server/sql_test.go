package server_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/goccy/go-json"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/server/nodetest"
)

// TestSQL runs the files in testdata/sql, each on a node of its own. Their commands are:
//
//	do METHOD PATH     sends the input as a body, and must succeed
//	index NAME         indexes each line of the input, and refreshes
//	query              runs each line of the input, and prints its columns and rows, or its error
//	post PATH          posts the input, and prints the response
func TestSQL(t *testing.T) {
	t.Parallel()
	datadriven.Walk(t, "testdata/sql", func(t *testing.T, path string) {
		n := nodetest.Start(t)
		datadriven.RunTest(t, path, func(_ *testing.T, d *datadriven.TestData) (printed string) {
			switch d.Cmd {
			case "do":
				n.Must(d.CmdArgs[0].String(), d.CmdArgs[1].String(), d.Input)
			case "index":
				indexLines(n.Client, d.CmdArgs[0].Key, d.Input)
			case "query":
				for line := range strings.Lines(d.Input) {
					printed += printSQL(n.Do("POST", "/_sql", sqlBody(strings.TrimSpace(line)))) + "\n"
				}
			default:
				reply := n.Do("POST", d.CmdArgs[0].String(), d.Input)
				printed = strings.NewReplacer("\r", `\r`, " \n", " $\n").Replace(reply.Body)
				if reply.Status != 200 {
					printed = printSQL(reply)
				}
			}
			return printed
		})
	})
}

func sqlBody(statement string, members ...string) string {
	return "{" + strings.Join(append(members, `"query":`+string(compat.AppendString(nil, statement))), ",") + "}"
}

func cursorBody(cursor string) string { return `{"cursor":"` + cursor + `"}` }

func rowsOf(reply nodetest.Reply) (rows []string) {
	var page struct{ Rows []json.RawMessage }
	_ = json.Unmarshal([]byte(reply.Body), &page) // Then there are none.
	for _, row := range page.Rows {
		rows = append(rows, string(row))
	}
	return rows
}

func printSQL(reply nodetest.Reply) string {
	if reply.Status != 200 {
		reason := strings.TrimPrefix(reply.Get("error.reason"), "Found 1 problem\n")
		return fmt.Sprintf("%d %s: %s", reply.Status, reply.Get("error.type"), reason)
	}
	return reply.Get("columns.*.type") + ": " + strings.Join(rowsOf(reply), " ")
}

// sqlRows returns the rows of all pages.
func sqlRows(c nodetest.Client, statement string, members ...string) []string {
	page := c.Must("POST", "/_sql", sqlBody(statement, members...))
	rows := rowsOf(page)
	for page.Get("cursor") != "" {
		page = c.Must("POST", "/_sql", cursorBody(page.Get("cursor")))
		rows = append(rows, rowsOf(page)...)
	}
	return rows
}

// indexRandomRows makes the index r, in several segments, with many ties and nulls.
func indexRandomRows(c nodetest.Client, shards int) {
	c.Must("PUT", "/r", fmt.Sprintf(`{"settings":{"number_of_shards":%d,"number_of_replicas":0},"mappings":{"properties":{
		"id":{"type":"integer"},"n":{"type":"long"},"f":{"type":"float"},"k":{"type":"keyword"},"d":{"type":"date"},"t":{"type":"text"},
		"ip":{"type":"ip"},"many":{"type":"integer"},"o":{"type":"nested","properties":{"v":{"type":"integer"}}}}}}`, shards))
	rng := rand.New(rand.NewPCG(1, 9))
	for segment := range 3 {
		var bulk strings.Builder
		for id := segment * 100; id < (segment+1)*100; id++ {
			members := slices.DeleteFunc([]string{
				fmt.Sprintf(`"n":%d`, rng.IntN(9)-4), fmt.Sprintf(`"f":%d.1`, rng.IntN(9)), fmt.Sprintf(`"k":"k%d"`, rng.IntN(12)),
				fmt.Sprintf(`"d":"2024-0%d-1%dT23:30:00Z"`, 1+rng.IntN(4), rng.IntN(3)), fmt.Sprintf(`"ip":"10.0.0.%d"`, 250-rng.IntN(9)),
				`"t":"` + strings.Repeat("a ", rng.IntN(4)) + `b"`, fmt.Sprintf(`"many":[%d,%d]`, rng.IntN(9), rng.IntN(9)),
				fmt.Sprintf(`"o":[{"v":%d},{"v":%d},{}]`, rng.IntN(3), rng.IntN(3)),
			}, func(string) bool { return rng.IntN(6) == 0 })
			fmt.Fprintf(&bulk, "{\"index\":{\"_id\":\"%d\"}}\n{%s}\n", id, strings.Join(append(members, fmt.Sprint(`"id":`, id)), ","))
		}
		c.Do("POST", "/r/_bulk?refresh", bulk.String()).Expect(200, "errors", "false")
	}
}

func expectNoContexts(t *testing.T, c nodetest.Client, nodes int) {
	if stats := c.Must("GET", "/_nodes/stats/indices/search", "").Body; strings.Count(stats, `"open_contexts":0`) != nodes {
		t.Error(stats)
	}
}

// The pages of a cursor, from any node, are the one large page that the data gave before it changed.
func TestSQLPagesAreOneView(t *testing.T) {
	t.Parallel()
	for _, size := range []struct{ nodes, shards int }{{1, 1}, {3, 5}} {
		nodes := nodetest.StartCluster(t, size.nodes)
		n := nodes[0]
		indexRandomRows(n.Client, size.shards)
		statements := []string{
			"SELECT k, n, COUNT(*) FROM r GROUP BY 1, 2", "SELECT id, o.v FROM r", "SELECT id, o.v FROM r WHERE o.v > 0 ORDER BY o.v DESC",
			"SELECT id FROM r LIMIT 51", "SELECT id FROM (SELECT * FROM r ORDER BY k LIMIT 90) WHERE n > 0",
			"SELECT id, SCORE() FROM r WHERE MATCH(t, 'a') ORDER BY SCORE() DESC",
		}
		const orders = "1=1;n;n DESC;f;f DESC NULLS LAST;k NULLS FIRST;k DESC, d;ip;many;many DESC;n % 3, LCASE(k)"
		for order := range strings.SplitSeq(orders, ";") {
			statements = append(statements, "SELECT id FROM r ORDER BY "+order,
				"SELECT id FROM r WHERE id % 3 > 0 AND n < 3 ORDER BY "+order)
		}
		want, pages := make([][]string, len(statements)), make([]nodetest.Reply, len(statements))
		for i, statement := range statements {
			want[i] = sqlRows(n.Client, statement)
			pages[i] = n.Must("POST", "/_sql", sqlBody(statement, `"fetch_size":17`, `"page_timeout":"1h"`))
		}
		n.Must("POST", "/r/_delete_by_query?refresh&q=n:>0", "")
		n.Must("PUT", "/r/_doc/new?refresh", `{"id":-1,"n":0,"k":"k0"}`)
		n.Must("POST", "/r/_forcemerge?max_num_segments=1", "")
		for i, page := range pages {
			got := rowsOf(page)
			for turn := 0; page.Get("cursor") != ""; turn++ {
				page = nodes[turn%len(nodes)].Must("POST", "/_sql", cursorBody(page.Get("cursor")))
				got = append(got, rowsOf(page)...)
			}
			if len(got) <= 17 || !slices.Equal(got, want[i]) {
				t.Errorf("%s on %d shards:\n got %s\nwant %s", statements[i], size.shards, got, want[i])
			}
		}
		expectNoContexts(t, n.Client, size.nodes)

		cursor := cursorBody(n.Must("POST", "/_sql", sqlBody("SELECT id FROM r", `"fetch_size":1`)).Get("cursor"))
		nodes[len(nodes)-1].Do("POST", "/_sql/close", cursor).Expect(200, "succeeded", "true")
		expectNoContexts(t, n.Client, size.nodes)
	}
}

func TestSQLCursorsEnd(t *testing.T) {
	t.Parallel()
	n := secured(t)
	indexLines(n.Client, "a", `{"n":1}`+"\n"+`{"n":2}`+"\n"+`{"n":3}`+"\n"+`{"n":4}`)
	other := addUser(n, "other", onIndices(`"a"`, `"read"`))
	for _, statement := range []string{"SELECT n FROM a", "SELECT n FROM a GROUP BY n"} {
		u := addUser(n, "u", onIndices(`"a"`, `"read"`))
		open := func(members ...string) string {
			return cursorBody(u.Must("POST", "/_sql", sqlBody(statement, append(members, `"fetch_size":1`)...)).Get("cursor"))
		}
		cursor := open()
		other.Do("POST", "/_sql", cursor).ExpectError(404, "search_context_missing_exception", "")
		other.Do("POST", "/_sql/close", cursor).Expect(200, "succeeded", "false")
		u.Do("POST", "/_sql", cursor).Expect(200, "rows.0.0", "2", "columns", "")
		u.Do("POST", "/_sql", cursor).Expect(200, "rows.0.0", "2")
		u.Do("POST", "/_sql/close", cursor).Expect(200, "succeeded", "true")
		u.Do("POST", "/_sql", cursor).Expect(404)

		brief := open(`"page_timeout":"1ms"`)
		for u.Do("POST", "/_sql", strings.Replace(brief, "{", `{"page_timeout":"1nanos",`, 1)).Status != 404 {
			continue
		}

		cursor = open()
		n.Must("PUT", "/_security/role/u", onIndices(`"b"`, `"read"`))
		u.Do("POST", "/_sql", cursor).Expect(403)
		u.Do("POST", "/_sql", sqlBody(statement)).Expect(403)
		u.Do("POST", "/_sql", sqlBody("SHOW TABLES")).Expect(200, "rows.0", "")
	}
	other.Do("POST", "/_sql", sqlBody("SELECT USER()")).Expect(200, "rows.0.0", "other")
	other.Do("POST", "/_sql", cursorBody("abc")).ExpectError(400, "illegal_argument_exception", "cursor")
}

func TestSQLTextKeepsItsWidths(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	indexLines(n.Client, "a", `{"k":"a long name of a thing","n":1}`+"\n"+`{"k":"b","n":2}`)
	first := n.Must("POST", "/_sql?format=txt", sqlBody("SELECT k, n FROM a LIMIT 2", `"fetch_size":1`))
	last := n.Must("POST", "/_sql?format=txt", cursorBody(first.Header.Get("Cursor")))
	if last.Body != "b                     |2              \n" || last.Header.Get("Cursor") != "" {
		t.Errorf("after %q: %q", first.Body, last.Body)
	}
}

func TestSQLNeedsAllShards(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	indexLines(n.Client, "a1", `{"n":1}`+"\n"+`{"n":2}`)
	n.Must("PUT", "/a2?wait_for_active_shards=0", `{"settings":{"index.routing.allocation.include._name":"nowhere"}}`)
	n.Do("POST", "/_sql", sqlBody(`SELECT n FROM "a*"`)).Expect(503)
	partial := []string{`"allow_partial_search_results":true`, `"fetch_size":1`}
	n.Do("POST", "/_sql", sqlBody(`SELECT n FROM "a*"`, partial...)).Expect(200, "is_partial", "true")
	if rows := sqlRows(n.Client, `SELECT n FROM "a*"`, partial...); fmt.Sprint(rows) != "[[1] [2]]" {
		t.Error(rows)
	}
}

// The search that a statement is translated to finds the same.
func TestSQLTranslationsRun(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	indexRandomRows(n.Client, 3)
	const options = `"time_zone":"Europe/Paris","filter":{"range":{"id":{"gt":9}}},` +
		`"runtime_mappings":{"half":{"type":"long","script":"emit(doc['id'].value / 2)"}}`
	const hits, buckets = "hits.hits.*.fields.", "aggregations.groupby.buckets.*."
	for _, trial := range [][2]string{ // a statement, and where the search has its columns
		{"SELECT id FROM r WHERE n != 1 AND NOT (k LIKE 'k1%' OR f >= 3.1) ORDER BY k DESC, id", hits + "id.0"},
		{"SELECT id FROM r WHERE d < '2024-02-12' AND o.v IN (1, 2) AND ip IS NOT NULL ORDER BY id LIMIT 9", hits + "id.0"},
		{"SELECT half FROM (SELECT * FROM r WHERE many = 3) WHERE MATCH(t, 'a') ORDER BY SCORE() DESC, half", hits + "half.0"},
		{"SELECT COUNT(*), COUNT(many) FROM r GROUP BY k, n ORDER BY n DESC", buckets + "doc_count " + buckets + "aggregate1.doc_count"},
		{"SELECT COUNT(DISTINCT k) FROM r GROUP BY HISTOGRAM(d, INTERVAL 1 DAY), HISTOGRAM(n, 3)", buckets + "aggregate1.value"},
		{"SELECT COUNT(*), SUM(n)::double FROM r WHERE k > 'k3'", "hits.total.value aggregations.aggregate1.value"},
	} {
		statement, paths := trial[0], trial[1]
		body := sqlBody(statement, options)
		rows, found := n.Must("POST", "/_sql", body), n.Must("POST", "/r/_search", n.Must("POST", "/_sql/translate", body).Body)
		for i, path := range strings.Fields(paths) {
			if want := rows.Get(fmt.Sprint("rows.*.", i)); want == "" || found.Get(path) != want {
				t.Errorf("%s:\n got %s\nwant %s", statement, found.Get(path), want)
			}
		}
	}
}

func sqlTrials() map[string]func(trial) {
	return map[string]func(trial){
		"Length of a [SQL](sql.md) statement; its nesting": func(c trial) {
			c.refuses("1000000", "POST", "/_sql", sqlBody("SELECT 1"+strings.Repeat(" ", 1e6)))
			c.refuses("[200]", "POST", "/_sql", sqlBody("SELECT "+nested(201, "(", "1", ")")))
			c.refuses("[200]", "POST", "/_sql", sqlBody("SELECT 1"+strings.Repeat("+1", 201)))
		},
		"Parts of a SQL statement, once its aliases and subqueries are written out": func(c trial) {
			c.refuses("too complex", "POST", "/_sql", sqlBody(nested(40, "SELECT n + n AS n FROM (", "SELECT n FROM a", ")")))
		},
		"Rows in a page of SQL; a string that one of its functions makes": func(c trial) {
			c.refuses("65536", "POST", "/_sql", sqlBody("SELECT 1", `"fetch_size":65537`))
			c.refuses("1048576", "POST", "/_sql", sqlBody("SELECT SPACE(1048577)"))
		},
	}
}
