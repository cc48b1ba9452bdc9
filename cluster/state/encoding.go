package state

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/analyzer"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/vfs"
)

// Commands, snapshots and the node's own file are all stored as
//
//	record = version:u8 json crc32c:u32
//
// Version 2 stores an Outcome with each command, which version 1 must not ignore.
const formatVersion = 2

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// EncodeRecord encodes a value as a record, with a version and a checksum.
func EncodeRecord(value any) ([]byte, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	record := append([]byte{formatVersion}, body...)
	return binary.LittleEndian.AppendUint32(record, crc32.Checksum(record, castagnoli)), nil
}

// DecodeRecord verifies and decodes a record. Its errors name origin as the source of the record.
func DecodeRecord(origin string, record []byte, value any) error {
	end := len(record) - crc32.Size
	if end < 1 || crc32.Checksum(record[:end], castagnoli) != binary.LittleEndian.Uint32(record[end:]) {
		return &vfs.CorruptError{Path: origin, Reason: "the checksum does not match"}
	}
	if record[0] > formatVersion {
		return &vfs.VersionError{Path: origin, Found: uint32(record[0]), Known: formatVersion}
	}
	return json.Unmarshal(record[1:end], value)
}

// storedState is the State as a Raft snapshot stores it.
type storedState struct {
	Version         uint64          `json:"Version"`
	Digest          uint64          `json:"Digest,omitempty"`
	Level           int             `json:"Level,omitempty"`
	Tombstones      []string        `json:"Tombstones,omitempty"`
	UUID            string          `json:"UUID"`
	Nodes           []*Node         `json:"Nodes"`
	Indices         []storedIndex   `json:"Indices"`
	Streams         []*DataStream   `json:"Streams"`
	Synonyms        []*SynonymSet   `json:"Synonyms"`
	Catalog         []*Definition   `json:"Catalog"`
	Persistent      settings.Values `json:"Persistent"`
	Transient       settings.Values `json:"Transient"`
	PoliciesStopped bool            `json:"PoliciesStopped"`
}

type storedIndex struct {
	Index   *Index         `json:"Index"`
	Mapping []byte         `json:"Mapping"`
	Lists   analyzer.Lists `json:"Lists,omitempty"`
}

// Encode returns the whole state, as a Raft snapshot stores it.
func (s *State) Encode() ([]byte, error) {
	stored := storedState{
		Version: s.Version, UUID: s.UUID, PoliciesStopped: s.PoliciesStopped, Nodes: slices.Collect(s.Nodes.All()),
		Digest: s.Digest, Level: s.Level, Tombstones: s.Tombstones,
		Persistent: s.Persistent, Transient: s.Transient, Synonyms: slices.Collect(s.Synonyms.All()),
		Catalog: slices.Collect(s.Catalog.All()), Streams: slices.Collect(s.Streams.All()),
	}
	for ix := range s.Indices.All() {
		stored.Indices = append(stored.Indices, storedIndex{ix, ix.Mapping.JSON(), ix.Mapping.Lists()})
	}
	return EncodeRecord(stored)
}

// Decode reverses Encode.
func Decode(data []byte) (*State, error) {
	var stored storedState
	err := DecodeRecord("the snapshot of the cluster state", data, &stored)
	if err != nil {
		return nil, err
	}
	s := &State{
		Version: stored.Version, Digest: stored.Digest, Level: stored.Level, UUID: stored.UUID, Tombstones: stored.Tombstones,
		Persistent: stored.Persistent, Transient: stored.Transient, PoliciesStopped: stored.PoliciesStopped,
	}
	for _, node := range stored.Nodes {
		s.Nodes = s.Nodes.with(node.ID, node)
	}
	for _, set := range stored.Synonyms {
		s.Synonyms = s.Synonyms.with(set.Name, set)
	}
	for _, d := range stored.Catalog {
		if err := s.define(*d); err != nil {
			return nil, fmt.Errorf("the stored %s [%s]: %w", d.Kind, d.Name, err)
		}
	}
	for _, stream := range stored.Streams {
		s.Streams = s.Streams.with(stream.Name, stream)
		for _, alias := range stream.Aliases {
			s.groupStream(alias.Name, stream.Name, true)
		}
	}
	for _, entry := range stored.Indices {
		ix := entry.Index
		// One index's mapping must not stop the cluster. Its shards stay closed, and keep their files.
		ix.Mapping = mapping.Restore(entry.Mapping, mapping.SettingsFrom(ix.Settings).WithLists(entry.Lists))
		s.Indices = s.Indices.with(ix.Name, ix)
		for _, alias := range ix.Aliases {
			s.groupIndex(alias.Name, ix.Name, true)
		}
	}
	return s, nil
}
