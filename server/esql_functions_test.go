package server_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/taut-search/taut/dsl/functions"
	"github.com/taut-search/taut/server/nodetest"
)

func TestESQLFunctionExamples(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	indexLines(n.Client, "books", `{"title":"The quick fox"}`)
	queries := map[functions.Role]string{
		functions.Scalar:    "ROW r = %s",
		functions.Aggregate: "ROW x = [1, 2, 2, 7] | STATS r = %s",
		functions.GroupKey:  "ROW x = 1 | STATS BY r = %s",
		functions.Search:    "FROM books | WHERE %s | STATS r = COUNT(*) > 0",
	}
	for _, section := range functions.Sections {
		for _, d := range section.Definitions {
			answer := printAnswer(t, n.Do("POST", "/_query", esqlBody(fmt.Sprintf(queries[d.Role], d.Example))))
			if _, rows, _ := strings.Cut(answer, "\n"); rows != "["+d.Result+"]" {
				t.Errorf("%s: want %s, got %s", d.Example, d.Result, answer)
			}
		}
	}
}

// Whatever the types of its arguments, a function gives an answer or says what is wrong with the query.
func TestESQLFunctionsTakeOrRefuseAnyTypes(t *testing.T) {
	t.Parallel()
	n, random := nodetest.Start(t), rand.New(rand.NewPCG(1, 2))
	n.Must("PUT", "/any", randomMapping)
	indexLines(n.Client, "any", randomDocuments(random, 20)+severalOfEach+"\n{}")
	arguments := strings.Fields(`i l u d at nanos k t ip p null null::int null::date 0 -1 2147483647 -9223372036854775807 1e308 2.5 "" "a" "day"
		"asc" true [1,2] ["a","b"] 1d 3mo -2h "1.2"::version TO_GEOSHAPE("BBOX(9,1,2,0)") TO_CARTESIANSHAPE("BBOX(0,1,1,0)") nothing`)
	pick := func() string { return arguments[random.IntN(len(arguments))] }
	try := func(command, expression string) {
		query := "FROM any | EVAL nothing = null | " + command + expression + " | LIMIT 30"
		if reply := n.Do("POST", "/_query", esqlBody(query)); reply.Status != 200 && reply.Status != 400 {
			t.Errorf("%s: %s", query, reply.Body)
		}
	}
	for _, name := range functions.Names() {
		d := functions.Lookup(name)
		command := [...]string{"EVAL r = ", "STATS r = ", "STATS BY r = ", "WHERE "}[d.Role]
		for range 30 * len(d.Parameters) * len(d.Parameters) {
			chosen := make([]string, len(d.Parameters)-random.IntN(4)/3)
			for i := range chosen {
				chosen[i] = pick()
			}
			try(command, name+"("+strings.Join(chosen, ", ")+")")
		}
	}
	for _, operator := range strings.Fields("+ - * / % == < =~ AND") {
		for range 300 {
			try("EVAL r = ", pick()+" "+operator+" "+pick())
		}
	}
}

const (
	randomMapping = `{"mappings":{"properties":{"id":{"type":"integer"},"i":{"type":"integer"},"l":{"type":"long"},"u":{"type":"unsigned_long"},
		"d":{"type":"double"},"at":{"type":"date"},"nanos":{"type":"date_nanos"},"k":{"type":"keyword"},"t":{"type":"text"},"ip":{"type":"ip"},
		"p":{"type":"geo_point"}}}}`
	severalOfEach = `{"id":-1,"i":[1,2],"l":[1,2],"u":[1,2],"d":[1,2],"at":[1,2],"nanos":[1,2],"k":["a","b"],"t":["a","b"],"p":[[0,0],[1,1]]}`
)

func randomDocuments(random *rand.Rand, count int) string {
	var lines strings.Builder
	at := int64(1_700_000_000_000)
	for id := range count {
		at += random.Int64N(1<<random.IntN(33)) - 1000
		word := fmt.Sprintf("%c%c %c", 'a'+random.IntN(3), 'a'+random.IntN(3), 'a'+random.IntN(3))
		fmt.Fprintf(&lines, `{"id":%d,"i":%d,"l":%d,"u":%d,"d":%v,"at":%d,"nanos":"%d.%06d","k":%q,"t":%q,"ip":"10.%d.0.1","p":[%v,%v]}`+"\n",
			id, random.IntN(2000)-1000, random.Int64()>>(2+random.IntN(60))-500, random.Uint64()>>random.IntN(64), random.NormFloat64()*100,
			at, at, random.IntN(1e6), word, word, random.IntN(4), random.Float64()*360-180, random.Float64()*180-90)
	}
	return lines.String()
}

