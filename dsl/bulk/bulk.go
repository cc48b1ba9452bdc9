package bulk

import (
	"bytes"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/source"
)

// MaxItems bounds one request. An item and its answer cost a few hundred bytes
// however short its lines are, so the limit on the body's size does not bound them.
const MaxItems = 1 << 20

// Parser splits bulk bodies into items. A reused Parser does not allocate per
// item; its items are valid until the next Parse, and while the body is.
// It must not be copied.
type Parser struct {
	items  []Item
	text   []byte // ids and routing values, unescaped
	reader parse.Reader
	lines  lines
	count  int    // of the body's items so far
	index  string // the last one named, so that a repeat is not copied

	metadata parse.Options // of an action line; built once, as every line needs it
	item     *Item         // what metadata reads into
}

// Parse reads a body. Each item starts as a copy of defaults, and each update
// as a copy of change: these hold what the URL says.
func (p *Parser) Parse(body []byte, defaults *Item, change *Change) ([]Item, error) {
	if err := p.Start(body); err != nil {
		return nil, err
	}
	return p.Next(MaxItems+1, defaults, change)
}

// Start begins to read a body in parts, with Next.
func (p *Parser) Start(body []byte) error {
	p.Reset()
	if p.metadata == nil {
		p.metadata = p.metadataOptions()
	}
	p.lines = lines{rest: body}
	return checkEnding("bulk", body)
}

// More reports whether Next has items left.
func (p *Parser) More() bool {
	ahead := p.lines
	_, more := ahead.nextFilled()
	return more
}

// Next reads up to limit further items, as Parse does. The earlier ones are no longer valid.
func (p *Parser) Next(limit int, defaults *Item, change *Change) ([]Item, error) {
	clear(p.items)
	p.items, p.text = p.items[:0], p.text[:0]
	if p.count == 0 {
		p.items = slices.Grow(p.items, min(limit, EstimateItems(p.lines.rest)))
	}
	var previous []byte
	for len(p.items) < limit {
		line, ok := p.lines.nextFilled()
		if !ok {
			break
		}
		if p.count == MaxItems {
			return nil, compat.IllegalArgument("a bulk request may hold at most [%d] actions", MaxItems)
		}
		p.count++
		if err := p.readItem(line, previous, defaults, change); err != nil {
			return nil, err
		}
		previous = line
	}
	if p.count == 0 {
		return nil, compat.ValidationFailed("no requests added")
	}
	return p.items, nil
}

// EstimateItems is exact for a body in which every action has a document.
func EstimateItems(body []byte) int { return min(bytes.Count(body, []byte{'\n'})/2, MaxItems) }

// Reset drops the parser's references to the last body.
func (p *Parser) Reset() {
	clear(p.items)
	p.items, p.text, p.lines = p.items[:0], p.text[:0], lines{}
	p.count, p.item = 0, nil
}

func (p *Parser) readItem(line, previous []byte, defaults *Item, change *Change) error {
	// Shippers send the same action line for every document.
	if last := len(p.items) - 1; bytes.Equal(line, previous) && p.items[last].Action != Update {
		p.items = append(p.items, p.items[last])
	} else {
		p.items = append(p.items, *defaults)
		if err := p.readAction(line, &p.items[last+1], change); err != nil {
			return err
		}
	}
	it := &p.items[len(p.items)-1]
	if it.Action == Delete {
		return it.Validate()
	}
	document, ok := p.lines.nextFilled()
	switch {
	case !ok && p.count > 1 && it.Action != Update:
		it.Source = []byte("\n") // Elasticsearch drops this item and runs the rest; here it fails, as an empty document
	case !ok:
		return compat.IllegalArgument("The last action of the bulk request, [%s], is not followed by a document", it.Action)
	case it.Action == Update:
		if err := it.ReadChange(document); err != nil {
			return err
		}
	default:
		it.Source = document
	}
	return it.Validate()
}

func (p *Parser) readAction(line []byte, it *Item, change *Change) error {
	r, actions := &p.reader, 0
	err := r.Read(line, func() error {
		if line[0] != '{' && r.Kind() != parse.Object {
			return p.notAnObject(line)
		}
		return r.Members(func(name []byte) error {
			action := slices.IndexFunc(actionNames[:], func(known string) bool { return known == string(name) })
			actions++
			switch {
			case actions > 1:
				return p.malformed("expected END_OBJECT but found [FIELD_NAME]")
			case action < 0:
				return p.malformed("expected field [create], [delete], [index] or [update] but found [%s]", string(name))
			case r.Kind() != parse.Object:
				return p.malformed("expected START_OBJECT or END_OBJECT but found [%s]", r.Kind())
			}
			it.Action = Action(action)
			if it.Action == Update {
				it.Change = new(*change)
			}
			p.item = it
			return r.Options("action", p.metadata)
		})
	})
	switch {
	case parse.IsMalformed(err):
		return p.malformed("it is not valid JSON").CausedBy(err)
	case err == nil && actions == 0:
		return p.malformed("expected FIELD_NAME but found [END_OBJECT]")
	}
	return err
}

