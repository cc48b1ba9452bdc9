// Package ingest runs pipelines of processors on documents before they are indexed.
//
// A processor works on the same values as scripts do, within the same bounds for
// one document, and like them fails by throwing. A processor type is one function
// and one row of the processors table.
package ingest

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/enrich"
	"github.com/taut-search/taut/dsl/geoip"
	"github.com/taut-search/taut/dsl/mustache"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/dsl/useragent"
	"github.com/taut-search/taut/engine/memory"
)

// Catalog finds what pipelines refer to by name.
type Catalog struct {
	Pipeline func(id string) (*Pipeline, error) // nil and no error for one that does not exist
	Scripts  script.Store
	Memory   *memory.Pool // pays for large documents, and for what processors make of them; may be nil

	Database    func(file string) (*geoip.Database, error) // nil and no error for one that does not exist
	Agents      func(file string) (*useragent.Parser, error)
	CheckPolicy func(name string) error                       // refuses an enrich policy that cannot be searched
	Enrich      func(enrich.Lookup) (sources string, _ error) // a JSON array
	User        func() []byte                                 // the sender's attributes as JSON; nil without security
}

// Document is a source with its metadata, such as _index, among its keys.
type Document struct {
	Dropped  bool
	Rerouted bool // the rest of the pipelines are skipped, for those of the new index

	m          painless.Machine
	output     painless.Machine // writes the result, which has bounds of its own
	catalog    *Catalog
	ctx        *painless.Map
	ingest     *painless.Map
	scopes     []painless.Value // for templates; made on first use
	running    []string         // pipelines
	terminated bool             // the rest of the innermost pipeline is skipped
	overloaded bool             // the error that is being raised comes from the cluster's load, and not from the document
	failed     *failure
	trace      *trace // of a verbose simulation

	// Executed lists the pipelines that have run.
	Executed []string
}

// MetadataKeys are those of a Document that are not its source's.
var MetadataKeys = []string{
	"_index", "_id", "_routing", "_version", "_version_type", "_if_seq_no", "_if_primary_term", "_dynamic_templates",
}

// NewDocument parses a source. The caller must Release the result.
func NewDocument(source []byte, catalog *Catalog, now time.Time) (*Document, error) {
	d := &Document{catalog: catalog, ingest: painless.NewMapFor(2)}
	d.ingest.Put("timestamp", painless.Time(now.UTC()))
	for _, m := range []*painless.Machine{&d.m, &d.output} {
		m.UsePool(catalog.Memory)
		m.WorkOn("pipeline")
	}
	err := d.m.Try(func() { d.m.Hold(parse.Footprint(source)) })
	if err == nil {
		d.ctx, err = parseSource(source)
	}
	if err != nil {
		d.Release()
		return nil, err
	}
	return d, nil
}

// Release gives back the memory that the document has reserved.
func (d *Document) Release() {
	d.m.Release()
	d.output.Release()
}

// What a document's parts take, with the room that their holders grow by.
const (
	bytesPerItem   = 72
	bytesPerMember = 256
	bytesPerObject = 96
)

func parseSource(source []byte) (*painless.Map, error) {
	const usuallyAdded = 10 // metadata, and fields
	root, err := painless.ParseJSONWithRoom(source, usuallyAdded)
	if err == nil && root.Map() == nil {
		err = compat.IllegalArgument("Malformed content, must start with an object")
	}
	if err != nil {
		return nil, err
	}
	for _, key := range MetadataKeys {
		if _, taken := root.Map().Get(key); taken {
			return nil, compat.Errorf(http.StatusBadRequest, "document_parsing_exception",
				"Field [%s] is a metadata field and cannot be added inside a document. Use the index API request parameters.", key)
		}
	}
	return root.Map(), nil
}

// SetMetadata sets one of MetadataKeys.
func (d *Document) SetMetadata(key string, v painless.Value) { d.ctx.Put(key, v) }

// Metadata returns null for a key that is not set.
func (d *Document) Metadata(key string) painless.Value {
	v, _ := d.ctx.Get(key)
	return v
}

// Text returns a piece of metadata as text, which for null is empty.
func (d *Document) Text(key string) (text string, err error) {
	if v := d.Metadata(key); !v.IsNull() {
		if !v.IsString() && !v.IsNumber() {
			return "", compat.IllegalArgument("%s [%s] is wrong type, expected a String", key, v.TypeName())
		}
		text = d.m.ToString(v)
	}
	return text, nil
}

// AppendSource appends the source, without the metadata.
func (d *Document) AppendSource(dst []byte) ([]byte, error) {
	err := d.output.Try(func() { dst = d.output.AppendMapJSON(dst, d.ctx, MetadataKeys) })
	return dst, err
}

func (d *Document) stopped() bool { return d.Dropped || d.Rerouted || d.terminated }

func throw(format string, args ...any) { painless.Throw("IllegalArgumentException", format, args...) }

func must[T any](v T, err error) T {
	painless.Raise(err)
	return v
}

