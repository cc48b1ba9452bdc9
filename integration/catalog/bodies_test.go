package catalog

import (
	"slices"
	"strconv"
	"strings"
)

// sender puts some JSON in its place in a request, sends that, and returns the reasons of the error.
type sender func(json string) string

// at returns a sender for the place of a $ in some JSON.
func (send sender) at(template string) sender {
	return func(json string) string { return send(strings.Replace(template, "$", json, 1)) }
}

func (w *walk) sender(method, path string) sender {
	return func(json string) string { return w.send(method, path, json) }
}

// requestBodies are the bodies whose options are walked, by their folder in the client.
var requestBodies = []struct{ name, folder, method, path string }{
	{"count", "core/count", "POST", "/x/_count"},
	{"mget", "core/mget", "POST", "/x/_mget"},
	{"update", "core/update", "POST", "/x/_update/1"},
	{"update_by_query", "core/updatebyquery", "POST", "/x/_update_by_query"},
	{"delete_by_query", "core/deletebyquery", "POST", "/x/_delete_by_query"},
	{"reindex", "core/reindex", "POST", "/_reindex"},
	{"field_caps", "core/fieldcaps", "POST", "/x/_field_caps"},
	{"terms_enum", "core/termsenum", "POST", "/x/_terms_enum"},
	{"termvectors", "core/termvectors", "POST", "/x/_termvectors/1"},
	{"search_template", "core/searchtemplate", "POST", "/x/_search/template"},
	{"indices.analyze", "indices/analyze", "POST", "/x/_analyze"},
	{"indices.update_aliases", "indices/updatealiases", "POST", "/_aliases"},
	{"indices.rollover", "indices/rollover", "POST", "/x/_rollover?dry_run"},
	{"indices.put_index_template", "indices/putindextemplate", "POST", "/_index_template/_simulate"},
	{"explain", "core/explain", "POST", "/x/_explain/1"},
	{"scroll", "core/scroll", "POST", "/_search/scroll"},
	{"open_point_in_time", "core/openpointintime", "POST", "/x/_pit?keep_alive=1s"},
	{"rank_eval", "core/rankeval", "POST", "/x/_rank_eval"},
	{"mtermvectors", "core/mtermvectors", "POST", "/x/_mtermvectors"},
	{"put_script", "core/putscript", "PUT", "/_scripts/x"},
	{"indices.create", "indices/create", "PUT", "/x"},
	{"indices.put_alias", "indices/putalias", "PUT", "/absent/_alias/y"},
	{"indices.put_template", "indices/puttemplate", "PUT", "/_template/x"},
	{"indices.split", "indices/split", "PUT", "/absent/_split/y"},
	{"indices.put_data_lifecycle", "indices/putdatalifecycle", "PUT", "/_data_stream/absent/_lifecycle"},
	{"cluster.put_component_template", "cluster/putcomponenttemplate", "PUT", "/_component_template/x"},
	{"cluster.allocation_explain", "cluster/allocationexplain", "POST", "/_cluster/allocation/explain"},
	{"ingest.put_pipeline", "ingest/putpipeline", "PUT", "/_ingest/pipeline/x"},
	{"snapshot.create", "snapshot/create", "PUT", "/_snapshot/absent/x"},
	{"snapshot.restore", "snapshot/restore", "POST", "/_snapshot/absent/x/_restore"},
	{"slm.put_lifecycle", "slm/putlifecycle", "PUT", "/_slm/policy/x"},
	{"ilm.put_lifecycle", "ilm/putlifecycle", "PUT", "/_ilm/policy/x"},
}

// walkedAlone are the types that have a walk of their own, and are left out wherever else they appear.
var walkedAlone = []string{
	"Query", "SpanQuery", "Aggregations", "ProcessorContainer", "Property", "TypeMapping", "IndexSettings",
	"TokenFilter", "CharFilter", "Tokenizer",
}