// A block that has a row with several values is computed row by row, and a condition of an aggregate is not given to the index.
func TestESQLFunctionsAgreeWithTheirSlowPaths(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	documents := randomDocuments(rand.New(rand.NewPCG(3, 4)), 400)
	for index, lines := range map[string]string{"blocks": documents, "rows": documents + severalOfEach} {
		n.Must("PUT", "/"+index, randomMapping)
		indexLines(n.Client, index, lines)
		n.Must("POST", "/"+index+"/_forcemerge?max_num_segments=1", "")
	}
	rows := func(query string) string {
		reply := n.Do("POST", "/_query", esqlBody(query+" | LIMIT 1000"))
		if reply.Status != 200 {
			t.Fatalf("%s: %s", query, reply.Body)
		}
		answer, _, _ := strings.Cut(printAnswer(t, reply), "\nwarning")
		return answer
	}
	for expression := range strings.SplitSeq(`ABS(i);ABS(l);ABS(d);CEIL(d);FLOOR(d);ROUND(d);ROUND(d, 2);ROUND(d, -1);ROUND_TO(i, -5, 0, 77);
		EXP(d / 100);SQRT(ABS(d));LOG10(u + 1::unsigned_long);POW(d, 2);HYPOT(d, i);SIGNUM(l);TO_DEGREES(d);TO_BOOLEAN(i % 2);TO_UL(ABS(d));
		GREATEST(i, l);LEAST(d, i, 3);MV_MAX(l);MV_MEDIAN(d);MV_SUM(u);MV_SORT(i);BUCKET(d, 7.5);BUCKET(i, 10, 0, 900);
		at::date_nanos;nanos::date;at + 1 month;nanos - 3 hours;at > nanos;DATE_TRUNC(1 hour, at);DATE_TRUNC(1 week, nanos);
		DATE_TRUNC(1 month, at);DATE_TRUNC(5 months, nanos);DATE_TRUNC(7 ms, nanos);DATE_EXTRACT("hour_of_day", nanos);
		DATE_EXTRACT("day_of_month", at)`, ";") {
		query := " | STATS BY id, r = " + expression + " | SORT id | LIMIT 999 | WHERE id >= 0"
		if fast, slow := rows("FROM blocks"+query), rows("FROM rows"+query); fast != slow {
			t.Errorf("%s differs between blocks and rows", expression)
		}
	}
	for condition := range strings.SplitSeq(`k LIKE "a*";k LIKE "*b ?";t LIKE "*ab*c";k RLIKE "[ab]+ c";STARTS_WITH(t, "ab");ENDS_WITH(k, " b");
		CIDR_MATCH(ip, "10.2.0.0/15", "10.0.0.1");FLOOR(d / 9) == 3;CEIL(d) > -20;ROUND_TO(i, 0, 500) == 500;at < "2025-01-01"::date_nanos;
		nanos > "2025-01-01"::date;DATE_TRUNC(1 year, at) == "2024-01-01";DATE_TRUNC(1 day, nanos) + 1 hour <= "2024-06-01";
		ST_INTERSECTS(p, "POLYGON((0 0, 90 10, 40 80, 0 0))");ST_CONTAINS("BBOX(100, -100, 50, -50)", p);ST_DISJOINT(p, "BBOX(0, 90, 50, 0)");
		ST_DISTANCE(p, "POINT(10 50)") < 2e6;3e6 >= ST_DISTANCE("POINT(175 -70)", p)`, ";") {
		for _, condition := range []string{condition, "NOT (" + condition + ")"} {
			for _, index := range []string{"blocks", "rows"} {
				pushed := rows("FROM " + index + " | WHERE " + condition + " | STATS r = SUM(id * id)")
				computed := rows("FROM " + index + " | STATS r = SUM(CASE(" + condition + ", id * id))")
				if pushed != computed || strings.Contains(pushed, "null") {
					t.Errorf("%s in %s: the index gives %s, and computing %s", condition, index, pushed, computed)
				}
			}
		}
	}
}
