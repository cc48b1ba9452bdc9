package shard

import (
	"fmt"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/document"
)

// schemaData is all that parsing a document depends on. It travels with the
// operations and rests in the translog, so every copy and every replay parses a
// document exactly as the primary first did.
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

// newParser spares compiling the mapping if the schema is the index's present one.
func (c *Copy) newParser(schema engine.Schema) (engine.Parser, error) {
	if ix := c.Index(); ix.MappingVersion == schema.Version {
		return parserOf(ix.Mapping), nil
	}
	return NewParser(schema)
}

// NewParser compiles a logged schema without the cluster state, as engine.Salvage
// needs. The zero Schema stands for an empty mapping.
func NewParser(schema engine.Schema) (engine.Parser, error) {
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
	return parserOf(m), nil
}

func parserOf(m *mapping.Mapping) engine.Parser {
	return func(op *engine.Op, doc *document.Doc) error {
		addition, err := m.ParseDocument(op.ID, op.Routing, op.Source, doc)
		if err == nil && addition != nil {
			return fmt.Errorf("document [%s] does not fit the mapping that it was written under", op.ID)
		}
		return err
	}
}

func engineSettings(values settings.Values) engine.Settings {
	s := engine.DefaultSettings()
	s.RefreshInterval = settings.RefreshInterval.Get(values)
	s.AsyncDurability = settings.TranslogDurability.Get(values) == "async"
	s.SyncInterval = settings.TranslogSyncInterval.Get(values)
	s.GCDeletes = settings.GCDeletes.Get(values)
	s.FlushThreshold = settings.FlushThresholdSize.Get(values)
	s.BestCompression = settings.Codec.Get(values) == "best_compression"
	return s
}
