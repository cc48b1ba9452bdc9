package state

import (
	"slices"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/compat"
)

// DataStream is a name for a series of hidden indices, of which the last takes the writes.
type DataStream struct {
	Name       string
	Indices    []string        // never empty
	Generation int             // grows with each change of Indices
	Aliases    []Alias         // by name
	Meta       json.RawMessage `json:",omitempty"`

	Hidden, AllowCustomRouting bool
	RolloverOnWrite            bool
}

// WriteIndex returns the name of the index that takes the writes.
func (d *DataStream) WriteIndex() string { return d.Indices[len(d.Indices)-1] }

// Rollover records that an index stopped taking the writes of an alias or a data stream.
type Rollover struct {
	Target string
	At     time.Time
}

func (s *State) editStream(name string, edit func(*DataStream) error) error {
	stream := s.Streams.Get(name)
	if stream == nil {
		return compat.IndexNotFound(name)
	}
	edited := *stream
	edited.Indices = slices.Clone(edited.Indices)
	if err := edit(&edited); err != nil {
		return err
	}
	s.Streams = s.Streams.with(name, &edited)
	return nil
}

// leaveStream takes an index out of its data stream, if it has one.
func (s *State) leaveStream(ix *Index) error {
	if s.Streams.Get(ix.DataStream) == nil {
		return nil
	}
	return s.editStream(ix.DataStream, func(stream *DataStream) error {
		if stream.WriteIndex() == ix.Name {
			return compat.IllegalArgument("index [%s] is the write index for data stream [%s] and cannot be deleted or removed from it", ix.Name, stream.Name)
		}
		stream.Indices = slices.DeleteFunc(stream.Indices, func(name string) bool { return name == ix.Name })
		return nil
	})
}
