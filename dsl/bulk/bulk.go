package bulk

import (
	"bytes"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/source"
)

// MaxItems bounds one request. An item and its answer cost a few hundred bytes
// however short its lines are, so the limit on the body's size does not bound them.
const MaxItems = 1 << 20

// Parser splits bulk bodies into items. A reused Parser does not allocate per
// item; its items are valid until the next Parse, and while the body is.
type Parser struct {
	items  []Item
	text   []byte // ids and routing values, unescaped
	reader parse.Reader
	lines  lines
	count  int    // of the body's items so far
	index  string // the last one named, so that a repeat is not copied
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
	p.count = 0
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
		if kind := r.Kind(); kind == parse.Invalid {
			return p.malformed("expected START_OBJECT but found %.40q, which is not JSON", line)
		} else if kind != parse.Object {
			return p.malformed("expected START_OBJECT but found [%s]", kind)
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
			return r.Members(func(key []byte) error { return p.readMetadata(key, it) })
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

func (p *Parser) readMetadata(key []byte, it *Item) error {
	r := &p.reader
	if r.Null() {
		return nil
	}
	switch string(key) {
	case "_index":
		return p.readIndex(it)
	case "_id":
		return p.readText(&it.ID)
	case "routing":
		return p.readText(&it.Routing)
	case "version":
		return readOptional(r, &it.Version)
	case "if_seq_no":
		return readOptional(r, &it.IfSeqNo)
	case "if_primary_term":
		return readOptional(r, &it.IfPrimaryTerm)
	case "op_type", "opType":
		return r.StringTo(it.SetOpType)
	case "version_type":
		return readVersionType(r, &it.VersionType)
	case "pipeline":
		return r.String(&it.Pipeline)
	case "require_alias":
		return r.Bool(&it.RequireAlias)
	case "require_data_stream":
		return r.Bool(&it.RequireDataStream)
	case "retry_on_conflict", "_source":
		return readUpdateMetadata(r, key, it.Change)
	case "dynamic_templates":
		return readTemplates(r, it)
	default:
		return compat.IllegalArgument("Action/metadata line [%d] contains an unknown parameter [%s]", p.lines.number, string(key))
	}
}

// readUpdateMetadata reads the keys that only the update action uses.
func readUpdateMetadata(r *parse.Reader, key []byte, change *Change) error {
	switch {
	case change == nil:
		return r.Skip()
	case string(key) == "_source":
		change.Fetch = new(source.Filter)
		return change.Fetch.Parse(r)
	default:
		return r.Int(&change.RetryOnConflict)
	}
}

func (p *Parser) readIndex(it *Item) error {
	var name []byte
	mark := len(p.text)
	err := p.readText(&name)
	if string(name) != p.index {
		p.index = string(name)
	}
	it.Index, p.text = p.index, p.text[:mark]
	return err
}

// readText never stores nil, so that an empty id differs from a missing one.
func (p *Parser) readText(text *[]byte) error {
	if kind := p.reader.Kind(); kind == parse.Object || kind == parse.Array {
		return p.malformed("expected a simple value but found [%s]", kind)
	}
	var value parse.Scalar
	err := p.reader.Borrow(&value)
	start := len(p.text)
	p.text = append(p.text, value.Text...)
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
