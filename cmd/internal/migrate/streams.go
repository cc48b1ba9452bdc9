package migrate

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/taut-search/taut/cmd/internal/client"
)

// assemble makes a data stream of its copied indices, by way of an alias.
func (m *migration) assemble(ctx context.Context, s stream) error {
	for _, backing := range s.Indices {
		if saved := m.state.Indices[backing.Name]; saved == nil || !saved.Done {
			return problem("its index " + backing.Name + " was not copied")
		}
	}
	var existing struct {
		Streams []stream `json:"data_streams"`
	}
	err := m.target.Get(ctx, client.Path("_data_stream", s.Name), &existing)
	if err != nil && client.Status(err) != http.StatusNotFound {
		return err
	}
	if len(existing.Streams) == 0 {
		if err := m.convert(ctx, s); err != nil {
			return err
		}
	} else if existing.Streams[0].Indices[0] != s.Indices[0] {
		return problem("taut has another data stream of that name")
	}
	if s.Lifecycle != nil {
		lifecycle := object{"enabled": s.Lifecycle["enabled"], "data_retention": s.Lifecycle["data_retention"], "downsampling": s.Lifecycle["downsampling"]}
		for key, value := range lifecycle {
			if value == nil {
				delete(lifecycle, key)
			}
		}
		if err := m.target.Do(ctx, http.MethodPut, client.Path("_data_stream", s.Name, "_lifecycle"), lifecycle, nil); err != nil {
			return err
		}
	}
	var aliased map[string]index
	if err := m.source.Get(ctx, client.Path(s.Name, "_alias"), &aliased); err != nil && !isAbsent(err) {
		return err
	}
	for name, alias := range aliased[s.Name].Aliases {
		if err := m.target.Do(ctx, http.MethodPut, client.Path(s.Name, "_alias", name), alias, nil); err != nil {
			return err
		}
	}
	m.meter.Printf("data stream %s: assembled from %d indices", s.Name, len(s.Indices))
	return nil
}

func (m *migration) convert(ctx context.Context, s stream) error {
	for n, backing := range s.Indices {
		alias := object{}
		if n == len(s.Indices)-1 {
			alias["is_write_index"] = json.RawMessage("true")
		}
		if err := m.target.Do(ctx, http.MethodPut, client.Path(backing.Name, "_alias", s.Name), alias, nil); err != nil {
			return err
		}
	}
	return m.target.Do(ctx, http.MethodPost, client.Path("_data_stream", "_migrate", s.Name), nil, nil)
}
