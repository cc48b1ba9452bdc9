package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taut-search/taut/server/nodetest"
)

type tableReply struct {
	Values, Rows [][]any
	Cursor       string
	Partial      bool `json:"is_partial"`
}

// expectRows compares the rows of a table, as they print.
func (h *history) expectRows(reply nodetest.Reply, request object, want [][]any) {
	h.Helper()
	got := decode[tableReply](h, reply)
	if rows := slices.Concat(got.Values, got.Rows); reply.Status != 200 || got.Partial || fmt.Sprint(rows) != fmt.Sprint(want) {
		h.Fatalf("%s must give %v: %v", encode(request), want, reply)
	}
}

func (h *history) expectESQL(m *machine, request object, want [][]any) {
	h.Helper()
	h.expectRows(h.doOn(m, "POST", "/_query", request), request, want)
}

// counters returns a row for each document that passes a test of its counter's values, by id. The test gives the rest of the row.
func (ix *index) counters(rest func(values []int) []any) (rows [][]any) {
	for _, id := range sortedKeys(ix.docs) {
		if cells := rest(ix.docs[id].values[counter]); cells != nil {
			rows = append(rows, append([]any{id}, cells...))
		}
	}
	return rows
}

// onlyIf returns cells if a counter has exactly one value, and that is at least low.
func onlyIf(values []int, low int, cells func(n int) []any) []any {
	if len(values) != 1 || values[0] < low {
		return nil
	}
	return cells(values[0])
}

// checkTables compares ES|QL with the model: groups of any field under any filter, conditions, searches and patterns.
func (h *history) checkTables(ix *index) {
	h.refresh(ix)
	from := fmt.Sprintf("FROM %q METADATA _id | ", ix.name)
	for _, m := range h.machines {
		q, name := h.randomQuery(ix, 1), pick(h, ix.schema.searchable())
		if t := ix.schema.types[name]; !t.ordered || !ix.schema.mapped[name] || t.mapping["type"] == "icu_collation_keyword" {
			name = counter
		}
		var counts [][]any
		for _, count := range ix.buckets(ix.matching(q), name) {
			counts = append(counts, []any{count})
		}
		h.expectESQL(m, object{
			"query":  from + "STATS c = COUNT(*) BY v = ??field | WHERE v IS NOT NULL | SORT v | KEEP c",
			"params": []object{{"field": ix.schema.types[name].leaf(name)}}, "filter": q.json,
		}, counts)

		low := h.random.IntN(valueCount)
		h.expectESQL(m, object{"query": from + fmt.Sprintf(`WHERE n * 3 >= %d | EVAL s = CONCAT("n=", TO_STRING(doubled))
			| DISSECT s "n=%%{d}" | GROK s "=%%{INT:g:int}" | SORT _id | KEEP _id, d, g`, 3*low)},
			ix.counters(func(values []int) []any { return onlyIf(values, low, func(n int) []any { return []any{2 * n, 2 * n} }) }))

		search := pick(h, []string{`KQL("n: %d")`, `QSTR("n:%d")`, `n : %d`})
		h.expectESQL(m,
			object{"query": from + "WHERE " + fmt.Sprintf(search, low) + " | MV_EXPAND n | STATS MAX(n) BY _id | SORT _id | KEEP _id, *"},
			ix.counters(func(values []int) []any {
				if !slices.Contains(values, low) {
					return nil
				}
				return []any{slices.Max(values)}
			}))
	}
}

// checkJoin joins the counter with a lookup index in the background, and asks any node for the result.
func (h *history) checkJoin(ix *index) {
	h.refresh(ix)
	lookup, low := h.newName("lookup"), h.random.IntN(valueCount)
	h.must("PUT", "/"+lookup, object{
		"settings": object{"index.mode": "lookup", "number_of_replicas": 0},
		"mappings": object{"properties": object{counter: object{"type": "long"}, "square": object{"type": "long"}}},
	})
	var lines strings.Builder
	highest := 500
	for _, doc := range ix.docs {
		highest = slices.Max(append([]int{highest}, doc.values[counter]...))
	}
	for n := low; n <= highest; n++ {
		fmt.Fprintf(&lines, "{\"index\":{}}\n{\"n\":%d,\"square\":%d}\n", n, n*n)
	}
	pick(h, h.machines).node.Must("POST", "/"+lookup+"/_bulk?refresh", lines.String())
	request := object{"keep_on_completion": true, "wait_for_completion_timeout": "0s", "query": fmt.Sprintf(
		"FROM %q METADATA _id | LOOKUP JOIN %s ON n | WHERE square IS NOT NULL | SORT _id | KEEP _id, square", ix.name, lookup)}
	result := "/_query/async/" + h.must("POST", "/_query/async", request).Get("id")
	h.expectRows(h.must("GET", result+"?wait_for_completion_timeout=1m", nil), request,
		ix.counters(func(values []int) []any { return onlyIf(values, low, func(n int) []any { return []any{n * n} }) }))
	h.must("DELETE", result, nil)
	h.must("DELETE", "/"+lookup, nil)
}

// checkCursor pages through SQL's rows and groups on any node, while the documents are rewritten and merged.
func (h *history) checkCursor(ix *index) {
	h.awaitGreen()
	h.refresh(ix)
	counts := map[int]int{} // of the documents, by their least counter, which is the one that SQL takes
	for _, doc := range ix.docs {
		if values := doc.values[counter]; len(values) > 0 {
			counts[slices.Min(values)]++
		}
	}
	var want [][]any
	statement, grouped := "SELECT n, 1 FROM %q WHERE n IS NOT NULL ORDER BY n", h.oneIn(2)
	for _, n := range slices.Sorted(maps.Keys(counts)) {
		if !grouped {
			want = append(want, slices.Repeat([][]any{{n, 1}}, counts[n])...)
		} else {
			want = append(want, []any{n, counts[n]})
		}
	}
	if grouped {
		statement = "SELECT n + 0 AS least, COUNT(*) FROM %q WHERE n IS NOT NULL GROUP BY least"
	}
	request := object{"query": fmt.Sprintf(statement, ix.name), "fetch_size": 2, "field_multi_value_leniency": true}
	page := decode[tableReply](h, h.must("POST", "/_sql", request))
	h.writeBulk(ix)
	h.refresh(ix)
	h.merge(ix)
	got := page.Rows
	for page.Cursor != "" {
		page = decode[tableReply](h, h.must("POST", "/_sql", object{"cursor": page.Cursor}))
		got = append(got, page.Rows...)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		h.Fatalf("%s must give %v, and gave %v", encode(request), want, got)
	}
}
