package shard

import (
	"log/slog"
	"sync"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/document"
)

// schemaData is everything that parsing a document depends on, except the hints of its request. It
// is sent with the operations and stored in the translog, so every copy and every replay parses a
// document exactly as the primary did.
type schemaData struct {
	Settings mapping.Settings `json:"Settings"`
	Mapping  json.RawMessage  `json:"Mapping"`
}

func (c *Copy) schemaOf(ix *state.Index) (engine.Schema, error) {
	if cached := c.schema.Load(); cached != nil && cached.Version == ix.MappingVersion {
		return *cached, nil
	}
	data, err := json.Marshal(schemaData{ix.Mapping.Settings(), ix.Mapping.JSON()})
	if err != nil {
		return engine.Schema{}, err
	}
	schema := engine.Schema{Version: ix.MappingVersion, Data: data}
	c.schema.Store(&schema)
	return schema, nil
}

// newParser returns the parser for a schema. It reuses the index's compiled mapping if that is the
// same schema.
func (c *Copy) newParser(schema engine.Schema) (engine.Parser, error) {
	if ix := c.Index(); ix.MappingVersion == schema.Version {
		present, err := c.schemaOf(ix)
		if err == nil && present.Equal(schema) {
			return parserOf(ix.Mapping.Compiled(), c.log), nil
		}
	}
	return compileSchema(schema, c.log)
}

// NewParser compiles a logged schema without the cluster state, as engine.Salvage
// needs. The zero Schema stands for an empty mapping.
func NewParser(schema engine.Schema) (engine.Parser, error) {
	return compileSchema(schema, slog.Default())
}

func compileSchema(schema engine.Schema, log *slog.Logger) (engine.Parser, error) {
	data := schemaData{Settings: mapping.DefaultSettings()}
	if len(schema.Data) > 0 {
		data = schemaData{}
		if err := json.Unmarshal(schema.Data, &data); err != nil {
			return nil, err
		}
	}
	m, err := mapping.Load(data.Mapping, data.Settings)
	if err != nil {
		return nil, err
	}
	return parserOf(m, log), nil
}

// HintsOf returns the engine.Op.Hints of a write that names dynamic templates, or nil if it names
// none.
func HintsOf(templates map[string]string) []byte {
	if len(templates) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(hints{Templates: templates}) // strings always encode
	return encoded
}

// hints is the part of a request that decides how its document is parsed.
type hints struct {
	Templates map[string]string `json:"dynamic_templates"`
}

// parserOf returns a parser that refuses no document, as a primary has accepted each.
func parserOf(m *mapping.Mapping, log *slog.Logger) engine.Parser {
	var warn sync.Once
	return func(op *engine.Op, doc *document.Doc) error {
		in := mapping.Document{ID: op.ID, Routing: op.Routing, Source: op.Source, Compute: perdoc.Compute}
		if len(op.Hints) > 0 {
			var h hints
			if err := json.Unmarshal(op.Hints, &h); err != nil {
				return err
			}
			in.Templates = h.Templates
		}
		if problem := m.IndexAccepted(&in, doc); problem != nil {
			warn.Do(func() {
				log.Warn("a document is kept, but not all of it could be indexed again; _ignored lists such values",
					"id", string(op.ID), "error", problem)
			})
		}
		return nil
	}
}

func engineSettings(values settings.Values) engine.Settings {
	s := engine.DefaultSettings()
	s.RefreshInterval = settings.RefreshInterval.Get(values)
	s.AsyncDurability = settings.TranslogDurability.Get(values) == "async"
	s.SyncInterval = settings.TranslogSyncInterval.Get(values)
	s.GCDeletes = settings.GCDeletes.Get(values)
	s.FlushThreshold = settings.FlushThresholdSize.Get(values)
	s.BestCompression = settings.Codec.Get(settings.WithModeDefaults(values)) == "best_compression"
	return s
}