func (d *Document) render(t *mustache.Template) string {
	if text, constant := t.Constant(); constant {
		return text
	}
	if d.scopes == nil {
		special := painless.NewMap()
		special.Put("_source", painless.Ref(d.ctx))
		special.Put("_ingest", painless.Ref(d.ingest))
		d.scopes = []painless.Value{painless.Ref(d.ctx), painless.Ref(special)}
	}
	text := must(t.Render(d.scopes...))
	d.m.Allocate(len(text))
	return text
}

// root returns where a path starts, and the rest of it.
func (d *Document) root(path string) (painless.Value, string) {
	if path == "" {
		throw("path cannot be null nor empty")
	}
	if rest, ok := strings.CutPrefix(path, "_ingest."); ok {
		return painless.Ref(d.ingest), rest
	}
	return painless.Ref(d.ctx), strings.TrimPrefix(path, "_source.")
}

// child takes a key of a map, or an index of a list.
func child(parent painless.Value, key string) (painless.Value, bool) {
	if object := parent.Map(); object != nil {
		return object.Get(key)
	}
	if i, err := strconv.Atoi(key); err == nil && i >= 0 && parent.List() != nil && i < parent.List().Len() {
		return parent.List().Values[i], true
	}
	return painless.Null, false
}

// find returns the value at a dotted path, or else the key that is missing.
func (d *Document) find(path string) (v painless.Value, missing string, found bool) {
	v, rest := d.root(path)
	for key := range strings.SplitSeq(rest, ".") {
		v, found = child(v, key)
		if !found {
			return v, key, false
		}
	}
	return v, "", true
}

func (d *Document) has(path string) bool {
	_, _, found := d.find(path)
	return found
}

// get returns the value at a path. A missing field is null if that is allowed, and an error otherwise.
func (d *Document) get(path string, mayBeMissing bool) painless.Value {
	v, missing, found := d.find(path)
	if !found && !mayBeMissing {
		throw("field [%s] not present as part of path [%s]", missing, path)
	}
	return v
}

// parent returns what holds the last key of a path, and makes the objects on the way.
func (d *Document) parent(path string) (holder painless.Value, key string) {
	holder, rest := d.root(path)
	for key, rest, more := strings.Cut(rest, "."); ; key, rest, more = strings.Cut(rest, ".") {
		if !more {
			return holder, key
		}
		next, found := child(holder, key)
		if !found {
			d.m.Allocate(bytesPerObject)
			d.m.Hold(bytesPerMember) // for the room that may stay unused
			next = painless.Ref(painless.NewMapFor(4))
			d.put(holder, key, next, path)
		}
		holder = next
	}
}

func (d *Document) put(holder painless.Value, key string, v painless.Value, path string) {
	if object := holder.Map(); object != nil {
		before := object.Len()
		object.Put(key, v)
		d.m.Hold(bytesPerMember * (object.Len() - before))
		return
	}
	switch i, err := strconv.Atoi(key); {
	case holder.IsNull():
		throw("cannot set [%s] with null parent as part of path [%s]", key, path)
	case holder.List() == nil:
		throw("cannot set [%s] with parent object of type [%s] as part of path [%s]", key, holder.TypeName(), path)
	case err != nil:
		throw("[%s] is not an integer, cannot be used as an index as part of path [%s]", key, path)
	case i < 0 || i >= holder.List().Len():
		throw("[%d] is out of bounds for array with length [%d] as part of path [%s]", i, holder.List().Len(), path)
	default:
		holder.List().Values[i] = v
	}
}

func (d *Document) set(path string, v painless.Value) {
	d.m.Allocate(len(path))
	holder, key := d.parent(path)
	d.put(holder, key, v, path)
}

func (d *Document) remove(path string) {
	d.get(path, false)
	holder, key := d.parent(path)
	if list := holder.List(); list != nil {
		i, _ := strconv.Atoi(key) // get has found it
		list.Values = slices.Delete(list.Values, i, i+1)
	} else {
		holder.Map().Remove(key)
	}
}

// itemsOf returns a list's items, or any other value alone.
func itemsOf(v painless.Value) []painless.Value {
	if list := v.List(); list != nil {
		return list.Values
	}
	return []painless.Value{v}
}

// appendTo turns the value at a path into a list if it is not one, and appends to it.
func (d *Document) appendTo(path string, v painless.Value, duplicates bool) {
	old, _, found := d.find(path)
	var items []painless.Value
	if found {
		items = itemsOf(old)
	}
	before := len(items)
	for _, item := range itemsOf(v) {
		d.m.Hold(bytesPerItem)
		d.m.Allocate(32)
		if duplicates || !slices.ContainsFunc(items, func(other painless.Value) bool { d.m.Spend(1); return d.m.Equal(item, other) }) {
			items = append(items, item)
		}
	}
	if len(items) > before || !found {
		d.set(path, painless.Ref(painless.NewList(items)))
	}
}
