package sql

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

var rewrite = flag.Bool("rewrite", false, "write the reference in docs/sql.md")

func TestReferenceIsCurrent(t *testing.T) {
	const path, marker = "../../docs/sql.md", "-rewrite -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var want strings.Builder
	for _, family := range families {
		fmt.Fprintf(&want, "\n| %s | Arguments | Result |\n|---|---|---|\n", family.title)
		for _, f := range family.functions {
			names := strings.ReplaceAll(f.names, " ", "` `")
			fmt.Fprintf(&want, "| `%s` | %s | %s |\n", names, strings.ReplaceAll(f.parameters, " ", ", "), f.doc)
		}
	}
	prose, reference, _ := strings.Cut(string(page), marker)
	if *rewrite {
		err = os.WriteFile(path, []byte(prose+marker+want.String()), 0o600)
	} else if reference != want.String() {
		t.Error("docs/sql.md is out of date: run go test ./dsl/sql -run TestReference -rewrite")
	}
	if err != nil {
		t.Fatal(err)
	}
}

// oneIndex is a catalog in which every name stands for an index with a field of each kind.
type oneIndex struct{ tabular.Catalog }

func (oneIndex) Names(string) (indices, views []string, err error) { return []string{"t"}, nil, nil }

func (oneIndex) Indices(string, mapping.RuntimeMappings) (*tabular.Schema, error) {
	schema := &tabular.Schema{Indices: []string{"t"}}
	add := func(name, mapped string, t table.Type, nested string) {
		variants := []tabular.Variant{{Mapped: mapped, Type: t}}
		schema.Fields = append(schema.Fields, &tabular.Field{Name: name, Type: t, Nested: nested, Variants: variants})
	}
	add("b", "boolean", table.Boolean, "")
	add("d", "date", tabular.Date, "")
	add("f", "float", table.Double, "")
	add("g", "geo_point", tabular.GeoPoint, "")
	add("i", "ip", tabular.IP, "")
	add("k", "keyword", table.Keyword, "")
	add("n", "byte", table.Integer, "")
	add("o.k", "keyword", table.Keyword, "o")
	add("t", "text", tabular.Text, "")
	add("u", "unsigned_long", table.Unsigned, "")
	add("x", "binary", tabular.Unsupported, "")
	return schema, nil
}

// compileText fails the test if a statement gets anything but a plan or the refusal of bad input.
func compileText(t *testing.T, text string) {
	statement := &tabular.Statement{Body: []byte(`{"params":[1,"a",null],"query":` + quote(text) + `}`), Now: time.Unix(1e9, 0)}
	program, err := Compile(statement, oneIndex{})
	if err == nil {
		if again, _ := Compile(statement, oneIndex{}); again.Plan.String() != program.Plan.String() {
			t.Fatalf("%s has two plans", text)
		}
		_, err = Translate(statement, oneIndex{})
	}
	if err != nil && compat.AsError(err).Status != 400 {
		t.Fatalf("%s: %v", text, err)
	}
}

func FuzzCompile(f *testing.F) {
	for _, text := range []string{
		`SELECT TOP 2 *, o.* FROM "t" AS a WHERE NOT (k LIKE 'a|%' ESCAPE '|' OR n BETWEEN -1 AND 2.5e3) ORDER BY 1 DESC NULLS LAST`,
		`SELECT k, COUNT(DISTINCT n) c, FIRST(k, d) FROM t WHERE MATCH(t, 'x', 'a=b') GROUP BY 1, HISTOGRAM(d, INTERVAL 1 DAY) HAVING c > ?`,
		`SELECT * FROM (SELECT n, k, f FROM t LIMIT 3) PIVOT (AVG(f) FOR k IN ('a' AS b, 'c'))`,
		`SELECT CASE n WHEN 1 THEN {d '2020-01-01'} ELSE d - INTERVAL -'1 2:3:4.5' DAY TO SECOND END::time /* a /* b */ */ FROM t {LIMIT 1}`,
		`SELECT {fn CONVERT(EXTRACT(YEAR FROM NOW(6)), SQL_REAL)} <=> 1, TO_CHAR(CURRENT_DATE, 'FMDDth "of"'), 'a' RLIKE 'a+' -- c`,
		`SHOW TABLES LIKE '%'`, `DESCRIBE t`, `SHOW FUNCTIONS`,
	} {
		f.Add(text)
	}
	f.Fuzz(compileText)
}

// No function or operator breaks on any type of argument, constant or not.
func TestAllTypesOfArguments(t *testing.T) {
	operands := strings.Split(`NULL;TRUE;-1;9223372036854775807;18446744073709551615;1e300;'';'day';{d '2020-02-29'};`+
		`'10:00:00'::time;NOW(9);INTERVAL 1 DAY;INTERVAL 2147483647 YEARS;ST_WKTTOSQL('POINT (1 2)');b;d;f;g;i;k;n;o.k;t;u;x`, ";")
	for _, a := range operands {
		for _, d := range dataTypes {
			compileText(t, fmt.Sprintf("SELECT CAST(%s AS %s) FROM t", a, typeName(d.Type)))
		}
		for _, b := range operands {
			for operator := range strings.FieldsSeq("+ - * / % = < <=> AND IN") {
				compileText(t, fmt.Sprintf("SELECT %s %s (%s) FROM t", a, operator, b))
				compileText(t, fmt.Sprintf("SELECT 1 FROM t WHERE %s %s (%s)", a, operator, b))
			}
			compileText(t, fmt.Sprintf("SELECT 1 FROM t GROUP BY HISTOGRAM(%s, %s)", a, b))
		}
	}
	for _, family := range families {
		for _, f := range family.functions {
			name, count := strings.Fields(f.names)[0], len(strings.Fields(f.parameters))
			for _, a := range operands {
				for _, b := range operands[:1+min(max(count-1, 0), 1)*(len(operands)-1)] {
					for _, all := range [][]string{{a, b, b, b}, {"'day'", a, b, "''"}} {
						compileText(t, fmt.Sprintf("SELECT %s(%s) FROM t", name, strings.Join(all[:count], ", ")))
					}
				}
			}
		}
	}
}
