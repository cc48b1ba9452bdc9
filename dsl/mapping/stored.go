package mapping

import (
	"bytes"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/cespare/xxhash/v2"

	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/analyzer"
)

// restAfter is how long a compiled mapping must go unused before it is dropped. Compiling it
// again takes a few microseconds for each field.
const restAfter = time.Minute

// Stored is a mapping as an index keeps it. A compiled Mapping is some thirty times the size of its
// JSON, so it is held only while it is in use, and indices with equal mappings share one Stored.
// It is safe for concurrent use.
type Stored struct {
	json     []byte
	settings Settings
	loadErr  error

	held atomic.Pointer[Mapping] // nil while at rest
	used atomic.Bool             // since the last look by rest

	mu    sync.Mutex            // guards the rest, and changes of held
	last  weak.Pointer[Mapping] // while anyone still has it, Compiled returns no other
	loads bool                  // the JSON is known to compile
}

// everyStored maps the hash of a mapping's JSON to a weak.Pointer to the Stored that was last made of it.
var everyStored sync.Map

// Store returns the stored form of a mapping.
func Store(m *Mapping) *Stored {
	return share(m.json, m.settings, func(s *Stored) { s.hold(m) })
}

// Restore returns the stored form of what JSON returned. If that does not load, its LoadErr says why,
// and it compiles to a mapping without fields.
func Restore(data []byte, with Settings) *Stored {
	return share(data, with, func(s *Stored) {
		m := loadOrKeep(data, with)
		s.json, s.loadErr, s.loads = m.json, m.loadErr, m.loadErr == nil
	})
}

// share returns the Stored that has this JSON and these settings, or a new one that complete has filled in.
func share(data []byte, with Settings, complete func(*Stored)) *Stored {
	hash := xxhash.Sum64(data)
	if entry, found := everyStored.Load(hash); found {
		// Only JSON that is known to load may answer for a restored mapping, and none that failed for a compiled one.
		if s := entry.(weak.Pointer[Stored]).Value(); s != nil && bytes.Equal(s.json, data) && s.settings.Equal(with) && s.checkLoads() {
			return s
		}
	}
	s := &Stored{json: data, settings: with}
	complete(s)
	entry := weak.Make(s)
	everyStored.Store(hash, entry)
	runtime.AddCleanup(s, func(hash uint64) { everyStored.CompareAndDelete(hash, entry) }, hash)
	return s
}

// Compiled returns the mapping, and compiles it if it was at rest.
func (s *Stored) Compiled() *Mapping {
	if !s.used.Load() { // a load is cheaper than a store, when all cores search one index
		s.used.Store(true)
	}
	if m := s.held.Load(); m != nil {
		return m
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.last.Value()
	if m == nil {
		m = loadOrKeep(s.json, s.settings)
	}
	if s.held.Load() == nil {
		s.hold(m)
	}
	return m
}

func (s *Stored) hold(m *Mapping) {
	s.last = weak.Make(m)
	s.held.Store(m)
	s.restLater()
}

// restLater starts a timer that does not keep s alive, as a mapping may be replaced many times a second.
func (s *Stored) restLater() {
	later := weak.Make(s)
	time.AfterFunc(restAfter, func() {
		if s := later.Value(); s != nil {
			s.rest()
		}
	})
}

// rest drops the compiled mapping, unless it has been used lately or could not be compiled again.
func (s *Stored) rest() {
	if s.used.Swap(false) {
		s.restLater()
	} else if s.checkLoads() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.held.Store(nil)
	}
}

// checkLoads reports whether the JSON compiles. The first release accepted a few mappings whose JSON does not.
func (s *Stored) checkLoads() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.loads && s.loadErr == nil {
		_, err := Load(s.json, s.settings)
		s.loads = err == nil
	}
	return s.loads
}

// LoadErr is set if Restore could not load the mapping. No shard may serve under it.
func (s *Stored) LoadErr() error { return s.loadErr }

// JSON returns the canonical form of the mapping. It must not be changed.
func (s *Stored) JSON() []byte { return s.json }

// Settings returns what the mapping is compiled with.
func (s *Stored) Settings() Settings { return s.settings }

// Lists returns the word lists that the mapping's analyzers are built from.
func (s *Stored) Lists() analyzer.Lists { return s.settings.Analysis.Lists }

// IsTimeSeries reports whether the index's documents are points.
func (s *Stored) IsTimeSeries() bool { return s.settings.Mode == settings.TimeSeriesMode }
