package migrate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/taut-search/taut/engine/vfs"
)

// state is what a run leaves for the next. It never runs ahead of what the target
// has acknowledged, and doing a step twice does no harm.
type state struct {
	Indices map[string]*indexState `json:"indices"`

	file string     // empty to keep nothing
	mu   sync.Mutex // held to change Indices, as shards are copied side by side
}

type indexState struct {
	SourceUUID string  `json:"source_uuid"`
	TargetUUID string  `json:"target_uuid"` // empty while the index is being created
	Next       []int64 `json:"next_seq_no"` // of each shard
	Documents  int64   `json:"documents"`
	Verified   bool    `json:"verified"`
	Done       bool    `json:"done"`
}

func openState(file string) (*state, error) {
	s := &state{Indices: map[string]*indexState{}, file: file}
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return nil, err
	}
	s.Indices = nil
	if json.Unmarshal(text, s) != nil || s.Indices == nil {
		return nil, fmt.Errorf("%s is not the progress of a migration: name another file with --state", file)
	}
	return s, nil
}

// update makes a change, and saves it.
func (s *state) update(change func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if change(); s.file == "" {
		return nil
	}
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return vfs.WriteAtomic(vfs.OS, s.file, text)
}
