package write

import (
	"encoding/binary"
	"errors"

	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/dsl/script"
)

// Ops and results cross between nodes in binary, since there are thousands in a message:
//
//	record = field* 0:u8
//	field  = key:u8 value:varint [bytes]       with bytes, the value is their length
//
// Keys ascend and last for ever. A field that is zero or empty is left out, so a new one
// costs nothing until it is used. A node refuses a key that it does not know, as it would
// otherwise make a write without one of its conditions.
var (
	errTruncated    = errors.New("a message of writes is truncated")
	errUnknownField = errors.New("a write has an option that this node does not know; upgrade the node")
)

// codec either writes or reads, so that each layout is stated once.
type codec struct {
	data    []byte
	reading bool
	err     error
}

func (c *codec) op(op *Op) {
	number(c, 1, &op.Action)
	number(c, 2, &op.VersionType)
	c.flag(3, &op.generatedID)
	c.bytes(4, &op.ID)
	c.bytes(5, &op.Routing)
	c.bytes(6, &op.Source)
	c.optional(7, &op.Version)
	c.optional(8, &op.IfSeqNo)
	c.optional(9, &op.IfPrimaryTerm)
	if op.Action == bulk.Update {
		if c.reading {
			op.Change = new(bulk.Change)
		}
		c.change(op.Change)
	}
	c.end()
}

func (c *codec) change(change *bulk.Change) {
	c.bytes(10, &change.Doc)
	c.bytes(11, &change.Upsert)
	c.flag(12, &change.ScriptedUpsert)
	c.flag(13, &change.IngestsResult)
	c.flag(14, &change.DetectNoop)
	number(c, 15, &change.RetryOnConflict)
	hasScript := change.Script != nil
	c.flag(16, &hasScript)
	if !hasScript {
		return
	}
	if c.reading {
		change.Script = new(script.Script)
	}
	c.text(17, &change.Script.ID)
	c.text(18, &change.Script.Lang)
	c.text(19, &change.Script.Source)
	c.bytes(20, &change.Script.Params)
}

func (c *codec) result(op *Op) {
	number(c, 1, &op.Outcome)
	number(c, 2, &op.version)
	number(c, 3, &op.seqNo)
	number(c, 4, &op.term)
	c.bytes(5, &op.fetched)
	c.end()
}

func (c *codec) end() {
	switch {
	case !c.reading:
		c.data = append(c.data, 0)
	case c.err != nil:
	case len(c.data) == 0:
		c.err = errTruncated
	case c.data[0] != 0:
		c.err = errUnknownField
	default:
		c.data = c.data[1:]
	}
}

// optional is the one field that is written also if its value is zero.
func (c *codec) optional(key byte, o *bulk.Optional) {
	if !c.reading {
		if o.Set {
			c.data = binary.AppendVarint(append(c.data, key), o.Value)
		}
		return
	}
	*o = bulk.Optional{}
	if len(c.data) == 0 || c.data[0] != key {
		return
	}
	value, size := binary.Varint(c.data[1:])
	if size <= 0 {
		c.err = errTruncated
		return
	}
	*o, c.data = bulk.Optional{Set: true, Value: value}, c.data[1+size:]
}

func number[N ~uint8 | ~int | ~int64](c *codec, key byte, n *N) {
	field := bulk.Optional{Set: *n != 0, Value: int64(*n)}
	c.optional(key, &field)
	*n = N(field.Value)
}

func (c *codec) flag(key byte, set *bool) {
	field := bulk.Optional{Set: *set}
	c.optional(key, &field)
	*set = field.Set
}

// bytes reads empty as nil, and points into the message.
func (c *codec) bytes(key byte, b *[]byte) {
	size := len(*b)
	number(c, key, &size)
	switch {
	case !c.reading:
		c.data = append(c.data, *b...)
	case size < 0 || size > len(c.data):
		c.err = errTruncated
	case size == 0:
		*b = nil
	default:
		*b, c.data = c.data[:size:size], c.data[size:]
	}
}

func (c *codec) text(key byte, s *string) {
	data := []byte(*s)
	c.bytes(key, &data)
	if c.reading {
		*s = string(data)
	}
}
