package placement

import (
	"encoding/json"
	"fmt"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/dsl/template"
)

type metadataView struct {
	ClusterUUID  string `json:"cluster_uuid"`
	Committed    bool   `json:"cluster_uuid_committed"`
	Coordination struct {
		Voters []string `json:"last_committed_config"`
	} `json:"cluster_coordination"`
	Indices   map[string]indexMetadata   `json:"indices"`
	Templates map[string]json.RawMessage `json:"templates"`

	Scripts map[string]json.RawMessage `json:"stored_scripts,omitempty"`
	Ingest  map[string][]pipelineView  `json:"ingest,omitempty"`

	// Each of these maps has one key, which is the same as its own JSON name.
	IndexTemplates map[string]map[string]json.RawMessage `json:"index_template,omitempty"`
	Components     map[string]map[string]json.RawMessage `json:"component_template,omitempty"`
	Streams        map[string]map[string]streamView      `json:"data_stream,omitempty"`
}

type streamView struct {
	Name       string            `json:"name"`
	Timestamp  map[string]string `json:"timestamp_field"`
	Indices    []backingIndex    `json:"indices"`
	Generation int               `json:"generation"`
	Hidden     bool              `json:"hidden"`
	Meta       json.RawMessage   `json:"_meta,omitempty"`
}

type backingIndex struct {
	Name string `json:"index_name"`
	UUID string `json:"index_uuid"`
}

type pipelineView struct {
	ID     string          `json:"id"`
	Config json.RawMessage `json:"config"`
}

type indexMetadata struct {
	MappingVersion  int64            `json:"mapping_version"`
	SettingsVersion int64            `json:"settings_version"`
	RoutingShards   int              `json:"routing_num_shards"`
	State           string           `json:"state"`
	Settings        json.RawMessage  `json:"settings"`
	Mappings        json.RawMessage  `json:"mappings"`
	Aliases         []string         `json:"aliases"`
	PrimaryTerms    map[int]int64    `json:"primary_terms"`
	InSync          map[int][]string `json:"in_sync_allocations"`
}

func (s *Service) viewMetadata(st *state.State, r *StateRequest) *metadataView {
	view := &metadataView{
		ClusterUUID: st.UUID, Committed: st.UUID != "", Indices: map[string]indexMetadata{}, Templates: map[string]json.RawMessage{},
	}
	view.Coordination.Voters = s.node.Master.Voters()
	for _, ix := range r.Indices {
		view.Indices[ix.Name] = describeIndex(ix, r.FlatSettings)
	}
	if r.Filtered {
		return view
	}
	view.Templates = templates(st, template.Legacy, r.FlatSettings)
	view.IndexTemplates = map[string]map[string]json.RawMessage{"index_template": templates(st, template.Index, r.FlatSettings)}
	view.Components = map[string]map[string]json.RawMessage{"component_template": templates(st, template.Component, r.FlatSettings)}
	view.Streams = map[string]map[string]streamView{"data_stream": streams(st)}
	view.Scripts = bodies(st, state.Scripts)
	view.Ingest = map[string][]pipelineView{}
	for d := range st.Definitions(state.Pipelines) {
		view.Ingest["pipeline"] = append(view.Ingest["pipeline"], pipelineView{d.Name, d.Body})
	}
	return view
}

func bodies(st *state.State, kind state.Kind) map[string]json.RawMessage {
	byName := map[string]json.RawMessage{}
	for d := range st.Definitions(kind) {
		byName[d.Name] = d.Body
	}
	return byName
}

func templates(st *state.State, kind template.Kind, flat bool) map[string]json.RawMessage {
	byName := map[string]json.RawMessage{}
	for t := range st.Templates(kind) {
		// This cannot fail, as its parts were read from JSON.
		byName[t.Name], _ = t.JSON(flat)
	}
	return byName
}

func streams(st *state.State) map[string]streamView {
	byName := map[string]streamView{}
	for stream := range st.Streams.All() {
		view := streamView{
			Name: stream.Name, Timestamp: map[string]string{"name": "@timestamp"}, Indices: nil, Generation: stream.Generation,
			Hidden: stream.Hidden, Meta: stream.Meta,
		}
		for _, name := range stream.Indices {
			view.Indices = append(view.Indices, backingIndex{name, st.Indices.Get(name).UUID})
		}
		byName[stream.Name] = view
	}
	return byName
}

func describeIndex(ix *state.Index, flat bool) indexMetadata {
	m := indexMetadata{
		MappingVersion: ix.MappingVersion, SettingsVersion: ix.SettingsVersion, RoutingShards: ix.RoutingShards,
		State: ix.Status(), Settings: ix.Settings.AppendJSON(nil, flat),
		Mappings: fmt.Appendf(nil, `{"_doc":%s}`, ix.Mapping.JSON()), Aliases: []string{}, PrimaryTerms: map[int]int64{},
		InSync: map[int][]string{},
	}
	for _, alias := range ix.Aliases {
		m.Aliases = append(m.Aliases, alias.Name)
	}
	for number, sh := range ix.Shards {
		m.PrimaryTerms[number] = sh.Term
		m.InSync[number] = []string{}
		for _, member := range sh.InSync {
			m.InSync[number] = append(m.InSync[number], member.ID)
		}
	}
	return m
}
