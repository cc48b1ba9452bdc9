package engine

import (
	"time"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/merge"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/translog"
	"github.com/taut-search/taut/engine/vfs"
)

// Config is what an Engine is opened with.
type Config struct {
	FS       vfs.FS
	Dir      string
	Settings Settings
	// Buffers and Merges are shared by all engines of a node. If one is nil, the engine gets its own.
	Buffers *BufferBudget
	Merges  *merge.Scheduler
	// NewParser compiles a schema, for replay and for Apply.
	NewParser func(Schema) (Parser, error)
	// FindValues, if not nil, lets merges cut the values that columns hold out of sources.
	FindValues segment.ValueFinder
	// OnFailure, if not nil, is called once, on a goroutine of its own, when the
	// engine fails. From then on it takes no writes.
	OnFailure func(error)
	// Now is the clock that ages deletes. Nil is time.Now.
	Now func() time.Time
}

func (c *Config) now() time.Time {
	if c.Now == nil {
		return time.Now()
	}
	return c.Now()
}

// Parser fills an empty doc from an operation's source. It is called in parallel.
type Parser func(op *Op, doc *document.Doc) error

// Settings can change while an engine runs.
type Settings struct {
	// RefreshInterval is how soon a write becomes searchable; never by itself if not positive.
	RefreshInterval time.Duration
	// AsyncDurability syncs the translog every SyncInterval, and not in WaitDurable.
	AsyncDurability bool
	SyncInterval    time.Duration
	// GCDeletes is how long a deleted id's version is remembered.
	GCDeletes time.Duration
	// FlushThreshold is the size of uncommitted translog that starts a flush.
	FlushThreshold  int64
	BestCompression bool
}

// DefaultSettings returns the settings of a new index.
func DefaultSettings() Settings {
	return Settings{RefreshInterval: time.Second, SyncInterval: 5 * time.Second, GCDeletes: time.Minute, FlushThreshold: 512 << 20}
}

func (s *Settings) compression() segment.Compression {
	if s.BestCompression {
		return segment.Best
	}
	return segment.Fast
}

func (c *Config) storage(s *Settings, compact bool) merge.Storage {
	return merge.Storage{Compression: s.compression(), Compact: compact, FindValues: c.FindValues}
}

type (
	// Op is one numbered write.
	Op = translog.Op
	// Schema is an opaque mapping, which the translog keeps beside its operations.
	Schema = translog.Schema
)

// AppendOp appends an operation in the form that DecodeOp reads.
func AppendOp(dst []byte, op *Op) []byte { return translog.AppendOp(dst, op) }

// DecodeOp returns the bytes after the operation, which points into src.
func DecodeOp(src []byte, op *Op) (rest []byte, err error) { return translog.DecodeOp(src, op) }
