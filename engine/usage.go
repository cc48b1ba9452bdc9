package engine

import (
	"context"

	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/segment"
)

// FieldUsage is the bytes that one field takes on disk.
type FieldUsage = segment.Usage

// DiskUsage is the size of some segments, and that of each field in them.
type DiskUsage struct {
	Bytes  int64
	Fields map[string]FieldUsage
}

// AddField adds to a field's usage.
func (d *DiskUsage) AddField(name string, u FieldUsage) {
	if d.Fields == nil {
		d.Fields = map[string]FieldUsage{}
	}
	u.Add(d.Fields[name])
	d.Fields[name] = u
}

// DiskUsage measures the segments in use, whether searches see them yet or not.
func (e *Engine) DiskUsage(ctx context.Context) (usage DiskUsage, err error) {
	e.mu.RLock()
	current, err := e.current, context.Cause(e.lifetime)
	if err == nil {
		current.Retain()
		defer current.Release()
	}
	e.mu.RUnlock()
	for i := 0; err == nil && i < len(current.Leaves); i++ {
		s := current.Leaves[i].Segment
		usage.Bytes += s.Size()
		if err = context.Cause(ctx); err == nil {
			err = fault.Guard(func() error { return s.EachUsage(usage.AddField) })
		}
	}
	return usage, err
}
