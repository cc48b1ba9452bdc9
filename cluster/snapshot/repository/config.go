package repository

import (
	"errors"
	"net/http"
	"path/filepath"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/parse"
)

var (
	table = &settings.Table{}

	location = settings.Define(table, "location", "", settings.String, settings.Static, "The folder, within path.repo.")
	readOnly = settings.Define(table, "readonly", "false", settings.Bool, settings.Static, "Whether this cluster only restores from it.")
	compress = settings.Define(table, "compress", "true", settings.Bool, settings.Static, "Whether mappings and settings are compressed.")

	chunkSize = settings.Define(table, "chunk_size", "-1", parseChunkSize, settings.Static,
		"The size of the largest file; -1 for no limit.")

	// These tune parts of Elasticsearch that taut does not have, and change no result.
	_ = settings.Define(table, "cache_repository_data", "true", settings.Bool, settings.Static, "Has no effect.")
	_ = settings.Define(table, "io_buffer_size", "128kb", settings.Bytes, settings.Static, "Has no effect.")
	_ = settings.Define(table, "use_for_peer_recovery", "false", settings.Bool, settings.Static, "Has no effect.")

	// MaxSnapshots bounds how many snapshots the repository holds.
	MaxSnapshots = settings.Define(table, "max_number_of_snapshots", "2147483647", settings.AtLeast(1), settings.Static,
		"How many snapshots it may hold.")
	// WriteRate bounds how many bytes a second each node writes to the repository.
	WriteRate = settings.Define(table, "max_snapshot_bytes_per_sec", "40mb", settings.Bytes, settings.Static, "How fast a node writes.")
	// ReadRate is WriteRate for restores.
	ReadRate = settings.Define(table, "max_restore_bytes_per_sec", "0b", settings.Bytes, settings.Static, "How fast a node reads.")
)

func parseChunkSize(name, text string) (int64, error) {
	const smallest = 5 // as in Elasticsearch
	size, err := compat.ParseBytes(name, text)
	if err == nil && size != -1 && size < smallest {
		return 0, settings.Invalid(name, text, "must be >= 5b")
	}
	return size, err
}

// Config is a repository as it is registered.
type Config struct {
	Name     string          `json:"name,omitempty"`
	Type     string          `json:"type"`
	Settings settings.Values `json:"settings"`
	// UUID is the UUID that the folder had when it was registered. It is empty if the repository is
	// read-only. For a registration by the first release, it is empty until the next write.
	UUID string `json:"uuid,omitempty"`
}

// ParseConfig reads and checks the body of a request to register a repository.
func ParseConfig(name string, body []byte) (c Config, err error) {
	given := []byte("{}")
	err = parse.Read(body, func(r *parse.Reader) error {
		return r.Options("repository", parse.Options{
			parse.Var("type", r.String, &c.Type),
			parse.Var("settings", r.Raw, &given),
			parse.Func("uuid", r.Skip),
		})
	})
	c.Name = name
	if err == nil {
		c.Settings, err = settings.FromJSON(given)
	}
	c.Settings = settings.Values{}.Merge(c.Settings)
	switch {
	case err != nil:
		return c, err
	case c.Type == "":
		return c, compat.ValidationFailed("type is missing")
	case c.Type != "fs":
		return c, c.Error(errors.New("repository type [" + c.Type + "] does not exist: taut has only [fs]"))
	case location.Get(c.Settings) == "":
		return c, c.Error(errors.New("missing location"))
	}
	return c, table.Validate(c.Settings)
}

// ReadOnly reports whether this cluster must not change the repository.
func (c Config) ReadOnly() bool { return readOnly.Get(c.Settings) }

// SameLocation reports whether both have the same location setting.
func (c Config) SameLocation(other Config) bool {
	return filepath.Clean(location.Get(c.Settings)) == filepath.Clean(location.Get(other.Settings))
}

// Error wraps an error of the repository's files as a repository_exception. It leaves a
// compat.Error as it is.
func (c Config) Error(err error) error {
	if _, shaped := errors.AsType[*compat.Error](err); shaped || err == nil {
		return err
	}
	return compat.Errorf(http.StatusInternalServerError, "repository_exception", "[%s] %v", c.Name, err)
}
