package state

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/analyzer"
	"github.com/taut-search/taut/dsl/mapping"
)

// Index holds an index's definition and the routing of its shards.
type Index struct {
	Name            string          `json:"Name"`
	UUID            string          `json:"UUID"`
	RoutingShards   int             `json:"RoutingShards"` // the size of the routing hash space
	Settings        settings.Values `json:"Settings"`
	SettingsVersion int64           `json:"SettingsVersion"`
	Mapping         *mapping.Stored `json:"-"`
	MappingVersion  int64           `json:"MappingVersion"` // grows with anything that changes how documents are parsed
	Aliases         []Alias         `json:"Aliases"`        // by name
	Shards          []*Shard        `json:"Shards"`

	// A closed index keeps its copies allocated and in sync, but serves no documents.
	Closed bool    `json:"Closed,omitempty"`
	Origin *Origin `json:"Origin,omitempty"` // nil if it began empty

	DataStream string     `json:"DataStream,omitempty"` // the data stream that the index backs, if any
	Rollovers  []Rollover `json:"Rollovers,omitempty"`
	Lifecycle  Progress   `json:"Lifecycle"`
}

// IndexID tells an index from earlier and later ones of the same name.
type IndexID struct {
	Name string `json:"Name"`
	UUID string `json:"UUID"`
}

// ID returns the index's id.
func (ix *Index) ID() IndexID { return IndexID{ix.Name, ix.UUID} }

// Status returns Elasticsearch's word for whether the index is open.
func (ix *Index) Status() string {
	if ix.Closed {
		return "close"
	}
	return "open"
}

// Created returns when the index was created.
func (ix *Index) Created() time.Time {
	millis, _ := strconv.ParseInt(ix.Settings[creationDate].Text, 10, 64)
	return time.UnixMilli(millis)
}

const creationDate = "index.creation_date"

// Revision grows with each change of the index's settings or mapping.
func (ix *Index) Revision() int64 { return ix.SettingsVersion + ix.MappingVersion }

// ShardID returns the id of one of the index's shards.
func (ix *Index) ShardID(number int) ShardID { return ShardID{ix.Name, ix.UUID, number} }

// editIndex replaces an index by a shallow copy that edit has changed.
func (s *State) editIndex(id IndexID, edit func(*Index) error) error {
	ix, err := s.mustIndex(id)
	if err != nil {
		return err
	}
	edited := *ix
	if err := edit(&edited); err != nil {
		return err
	}
	s.Indices = s.Indices.with(ix.Name, &edited)
	return nil
}

// CreateIndex adds an index whose copies are all unassigned.
type CreateIndex struct {
	Name             string          `json:"Name"`
	UUID             string          `json:"UUID"`
	Settings         settings.Values `json:"Settings"` // validated, under their full names
	Mapping          []byte          `json:"Mapping"`
	Files            analyzer.Lists  `json:"Files"` // the word lists that the analyzers name
	Aliases          []Alias         `json:"Aliases"`
	At               time.Time       `json:"At"`
	MaxShardsPerNode int             `json:"MaxShardsPerNode"` // 0 for no limit

	Origin        *Origin `json:"Origin,omitempty"`
	RoutingShards int     `json:"RoutingShards,omitempty"` // taken from the origin; 0 leaves it to the settings

	// Stored says that Mapping is that of an existing index, and so is not checked like a new one.
	Stored bool `json:"Stored,omitempty"`
}

// ID returns the id of the new index.
func (c *CreateIndex) ID() IndexID { return IndexID{c.Name, c.UUID} }

func (c *CreateIndex) apply(s *State) error {
	if s.Index(c.ID()) != nil {
		return nil
	}
	if err := s.checkNameFree(c.Name); err != nil {
		return err
	}
	compiled, err := c.compileMapping(s)
	if err != nil {
		return err
	}
	shards := settings.NumberOfShards.Get(c.Settings)
	replicas := settings.NumberOfReplicas.Get(c.Settings)
	if expand := settings.AutoExpandReplicas.Get(c.Settings); expand.Enabled {
		replicas = min(max(len(s.DataNodes())-1, expand.Min), expand.Max)
	}
	if err := s.checkShardLimit(shards*(1+replicas), c.MaxShardsPerNode); err != nil {
		return err
	}
	ix := &Index{
		Name: c.Name, UUID: c.UUID, RoutingShards: compat.DefaultRoutingShards(shards),
		Mapping: mapping.Store(compiled), MappingVersion: 1, SettingsVersion: 1, Origin: c.Origin,
		Settings: c.Settings.Merge(settings.Values{
			settings.NumberOfShards.Name:   settings.Text(strconv.Itoa(shards)),
			settings.NumberOfReplicas.Name: settings.Text(strconv.Itoa(replicas)),
		}),
	}
	ix.RoutingShards = cmp.Or(c.RoutingShards, settings.NumberOfRoutingShards.Get(c.Settings), ix.RoutingShards)
	for range shards {
		sh := new(Shard)
		sh.resize(1+replicas, UnassignedInfo{Reason: IndexCreated, At: c.At})
		ix.Shards = append(ix.Shards, sh)
	}
	s.Indices = s.Indices.with(ix.Name, ix)
	var aliases UpdateAliases
	for i := range c.Aliases {
		aliases.Actions = append(aliases.Actions, AliasAction{Index: ix.ID(), Add: &c.Aliases[i]})
	}
	// This also checks the origin.
	return aliases.apply(s)
}