func (w *walk) bodies() {
	w.node.Must("PUT", "/x", "")
	search := w.sender("POST", "/x/_search")
	template := w.sender("POST", "/_index_template/_simulate").at(`{"index_patterns":["y"],"template":$}`)
	analysis := template.at(`{"settings":{"analysis":$}}`)
	pipeline := w.sender("POST", "/_ingest/pipeline/_simulate").at(`{"pipeline":{"processors":[$]},"docs":[{"_source":{}}]}`)

	w.options("search", w.client.shapeOf("core/search.Request"), search)
	w.container("Queries", "Query", search.at(`{"query":$}`))
	w.container("Aggregations", "Aggregations", search.at(`{"aggs":{"a":$}}`))
	w.container("Processors", "ProcessorContainer", pipeline)
	w.fieldTypes(template.at(`{"mappings":{"properties":{"f":$}}}`))
	w.parts("Analyzers", "Analyzer", analysis.at(`{"analyzer":{"a":$}}`))
	w.parts("Normalizers", "Normalizer", analysis.at(`{"normalizer":{"a":$}}`))
	w.parts("Tokenizers", "TokenizerDefinition", analysis.at(`{"tokenizer":{"a":$}}`))
	w.parts("Token filters", "TokenFilterDefinition", analysis.at(`{"filter":{"a":$}}`))
	w.parts("Character filters", "CharFilterDefinition", analysis.at(`{"char_filter":{"a":$}}`))
	w.options("mappings", w.client.shapeOf("TypeMapping"), template.at(`{"mappings":$}`))
	w.descend("bulk", "OperationContainer", w.sender("POST", "/absent/_bulk?require_alias").at("$\n{}\n"))
	w.descend("msearch", "MultisearchHeader", w.sender("POST", "/x/_msearch").at("$\n{}\n"))
	// The walk of a policy meets its actions in the cold phase, which these are not for.
	phases := w.sender("PUT", "/_ilm/policy/x").at(`{"policy":{"phases":$}}`)
	w.descend("ilm.rollover", "RolloverAction", phases.at(`{"hot":{"actions":{"rollover":$}}}`))
	w.descend("ilm.forcemerge", "ForceMergeAction", phases.at(`{"warm":{"actions":{"forcemerge":$}}}`))
	w.descend("ilm.shrink", "ShrinkAction", phases.at(`{"warm":{"actions":{"shrink":$}}}`))
	w.descend("ilm.delete", "DeleteAction", phases.at(`{"delete":{"actions":{"delete":$}}}`))
	for _, body := range requestBodies {
		w.options(body.name, w.client.shapeOf(body.folder+".Request"), w.sender(body.method, body.path))
	}
}

// container walks a struct of which each key is a kind of query, aggregation or processor.
func (w *walk) container(kind, typeName string, send sender) {
	for _, o := range w.client.shapeOf(typeName).options {
		if o.key == "meta" || o.key == "aggregations" {
			continue
		}
		value := w.sample(o)
		if w.try(kind, o.key, o.key, func(key string) string { return send(object(member(key, value))) }) == supported {
			w.descend(o.key, o.typeName, send.at(object(member(o.key, "$"))))
		}
	}
}

// parts tries the members of a union that are told apart by their "type", and returns those that are supported.
func (w *walk) parts(kind, union string, send sender) (found []shape) {
	for _, name := range w.client.shapeOf(union).members {
		s := w.client.shapeOf(name)
		if w.try(kind, s.tag, s.tag, func(tag string) string { return send(object(member("type", strconv.Quote(tag)))) }) == supported {
			found = append(found, s)
		}
	}
	return found
}

func (w *walk) fieldTypes(send sender) {
	for _, s := range w.parts("Field types", "Property", send) {
		w.options("mappings."+s.tag, s, send)
	}
}

