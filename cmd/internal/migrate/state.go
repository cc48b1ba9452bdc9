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

// state is the progress that a run saves for the next. It is never ahead of what the target has
// acknowledged, and repeating a step does no harm.
type state struct {
	Indices map[string]*indexState `json:"indices"`
	// Definitions and Streams hold the digests of what was last copied.
	Definitions digests `json:"definitions"`
	Streams     digests `json:"data_streams"` // of their lifecycles and aliases

	file string     // empty to keep nothing
	mu   sync.Mutex // held to change Indices, as shards are copied side by side
}

type indexState struct {
	SourceUUID string  `json:"source_uuid"`
	TargetUUID string  `json:"target_uuid"` // empty while the index is being created
	Next       []int64 `json:"next_seq_no"` // of each shard
	Documents  int64   `json:"documents"`
	Verified   bool    `json:"verified"`
	Done       bool    `json:"done"` // it has been published

	// These hold the highest sequence number of each shard, which any write or deletion raises.
	SourceSeqNos []int64 `json:"source_seq_nos"` // when the copy was verified
	TargetSeqNos []int64 `json:"target_seq_nos"` // when a run left it; nil if that run was interrupted

	// These are digests of what was last applied to the copy.
	Settings digests `json:"settings"`
	Aliases  digests `json:"aliases"`
	Mappings string  `json:"mappings"`
}

func openState(file string) (*state, error) {
	s := &state{Indices: map[string]*indexState{}, Definitions: digests{}, Streams: digests{}, file: file}
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err != nil {
		return nil, err
	}
	s.Indices = nil
	if json.Unmarshal(text, s) != nil || s.Indices == nil || s.Definitions == nil || s.Streams == nil {
		return nil, fmt.Errorf("%s is not the progress of a migration: name another file with --state", file)
	}
	return s, nil
}

// update makes a change, and saves it.
func (s *state) update(change func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	if s.file == "" {
		return nil
	}
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return vfs.WriteAtomic(vfs.OS, s.file, text)
}
