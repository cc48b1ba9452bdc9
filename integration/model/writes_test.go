package model

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
)

var ids = []string{"1", "2", "3", "44", "55", "a/b", "名"}

// increments are ways to write one script.
var increments = []string{"ctx._source.n = (ctx._source.n ?: 0) + 1", "field('n').set($('n', 0) + 1)"}

// write is one change to one document, as a request of its own or as an item of a bulk.
type write struct {
	action  string
	id      string // empty for the server to make one up
	options object
	body    object
	// values returns the document that results from the old one, which may be nil. A delete has none.
	values  func(old map[string][]int) map[string][]int
	upserts bool
	version int64 // if it is external
}

type writeResult struct {
	ID      string `json:"_id"`
	Version int64  `json:"_version"`
	Status  int    `json:"status"`
}

func (ix *index) routing(id string) string {
	if !ix.routed {
		return ""
	}
	return fmt.Sprint("r", len(id))
}

func (h *history) randomWrite(ix *index, inBulk bool) write {
	w := write{action: pick(h, []string{"index", "index", "index", "create", "update", "update", "delete", "delete"}), id: pick(h, ids)}
	w.options = object{}
	namesTemplates := inBulk && (w.action == "index" || w.action == "create")
	given := h.randomValues(ix.schema.writable(namesTemplates))
	ix.schema.keepOneVector(given)
	w.body, w.values = ix.schema.source(given), func(map[string][]int) map[string][]int { return given }
	switch w.action {
	case "delete":
		w.body, w.values = nil, nil
	case "update":
		h.makeUpdate(&w, given)
	case "create":
		if !ix.routed && len(ix.docs) < 2*len(ids) && h.oneIn(4) {
			w.id = ""
		}
	}
	if _, known := ix.lastVersion(w.id); known && (w.action == "index" || w.action == "delete") && h.oneIn(5) {
		last, _ := ix.lastVersion(w.id)
		w.version = max(1, last+int64(h.random.IntN(4))-1)
		w.options["version"], w.options["version_type"] = w.version, "external"
	}
	if (w.action == "index" || w.action == "create") && given[counter] != nil && h.oneIn(3) {
		h.carry(&w, given[counter][0])
	}
	if ix.routed {
		w.options["routing"] = ix.routing(w.id)
	}
	if templates := ix.schema.templates(); namesTemplates && len(templates) > 0 {
		w.options["dynamic_templates"] = templates
	}
	return w
}

func (h *history) makeUpdate(w *write, given map[string][]int) {
	w.upserts = h.oneIn(2)
	if h.oneIn(2) {
		w.body = object{"doc": w.body, "doc_as_upsert": w.upserts}
		w.values = func(old map[string][]int) map[string][]int {
			merged := map[string][]int{}
			maps.Copy(merged, old)
			maps.Copy(merged, given)
			return merged
		}
		return
	}
	upsert := w.body
	w.body = object{"script": pick(h, increments)}
	if w.upserts {
		w.body["upsert"] = upsert
	}
	w.values = func(old map[string][]int) map[string][]int {
		if old == nil {
			return given
		}
		return incremented(old)
	}
}

func incremented(old map[string][]int) map[string][]int {
	values := maps.Clone(old)
	values[counter] = []int{1}
	if len(old[counter]) > 0 {
		values[counter][0] += old[counter][0]
	}
	return values
}

// lastVersion returns that of a document or of its delete, and whether the model can know it.
func (ix *index) lastVersion(id string) (version int64, known bool) {
	version = cmp.Or(ix.docs[id].version, ix.deleted[id])
	return version, version > 0 || !ix.forgets
}

// apply changes the model as a write must, and checks what the server said of it.
func (h *history) apply(ix *index, w write, got writeResult) {
	h.Helper()
	id := cmp.Or(w.id, got.ID)
	old, exists := ix.docs[id]
	last, known := ix.lastVersion(id)
	next := document{version: cmp.Or(w.version, last+1)}
	if w.values != nil {
		next.values = w.values(old.values)
	}
	if !known {
		next.version = got.Version
	}
	status := http.StatusOK
	switch {
	case got.Status == http.StatusBadRequest && ix.schema.mayRefuse(next.values):
		return
	case w.action == "create" && exists, w.version > 0 && w.version <= last:
		status = http.StatusConflict
	case w.action == "update" && !exists && !w.upserts:
		status = http.StatusNotFound
	case w.action == "update" && exists && reflect.DeepEqual(next.values, old.values):
	case w.action == "delete":
		if !exists {
			status = http.StatusNotFound
		}
		ix.remove(id, next.version)
	default:
		if !exists {
			status = http.StatusCreated
		}
		ix.put(id, next)
	}
	if version, _ := ix.lastVersion(id); got.Status != status || got.Version != 0 && got.Version != version {
		h.Fatalf("%s of [%s] in %s gave %+v; want status %d and version %d", w.action, id, ix.name, got, status, version)
	}
}

func (ix *index) put(id string, doc document) {
	ix.docs[id] = doc
	ix.written = append(slices.Clip(ix.written), doc)
	delete(ix.deleted, id)
}

func (ix *index) remove(id string, version int64) {
	delete(ix.docs, id)
	ix.deleted[id] = version
}

