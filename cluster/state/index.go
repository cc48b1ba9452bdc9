package state

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/analyzer"
	"github.com/taut-search/taut/dsl/mapping"
)

// Index is an index's definition and the whereabouts of its shards.
type Index struct {
	Name, UUID      string
	RoutingShards   int // the size of the routing hash space
	Settings        settings.Values
	SettingsVersion int64
	Mapping         *mapping.Mapping `json:"-"`
	MappingVersion  int64            // grows with anything that changes how documents are parsed
	Aliases         []Alias          // by name
	Shards          []*Shard
}

// IndexID tells an index from earlier and later ones of the same name.
type IndexID struct{ Name, UUID string }

// ID returns the index's id.
func (ix *Index) ID() IndexID { return IndexID{ix.Name, ix.UUID} }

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
	Name, UUID       string
	Settings         settings.Values // validated, under their full names
	Mapping          []byte
	Files            analyzer.Lists // that the analyzers name
	Aliases          []Alias
	At               time.Time
	MaxShardsPerNode int // 0 for no limit
}

func (c *CreateIndex) apply(s *State) error {
	if existing := s.Indices.Get(c.Name); existing != nil {
		if existing.UUID == c.UUID {
			return nil
		}
		return compat.Errorf(http.StatusBadRequest, "resource_already_exists_exception", "index [%s/%s] already exists", c.Name, existing.UUID).
			With("index_uuid", existing.UUID).With("index", c.Name)
	}
	if s.Aliases.Get(c.Name) != nil {
		return compat.Errorf(http.StatusBadRequest, "invalid_index_name_exception", "Invalid index name [%s], already exists as alias", c.Name).
			With("index_uuid", "_na_").With("index", c.Name)
	}
	parsing := mapping.SettingsFrom(c.Settings)
	compiled, err := mapping.Parse(c.Mapping, parsing.WithLists(c.Files).WithLists(s.SynonymLists(parsing.Analysis)))
	if err != nil {
		return err
	}
	shards, replicas := settings.NumberOfShards.Get(c.Settings), settings.NumberOfReplicas.Get(c.Settings)
	if expand := settings.AutoExpandReplicas.Get(c.Settings); expand.Enabled {
		replicas = min(max(len(s.DataNodes())-1, expand.Min), expand.Max)
	}
	if err := s.checkRoom(shards*(1+replicas), c.MaxShardsPerNode); err != nil {
		return err
	}
	ix := &Index{
		Name: c.Name, UUID: c.UUID, RoutingShards: compat.DefaultRoutingShards(shards),
		Mapping: compiled, MappingVersion: 1, SettingsVersion: 1,
		Settings: c.Settings.Merge(settings.Values{
			settings.NumberOfShards.Name:   settings.Text(strconv.Itoa(shards)),
			settings.NumberOfReplicas.Name: settings.Text(strconv.Itoa(replicas)),
		}),
	}
	if settings.NumberOfRoutingShards.IsSet(c.Settings) {
		ix.RoutingShards = settings.NumberOfRoutingShards.Get(c.Settings)
	}
	for range shards {
		sh := new(Shard)
		sh.resize(1+replicas, Absence{Reason: IndexCreated, At: c.At})
		ix.Shards = append(ix.Shards, sh)
	}
	s.Indices = s.Indices.with(ix.Name, ix)
	var aliases UpdateAliases
	for i := range c.Aliases {
		aliases.Actions = append(aliases.Actions, AliasAction{Index: ix.ID(), Add: &c.Aliases[i]})
	}
	return aliases.apply(s)
}

// checkRoom refuses copies beyond cluster.max_shards_per_node.
func (s *State) checkRoom(added, perNode int) error {
	limit := perNode * len(s.DataNodes())
	if limit == 0 || added <= 0 {
		return nil
	}
	present := 0
	for ix := range s.Indices.All() {
		present += len(ix.Shards) * ix.Shards[0].Wanted()
	}
	if present+added <= limit {
		return nil
	}
	return compat.Errorf(http.StatusBadRequest, "validation_exception",
		"Validation Failed: 1: this action would add [%d] shards, but this cluster currently has [%d]/[%d] maximum normal shards open;",
		added, present, limit)
}

// DeleteIndices removes those of the indices that still exist.
type DeleteIndices struct{ Indices []IndexID }

func (c *DeleteIndices) apply(s *State) error {
	for _, id := range c.Indices {
		s.deleteIndex(id)
	}
	return nil
}

func (s *State) deleteIndex(id IndexID) {
	if ix := s.Index(id); ix != nil {
		for _, alias := range ix.Aliases {
			s.group(alias.Name, ix.Name, false)
		}
		s.Indices = s.Indices.without(id.Name)
	}
}

// PutMapping merges fields into mappings: into all of them, or none.
type PutMapping struct {
	Indices []IndexID
	Mapping []byte
	Dynamic bool // the fields come from a document, and give way to any that exist by now
}

func (c *PutMapping) apply(s *State) error {
	merge := (*mapping.Mapping).Merge
	if c.Dynamic {
		merge = (*mapping.Mapping).MergeDynamic
	}
	for _, id := range c.Indices {
		err := s.editIndex(id, func(ix *Index) error {
			merged, err := merge(ix.Mapping, c.Mapping)
			if merged != ix.Mapping {
				ix.Mapping = merged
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

// UpdateSettings merges validated changes into the settings of indices.
type UpdateSettings struct {
	Indices          []IndexID
	Changes          settings.Values
	PreserveExisting bool
	At               time.Time
	MaxShardsPerNode int // 0 for no limit
}

func (c *UpdateSettings) apply(s *State) error {
	for _, id := range c.Indices {
		if err := s.editIndex(id, func(ix *Index) error { return c.update(s, ix) }); err != nil {
			return err
		}
	}
	return nil
}

func (c *UpdateSettings) update(s *State, ix *Index) (err error) {
	updated := ix.Settings.Merge(c.Changes)
	if c.PreserveExisting {
		updated = updated.Merge(ix.Settings)
	}
	replicas := settings.NumberOfReplicas.Get(updated)
	updated = updated.Merge(settings.Values{settings.NumberOfReplicas.Name: settings.Text(strconv.Itoa(replicas))})
	if updated.Equal(ix.Settings) {
		return nil
	}
	if parsing := mapping.SettingsFrom(updated); !parsing.Equal(mapping.SettingsFrom(ix.Settings)) {
		if ix.Mapping, err = mapping.Load(ix.Mapping.JSON(), parsing.WithLists(ix.Mapping.Lists())); err != nil {
			return err
		}
		ix.MappingVersion++
	}
	ix.Settings = updated
	ix.SettingsVersion++

	added := 1 + replicas - ix.Shards[0].Wanted()
	if added != 0 {
		ix.Shards = slices.Clone(ix.Shards)
		for number, sh := range ix.Shards {
			ix.Shards[number] = sh.clone()
			ix.Shards[number].resize(1+replicas, Absence{Reason: ReplicaAdded, At: c.At})
		}
	}
	return s.checkRoom(added*len(ix.Shards), c.MaxShardsPerNode)
}