func (c *CreateIndex) compileMapping(s *State) (*mapping.Mapping, error) {
	parsing := mapping.SettingsFrom(c.Settings)
	parsing = parsing.WithLists(c.Files).WithLists(s.SynonymLists(parsing.Analysis))
	if !c.Stored {
		return mapping.Parse(c.Mapping, parsing)
	}
	loaded, err := mapping.Load(c.Mapping, parsing)
	if err != nil {
		return nil, err
	}
	return loaded, loaded.CheckSettings()
}

func (s *State) checkNameFree(name string) error {
	if existing := s.Indices.Get(name); existing != nil {
		return compat.Errorf(http.StatusBadRequest, "resource_already_exists_exception", "index [%s/%s] already exists",
			name, existing.UUID).
			With("index_uuid", existing.UUID).With("index", name)
	}
	if s.Streams.Get(name) != nil {
		return compat.Errorf(http.StatusBadRequest, "resource_already_exists_exception", "data_stream [%s] already exists", name)
	}
	if s.Aliases.Get(name) != nil {
		return compat.Errorf(http.StatusBadRequest, "invalid_index_name_exception",
			"Invalid index name [%s], already exists as alias", name).
			With("index_uuid", "_na_").With("index", name)
	}
	return nil
}

// Has reports whether an index, alias or data stream has a name.
func (s *State) Has(name string) bool {
	return s.Indices.Get(name) != nil || s.Aliases.Get(name) != nil || s.Streams.Get(name) != nil
}

// WantedCopies returns the number of copies that count towards cluster.max_shards_per_node. It
// includes closed indices, because their copies stay open.
func (s *State) WantedCopies() (copies int) {
	for ix := range s.Indices.All() {
		copies += len(ix.Shards) * ix.Shards[0].Wanted()
	}
	return copies
}

// checkShardLimit returns an error if adding copies would exceed cluster.max_shards_per_node.
func (s *State) checkShardLimit(added, perNode int) error {
	limit := perNode * len(s.DataNodes())
	if limit == 0 || added <= 0 {
		return nil
	}
	present := s.WantedCopies()
	if present+added <= limit {
		return nil
	}
	return compat.Errorf(http.StatusBadRequest, "validation_exception",
		"Validation Failed: 1: this action would add [%d] shards, but this cluster currently has [%d]/[%d] maximum normal shards open;",
		added, present, limit)
}

// DeleteIndices removes those of the indices that still exist.
type DeleteIndices struct {
	Indices []IndexID `json:"Indices"`
}

func (c *DeleteIndices) apply(s *State) error {
	for _, id := range c.Indices {
		if err := s.deleteIndex(id); err != nil {
			return err
		}
	}
	return s.checkOrigins()
}

func (s *State) deleteIndex(id IndexID) error {
	ix := s.Index(id)
	if ix == nil {
		return nil
	}
	if err := s.checkNotHeld("delete", id); err != nil {
		return err
	}
	if err := s.leaveStream(ix); err != nil {
		return err
	}
	for _, alias := range ix.Aliases {
		s.groupIndex(alias.Name, ix.Name, false)
	}
	s.Indices = s.Indices.without(id.Name)
	s.addTombstone(id.UUID)
	return nil
}

// SetClosed closes or opens indices.
type SetClosed struct {
	Indices []IndexID `json:"Indices"`
	Closed  bool      `json:"Closed"`
}