func (p *Parser) notAnObject(line []byte) error {
	if kind := p.reader.Kind(); kind != parse.Invalid {
		return p.malformed("expected START_OBJECT but found [%s]", kind)
	}
	return p.malformed("expected START_OBJECT but found %.40q, which is not JSON", line)
}

// metadataOptions has the most common keys last, which is where the search for a key begins.
func (p *Parser) metadataOptions() parse.Options {
	r := &p.reader
	opType := func(word string) error { return p.item.SetOpType(word) }
	ofUpdate := func(key string, read func(*Change) error) parse.Option {
		return parse.Func(key, func() error {
			if p.item.Change == nil {
				return r.Skip()
			}
			return read(p.item.Change)
		})
	}
	return parse.Options{
		parse.Others(p.unknownMetadata),
		ofUpdate("_source", func(change *Change) error {
			change.Fetch = new(source.Filter)
			return change.Fetch.Parse(r)
		}),
		r.StringFunc("op_type", opType),
		r.StringFunc("opType", opType),
		parse.Func("dynamic_templates", func() error { return readTemplates(r, p.item) }),
		parse.Func("require_alias", func() error { return r.Bool(&p.item.RequireAlias) }),
		parse.Func("require_data_stream", func() error { return r.Bool(&p.item.RequireDataStream) }),
		parse.Func("if_seq_no", func() error { return readOptional(r, &p.item.IfSeqNo) }),
		parse.Func("if_primary_term", func() error { return readOptional(r, &p.item.IfPrimaryTerm) }),
		parse.Func("version_type", func() error { return readVersionType(r, &p.item.VersionType) }),
		parse.Func("version", func() error { return readOptional(r, &p.item.Version) }),
		ofUpdate("retry_on_conflict", func(change *Change) error { return r.Int(&change.RetryOnConflict) }),
		parse.Func("pipeline", func() error { return r.String(&p.item.Pipeline) }),
		parse.Func("routing", func() error { return p.readText(&p.item.Routing) }),
		parse.Func("_index", func() error { return p.readIndex(p.item) }),
		parse.Func("_id", func() error { return p.readText(&p.item.ID) }),
	}
}

// unknownMetadata lets a null pass, as Elasticsearch does here: clients send "_type":null.
func (p *Parser) unknownMetadata(key string) error {
	if p.reader.Absent() {
		return nil
	}
	return compat.IllegalArgument("Action/metadata line [%d] contains an unknown parameter [%s]", p.lines.number, key)
}

func (p *Parser) readIndex(it *Item) error {
	name, err := p.borrowText()
	if name != p.index {
		p.index = strings.Clone(name)
	}
	it.Index = p.index
	return err
}

// borrowText returns the text of a simple value, which is valid until the next read.
func (p *Parser) borrowText() (string, error) {
	var value parse.Scalar
	err := p.reader.Borrow(&value)
	if err != nil && !parse.IsMalformed(err) {
		err = p.malformed("expected a simple value but found [%s]", p.reader.Kind())
	}
	return value.Text, err
}

// readText never stores nil, so that an empty id differs from a missing one.
func (p *Parser) readText(text *[]byte) error {
	value, err := p.borrowText()
	start := len(p.text)
	p.text = append(p.text, value...)
	*text = slices.Clip(p.text[start:])
	if *text == nil {
		*text = []byte{}
	}
	return err
}

func (p *Parser) malformed(format string, args ...any) *compat.Error {
	return compat.IllegalArgument("Malformed action/metadata line [%d], "+format, append([]any{p.lines.number}, args...)...)
}

func readOptional(r *parse.Reader, number *Optional) error {
	number.Set = true
	return r.Int64(&number.Value)
}

func readVersionType(r *parse.Reader, versionType *VersionType) error {
	return r.StringTo(func(word string) (err error) {
		*versionType, err = ParseVersionType(word)
		return err
	})
}

func readTemplates(r *parse.Reader, it *Item) error {
	it.Templates = map[string]string{}
	return r.Object(func(path string) error {
		if it.Action == Update || it.Action == Delete {
			return compat.IllegalArgument("%s request does not accept [dynamic_templates]", it.Action)
		}
		var name string
		err := r.String(&name)
		it.Templates[path] = name
		return err
	})
}
