package script

import (
	"strings"
	"sync"

	"github.com/taut-search/taut/dsl/painless"
)

// A program takes some tens of times the room of its source.
const (
	maxCachedBytes = 512 << 10
	bytesPerEntry  = 128
)

type cacheKey struct {
	context          *painless.Context
	language, source string
}

// cache holds a process's compiled scripts. When it is full it evicts arbitrary ones, as compiling takes microseconds.
type cache struct {
	mu       sync.Mutex // guards every field
	programs map[cacheKey]*painless.Program
	bytes    int
	stats    CacheStats
}

var programs = cache{programs: map[cacheKey]*painless.Program{}}

// CacheStats counts since the process started.
type CacheStats struct {
	Compilations int64 `json:"compilations"`
	Evictions    int64 `json:"cache_evictions"`
}

// Stats returns the counts of the cache of compiled scripts.
func Stats() CacheStats {
	programs.mu.Lock()
	defer programs.mu.Unlock()
	return programs.stats
}

func (c *cache) compile(key cacheKey) (*painless.Program, error) {
	c.mu.Lock()
	program := c.programs[key]
	c.mu.Unlock()
	if program != nil {
		return program, nil
	}
	key.language, key.source = strings.Clone(key.language), strings.Clone(key.source) // they may be part of a request's buffer
	compile := painless.Compile
	if key.language == Expression {
		compile = painless.CompileExpression
	}
	program, err := compile(key.source, key.context)
	if err == nil {
		c.add(key, program)
	}
	return program, err
}

func (c *cache) add(key cacheKey, program *painless.Program) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stats.Compilations++
	if c.programs[key] != nil {
		return
	}
	c.bytes += len(key.source) + bytesPerEntry
	for old := range c.programs {
		if c.bytes <= maxCachedBytes {
			break
		}
		delete(c.programs, old)
		c.bytes -= len(old.source) + bytesPerEntry
		c.stats.Evictions++
	}
	c.programs[key] = program
}
