package migrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/compat"
)

// object is JSON that is passed on as it came, but for a few keys.
type object = map[string]json.RawMessage

// index is an index as the source describes it.
type index struct {
	Aliases  object `json:"aliases"`
	Mappings object `json:"mappings"`
	Settings object `json:"settings"` // flat

	name      string
	stream    *stream // the data stream that it backs, if that is selected
	documents int64

	publishable bool // its copy is to get its aliases, lifecycle and blocks
	leftAlone   bool // others have written to its copy
}

// setting returns a setting that is not a list, or "".
func (i *index) setting(name string) (value string) {
	_ = json.Unmarshal(i.Settings[name], &value)
	return value
}

// listSource lists the selected indices and data streams. Backing indices come last, in the order
// of their data streams.
func (m *migration) listSource(ctx context.Context) (indices []*index, streams []*stream, err error) {
	var listed []struct{ Index, Status string }
	if err := m.source.Get(ctx, "/_cat/indices?format=json&h=index,status&expand_wildcards=all", &listed); err != nil {
		return nil, nil, err
	}
	offered, err := listStreams(ctx, m.source)
	if err != nil {
		return nil, nil, err
	}
	matched := map[string]bool{}
	closed := map[string]bool{}
	streamOf := map[string]*stream{}
	var plain, backing []string
	for _, s := range offered {
		chosen := m.chooses(s.Name, s.isInternal(), matched)
		for _, name := range s.indexNames() {
			streamOf[name] = s
		}
		if chosen {
			streams = append(streams, s)
			backing = append(backing, s.indexNames()...)
		}
	}
	m.sourceIndices = map[string]bool{}
	m.indices = map[string]*index{}
	for _, row := range listed {
		m.sourceIndices[row.Index] = true
		closed[row.Index] = row.Status == "close"
		s := streamOf[row.Index]
		if m.chooses(row.Index, s != nil && s.isInternal(), matched) && !slices.Contains(streams, s) {
			plain = append(plain, row.Index)
		}
	}
	for _, pattern := range m.Indices {
		if !matched[pattern] {
			return nil, nil, fmt.Errorf("%s has no index or data stream named %s", m.source.URL, pattern)
		}
	}
	slices.Sort(plain)
	for _, name := range slices.Concat(plain, backing) {
		if err := m.reportProblem("index "+name, m.describeSource(ctx, name, streamOf[name], closed[name])); err != nil {
			return nil, nil, err
		}
		found := m.indices[name]
		if found == nil {
			continue
		}
		if slices.Contains(streams, streamOf[name]) {
			found.stream = streamOf[name]
		}
		indices = append(indices, found)
	}
	return indices, streams, nil
}

func (m *migration) describeSource(ctx context.Context, name string, s *stream, closed bool) error {
	if closed {
		return problem("it is closed, so it cannot be read: open it on the source")
	}
	found, err := describe(ctx, m.source, name)
	if err != nil {
		return err
	}
	if err := m.learnAge(ctx, found, s); err != nil {
		return err
	}
	m.indices[name] = found
	return nil
}

// listStreams lists a server's data streams, including hidden ones if the server supports that.
func listStreams(ctx context.Context, server *client.Client) ([]*stream, error) {
	var reply struct {
		Streams []*stream `json:"data_streams"`
	}
	for _, path := range []string{"/_data_stream?expand_wildcards=all", "/_data_stream"} {
		if err := server.Get(ctx, path, &reply); !isAbsent(err) {
			return reply.Streams, err
		}
	}
	return nil, nil
}

// chooses reports whether a name is selected, and records the patterns that match it. A name that
// starts with a dot needs a pattern that does too. Any other internal name needs an explicit
// pattern.
func (m *migration) chooses(name string, internal bool, matched map[string]bool) bool {
	dotted := strings.HasPrefix(name, ".")
	chosen := len(m.Indices) == 0 && !dotted && !internal
	for _, pattern := range m.Indices {
		if compat.Match(pattern, name) && dotted == strings.HasPrefix(pattern, ".") {
			chosen, matched[pattern] = true, true
		}
	}
	return chosen
}

func describe(ctx context.Context, server *client.Client, name string) (*index, error) {
	var reply map[string]*index
	if err := server.Get(ctx, client.Path(name)+"?flat_settings=true", &reply); err != nil {
		return nil, err
	}
	if reply[name] == nil {
		return nil, problem("an alias or a data stream on " + server.URL + " has that name")
	}
	reply[name].name = name
	// This field is added again when the index joins its data stream.
	delete(reply[name].Mappings, "_data_stream_timestamp")
	keepVectorsUnindexed(reply[name].Mappings)
	return reply[name], nil
}

// isAbsent says whether a GET failed because there is no such object, or no such API.
func isAbsent(err error) bool {
	refusal, ok := errors.AsType[*client.Error](err)
	return ok && slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, refusal.Status)
}