// descend walks the options of the structs that a type holds. Each struct is walked where it is first met.
func (w *walk) descend(name, typeName string, send sender) {
	s := w.client.shapeOf(typeName)
	switch {
	case slices.Contains(walkedAlone, s.name):
	case s.element != "":
		w.descend(name, s.element, send.at(`[$]`))
	case s.entry != "":
		w.descend(name, s.entry, send.at(`{"f":$}`))
	case s.options != nil && !w.visited[s.name]:
		w.visited[s.name] = true
		w.options(name, s, send)
	default:
		for _, alternative := range s.members {
			w.descend(name, alternative, send)
		}
	}
}

// options tries each option of a struct, among those that it requires.
func (w *walk) options(owner string, s shape, send sender) {
	for _, o := range s.options {
		if o.key == "type" && s.tag != "" {
			continue
		}
		name, value := owner+"."+o.key, w.sample(o)
		with := func(key, value string) string {
			return object(append([]string{member(key, value)}, w.required(s, o.key)...)...)
		}
		if w.try("Options", name, o.key, func(key string) string { return send(with(key, value)) }) != supported {
			continue
		}
		inside := send.at(with(o.key, "$"))
		w.values(name, w.client.shapeOf(o.typeName).values, func(value string) string { return inside(strconv.Quote(value)) })
		w.descend(name, o.typeName, inside)
	}
	if s.keyed != "" {
		w.descend(owner, s.keyed, send.at(`{"f":$}`))
	}
}

// required returns the members without which a struct is refused, except for one.
func (w *walk) required(s shape, except string) (members []string) {
	if s.tag != "" {
		members = append(members, member("type", strconv.Quote(s.tag)))
	}
	for _, o := range s.options {
		if o.key != except && (o.required || alsoRequired[s.name] == o.key) {
			members = append(members, member(o.key, w.sample(o)))
		}
	}
	if s.keyed != "" {
		members = append(members, member("f", w.sample(option{typeName: s.keyed})))
	}
	return members
}

// alsoRequired names an option that the client's types leave optional, and a request cannot do without.
var alsoRequired = map[string]string{
	"SetProcessor": "value", "AppendProcessor": "value", "ScriptProcessor": "source", "Script": "source", "FieldSuggester": "text",
	"NetworkDirectionProcessor": "internal_networks", "indices/putindextemplate.Request": "index_patterns",
	"ingest/putpipeline.Request": "processors",
}

// These are values that the server accepts, where the simplest of a type will not do.
var (
	samplesByKey = map[string]string{
		"formats": `["ISO8601"]`, "date_rounding": `"d"`, "pattern": `"%{WORD}"`, "lang": `"painless"`, "source": `"int i = 1;"`,
		"field": `"a.b"`,
	}
	samplesByType = map[string]string{
		"Query": `{"match_all":{}}`, "SpanQuery": `{"span_term":{"f":"x"}}`, "ProcessorContainer": `{"drop":{}}`,
		"Property": `{"type":"long"}`, "Duration": `"1s"`, "GeoLocation": `"1,2"`, "bool": "true", "string": `"1"`,
		"RankContainer": `{"rrf":{}}`, "RetrieverContainer": `{"standard":{}}`,
	}
)

// sample makes the simplest value of an option's type.
func (w *walk) sample(o option) string {
	s := w.client.shapeOf(o.typeName)
	switch {
	case samplesByKey[o.key] != "" && s.options == nil:
		return samplesByKey[o.key]
	case samplesByType[s.name] != "":
		return samplesByType[s.name]
	case s.element != "":
		return "[" + w.sample(option{typeName: s.element}) + "]"
	case s.entry != "":
		return object(member("f", w.sample(option{typeName: s.entry})))
	case s.options != nil:
		return object(w.required(s, "")...)
	case s.values != nil:
		return strconv.Quote(s.values[0])
	case s.members != nil:
		return w.sample(option{typeName: s.members[0]})
	}
	return "1"
}

func member(key, value string) string { return strconv.Quote(key) + ":" + value }

func object(members ...string) string { return "{" + strings.Join(members, ",") + "}" }