// request returns the write as one of its own.
func (w write) request(ix *index) (method, path string, body any) {
	query := url.Values{}
	for name, value := range w.options {
		query.Set(name, fmt.Sprint(value))
	}
	method, endpoint := "POST", map[string]string{"index": "_doc", "create": "_create", "update": "_update", "delete": "_doc"}[w.action]
	if w.id == "" {
		return method, "/" + ix.name + "/_doc?" + query.Encode(), w.body
	}
	path = "/" + ix.name + "/" + endpoint + "/" + url.PathEscape(w.id) + "?" + query.Encode()
	if w.action == "delete" {
		return "DELETE", path, nil
	}
	return method, path, w.body
}

func (h *history) send(ix *index, w write) {
	h.Helper()
	reply := h.do(w.request(ix))
	got := decode[writeResult](h, reply)
	got.Status = reply.Status
	if reply.Status == http.StatusBadRequest {
		h.note("  %s", reply.Get("error.reason"))
	}
	h.apply(ix, w, got)
}

func (h *history) writeOne(ix *index) {
	w := h.randomWrite(ix, false)
	if h.oneIn(3) {
		w.options["refresh"] = true
	}
	h.send(ix, w)
}

// churn writes one id again and again, which leaves many small segments with nothing alive in them.
func (h *history) churn(ix *index) {
	id := pick(h, ids)
	for range 2 + h.random.IntN(20) {
		w := h.randomWrite(ix, false)
		if w.version == 0 && !ix.routed {
			w.id = id
		}
		w.options["refresh"] = !h.oneIn(4)
		h.send(ix, w)
	}
}

func (h *history) writeBulk(ix *index) {
	var writes []write
	var body strings.Builder
	for range 1 + h.random.IntN(12) {
		w := h.randomWrite(ix, true)
		head := maps.Clone(w.options)
		if w.id != "" {
			head["_id"] = w.id
		}
		fmt.Fprintln(&body, encode(object{w.action: head}))
		if w.body != nil {
			fmt.Fprintln(&body, encode(w.body))
		}
		writes = append(writes, w)
	}
	reply := h.must("POST", "/"+ix.name+"/_bulk", body.String())
	items := decode[struct{ Items []map[string]writeResult }](h, reply).Items
	h.note("  %s", reply.Get("items.*.*.error.reason"))
	for i, w := range writes {
		h.apply(ix, w, items[i][w.action])
	}
}

// writeIfUnchanged makes two writes on one condition, of which the second must fail.
func (h *history) writeIfUnchanged(ix *index) {
	id := pick(h, ids)
	read := h.do("GET", ix.path(id), nil)
	if read.Status != http.StatusOK {
		return
	}
	values := map[string][]int{counter: {h.random.IntN(valueCount)}}
	w := write{action: "index", id: id, body: ix.schema.source(values), values: func(map[string][]int) map[string][]int { return values }}
	w.options = object{"if_seq_no": read.Get("_seq_no"), "if_primary_term": read.Get("_primary_term")}
	if ix.routed {
		w.options["routing"] = ix.routing(id)
	}
	h.send(ix, w)
	if reply := h.do(w.request(ix)); reply.Status != http.StatusConflict {
		h.Fatal(reply)
	}
}

func (ix *index) path(id string) string {
	path := "/" + ix.name + "/_doc/" + url.PathEscape(id) + "?realtime=true"
	if ix.routed {
		path += "&routing=" + ix.routing(id)
	}
	return path
}

func (h *history) byQuery(ix *index, api string, body object, counted string, change func(id string, old document)) {
	h.Helper()
	h.refresh(ix)
	q := h.randomQuery(ix, 1)
	body["query"] = q.json
	path := fmt.Sprintf("/%s/%s?scroll_size=%d&slices=%d", ix.name, api, 1+h.random.IntN(4), 1+h.random.IntN(2))
	reply, matched := h.must("POST", path, body), ix.matching(q)
	if reply.Get(counted) != fmt.Sprint(len(matched)) || reply.Get("failures") != "[]" {
		h.Fatalf("want %v: %v", matched, reply)
	}
	for _, id := range matched {
		change(id, ix.docs[id])
	}
}

func (h *history) deleteByQuery(ix *index) {
	h.byQuery(ix, "_delete_by_query", object{}, "deleted", func(id string, old document) { ix.remove(id, old.version+1) })
}

func (h *history) updateByQuery(ix *index) {
	if len(ix.schema.extended) > 0 {
		return
	}
	h.byQuery(ix, "_update_by_query", object{"script": pick(h, increments)}, "updated", func(id string, old document) {
		ix.put(id, document{values: incremented(old.values), version: old.version + 1})
	})
}

// reindex copies some documents into a new index, in which every field is mapped.
func (h *history) reindex(ix *index) {
	target := &index{routed: ix.routed, schema: ix.schema.clone()}
	target.schema.dynamic, target.schema.extended = byPath, map[string]bool{}
	for name := range target.schema.types {
		target.schema.mapped[name] = true
	}
	h.create(target)
	h.refresh(ix)
	q := h.randomQuery(ix, 1)
	source := object{"index": ix.name, "query": q.json, "size": 1 + h.random.IntN(4)}
	h.must("POST", fmt.Sprint("/_reindex?slices=", 1+h.random.IntN(3)), object{"source": source, "dest": object{"index": target.name}})
	for _, id := range ix.matching(q) {
		target.docs[id] = document{values: ix.docs[id].values, version: 1}
	}
	h.adopt(target)
}