func (c *SetClosed) apply(s *State) error {
	for _, id := range c.Indices {
		if ix := s.Index(id); ix != nil && c.Closed && !ix.Closed {
			if err := s.checkNotHeld("close", id); err != nil {
				return err
			}
		}
		if err := s.editIndex(id, func(ix *Index) error { ix.Closed = c.Closed; return nil }); err != nil {
			return err
		}
	}
	return s.checkOrigins()
}

// TakesWrites is false if the index is closed or has a write block. Primaries check it before each
// write, so the documents of such an index cannot change.
func (ix *Index) TakesWrites() bool {
	return !ix.Closed && !settings.BlockWrite.Get(ix.Settings) && !settings.BlockReadOnly.Get(ix.Settings)
}

// PutMapping merges fields into the mappings of indices. It changes all of them, or none.
type PutMapping struct {
	Indices []IndexID `json:"Indices"`
	Mapping []byte    `json:"Mapping"`
	Dynamic bool      `json:"Dynamic"` // the fields come from a document; existing fields of the same name win
}

func (c *PutMapping) apply(s *State) error {
	merge := (*mapping.Mapping).Merge
	if c.Dynamic {
		merge = (*mapping.Mapping).MergeDynamic
	}
	for _, id := range c.Indices {
		err := s.editIndex(id, func(ix *Index) error {
			current := ix.Mapping.Compiled()
			merged, err := merge(current, c.Mapping)
			if err == nil && merged != current {
				ix.Mapping = mapping.Store(merged)
				ix.MappingVersion++
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// recompile gives the index's mapping other settings.
func (ix *Index) recompile(parsing mapping.Settings) error {
	loaded, err := mapping.Load(ix.Mapping.JSON(), parsing)
	if err != nil {
		return err
	}
	ix.Mapping = mapping.Store(loaded)
	ix.MappingVersion++
	return loaded.Analyzers().Check()
}

// UpdateSettings merges validated changes into the settings of indices.
type UpdateSettings struct {
	Indices          []IndexID                 `json:"Indices"`
	Changes          settings.Values           `json:"Changes"`
	PreserveExisting bool                      `json:"PreserveExisting"`
	Files            map[string]analyzer.Lists `json:"Files,omitempty"` // by index, if its analyzers change
	At               time.Time                 `json:"At"`
	MaxShardsPerNode int                       `json:"MaxShardsPerNode"` // 0 for no limit

	// KeepAge preserves an index's age when its policy changes. Commands from the first release do
	// not set it.
	KeepAge bool `json:"KeepAge,omitempty"`
}

func (c *UpdateSettings) apply(s *State) error {
	for _, id := range c.Indices {
		if err := s.editIndex(id, func(ix *Index) error { return c.update(s, ix) }); err != nil {
			return err
		}
	}
	return s.checkOrigins()
}

// Updated returns the settings that an index would have.
func (c *UpdateSettings) Updated(ix *Index) settings.Values {
	if c.PreserveExisting {
		return ix.Settings.Merge(c.Changes).Merge(ix.Settings)
	}
	return ix.Settings.Merge(c.Changes)
}

func (c *UpdateSettings) update(s *State, ix *Index) error {
	updated := c.Updated(ix)
	replicas := settings.NumberOfReplicas.Get(updated)
	updated = updated.Merge(settings.Values{settings.NumberOfReplicas.Name: settings.Text(strconv.Itoa(replicas))})
	if updated.Equal(ix.Settings) {
		return nil
	}
	if err := s.checkNewEnd(ix, updated); err != nil {
		return err
	}
	if parsing := mapping.SettingsFrom(updated); !parsing.Equal(mapping.SettingsFrom(ix.Settings)) {
		lists := ix.Mapping.Lists()
		if files, reread := c.Files[ix.Name]; reread {
			lists = files.With(s.SynonymLists(parsing.Analysis))
		}
		if err := ix.recompile(parsing.WithLists(lists)); err != nil {
			return err
		}
	}
	if settings.PolicyName.Get(updated) != settings.PolicyName.Get(ix.Settings) {
		ix.Lifecycle = ix.Lifecycle.Restarted()
		if !c.KeepAge {
			ix.Lifecycle = Progress{}
		}
	}
	ix.Settings = updated
	ix.SettingsVersion++

	added := 1 + replicas - ix.Shards[0].Wanted()
	if added != 0 {
		ix.Shards = slices.Clone(ix.Shards)
		for number, sh := range ix.Shards {
			ix.Shards[number] = sh.clone()
			ix.Shards[number].resize(1+replicas, UnassignedInfo{Reason: ReplicaAdded, At: c.At})
		}
	}
	return s.checkShardLimit(added*len(ix.Shards), c.MaxShardsPerNode)
}
