package server_test

import (
	"fmt"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func TestWriteFields(t *testing.T) {
	n := nodetest.Start(t)
	const source = `{"a":{"b":1},"c.d":[2,2,3],"e":"x"}`
	for script, want := range map[string]string{
		`field('a.x.y').set($('c.d', 0)); field('c.d').remove()`:            `{"a":{"b":1,"x":{"y":2}},"e":"x"}`,
		`field('e').append($('none', 'y')); field('a').remove()`:            `{"c.d":[2,2,3],"e":["x","y"]}`,
		`field('c.d').deduplicate().transform(v -> v * 2).move('a.c')`:      `{"a":{"b":1,"c":[4,6]},"e":"x"}`,
		`field('c.d').removeValuesIf(v -> v < 3).overwrite(field('e'))`:     `{"a":{"b":1},"e":[3]}`,
		`field('a').doc().field('id').set(metadata().id)`:                   `{"a":[{"b":1},{"id":"1"}],"c.d":[2,2,3],"e":"x"}`,
		`for (v in field('c.d')) { field('a.b').set($('a.b', 0) + v) }`:     `{"a":{"b":8},"c.d":[2,2,3],"e":"x"}`,
		`field('e').set(metadata().now.year > 2020 && field('e').exists())`: `{"a":{"b":1},"c.d":[2,2,3],"e":true}`,
	} {
		n.Must("PUT", "/_ingest/pipeline/p", fmt.Sprintf(`{"processors":[{"script":{"source":%q}}]}`, script))
		n.Do("POST", "/_ingest/pipeline/p/_simulate", `{"docs":[{"_id":"1","_source":`+source+`}]}`).Expect(200, "docs.0.doc._source", want)
		n.Must("PUT", "/_index_template/raw", `{"index_patterns":["i"],"template":{"mappings":{"enabled":false}}}`)
		n.Must("PUT", "/i/_doc/1", source)
		n.Do("POST", "/i/_update/1?_source=true", fmt.Sprintf(`{"script":%q}`, script)).Expect(200, "get._source", want)
	}
	n.Do("POST", "/i/_update/1", `{"script":"metadata().op = 'delete'"}`).Expect(200, "result", "deleted")
	n.Must("PUT", "/_ingest/pipeline/p", `{"processors":[{"script":{"source":"metadata().index = 'other'"}}]}`)
	n.Do("PUT", "/i/_doc/2?pipeline=p", `{}`).Expect(201, "_index", "other")
}

func TestExpressionLanguage(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/i", `{"mappings":{"properties":{"n":{"type":"long"},"d":{"type":"date"},"p":{"type":"geo_point"}}}}`)
	n.Must("PUT", "/i/_doc/1", `{"n":[1,2,9],"d":"2024-02-03","p":[0,45]}`)
	n.Must("PUT", "/i/_doc/2", `{"n":3}`)
	n.Must("PUT", "/i/_doc/3?refresh", `{}`)
	script := func(source string) string {
		return fmt.Sprintf(`"script":{"lang":"expression","source":%q,"params":{"k":2}}`, source)
	}
	for source, want := range map[string]string{
		`doc['n'].value / k`: "0.5", `doc['n'].median() + doc['n'].avg() + doc['n'].length`: "9.0", `doc['n'].empty`: "0.0",
		`doc['d'].date.monthOfYear + doc['d'].getMonth()`: "3.0", `doc['d'] / 86400000`: "19756.0", `doc['p'].lat`: "45.0",
	} {
		n.Do("GET", "/i/_search", `{"script_fields":{"f":{`+script(source)+`}}}`).Expect(200, "hits.hits.0.fields.f.0", want)
	}
	n.Do("GET", "/i/_search", `{"query":{"script_score":{"query":{"ids":{"values":["2"]}},`+script(`_score * doc['n'].value / k`)+`}}}`).
		Expect(200, "hits.max_score", "1.5")
	n.Do("GET", "/i/_count", `{"query":{"script":{`+script(`doc['n'].value < k`)+`}}}`).Expect(200, "count", "2")
	n.Do("GET", "/i/_search", `{"sort":{"_script":{"type":"number",`+script(`-doc['n'].value`)+`}}}`).Expect(200, "hits.hits.0._id", "2")
	n.Do("GET", "/i/_search", `{"aggs":{"all":{"filters":{"filters":[{"match_all":{}}]},"aggs":{"s":{"sum":{"field":"n",`+script(`_value * k`)+
		`}},"b":{"bucket_script":{"buckets_path":{"s":"s"},`+script(`s + k`)+`}}}}}}`).Expect(200, "aggregations.all.buckets.0.b.value", "32.0")
	n.Must("PUT", "/_scripts/stored", `{`+script(`_score + 1`)+`}`)
	n.Do("POST", "/i/_update/1", `{"script":{"id":"stored"}}`).ExpectError(400, "illegal_argument_exception", "script context [update]")
}
