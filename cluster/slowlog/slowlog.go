// Package slowlog reports the searches and writes that take longer on a shard
// than its index's settings allow. Its fields have Elasticsearch's names.
package slowlog

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat/settings"
)

// LevelTrace is the level below slog's debug.
const LevelTrace = slog.LevelDebug - 4

// maxSearchSource keeps a search with a huge body from filling the log.
const maxSearchSource = 64 << 10

var levels = [len(settings.SlowLevels)]slog.Level{slog.LevelWarn, slog.LevelInfo, slog.LevelDebug, LevelTrace}

// Phase is a part of a search.
type Phase string

// The phases that are timed.
const (
	Query Phase = "query"
	Fetch Phase = "fetch"
)

// Log is one shard's slow log under one version of its settings.
type Log struct {
	handler             slog.Handler
	shard               state.ShardID
	values              settings.Values
	query, fetch, index thresholds
}

type thresholds [len(levels)]time.Duration

// New returns a shard's slow log. It parses the thresholds once, so that fast requests need no
// lookup of settings.
func New(log *slog.Logger, shard state.ShardID, values settings.Values) *Log {
	read := func(all settings.Thresholds) (t thresholds) {
		for i, setting := range all {
			t[i] = setting.Get(values)
		}
		return t
	}
	return &Log{
		handler: log.Handler(), shard: shard, values: values, query: read(settings.SlowQuery), fetch: read(settings.SlowFetch),
		index: read(settings.SlowIndex),
	}
}

// passed returns the most severe level whose threshold took has reached.
func (t *thresholds) passed(took time.Duration) (slog.Level, bool) {
	for i, threshold := range t {
		if threshold >= 0 && took >= threshold {
			return levels[i], true
		}
	}
	return 0, false
}

// Search is what is logged of a request.
type Search struct {
	Body   []byte
	Query  string // the parameter q
	Labels []string
}

// Search logs a phase if it was slow.
func (l *Log) Search(ctx context.Context, phase Phase, took time.Duration, s Search) {
	t := &l.query
	if phase == Fetch {
		t = &l.fetch
	}
	level, slow := t.passed(took)
	if !slow {
		return
	}
	r := l.record(ctx, level, "index.search.slowlog."+string(phase), took, settings.SlowSearchUser)
	addText(&r, "elasticsearch.slowlog.id", transport.CallerOf(ctx).OpaqueID)
	addText(&r, "elasticsearch.slowlog.source", prefix(compact(s.Body), maxSearchSource))
	addText(&r, "elasticsearch.slowlog.q", s.Query)
	if len(s.Labels) > 0 {
		r.Add("elasticsearch.slowlog.stats", s.Labels)
	}
	l.write(ctx, r)
}

// TimesDocuments reports whether Document could log anything.
func (l *Log) TimesDocuments() bool { return slices.Max(l.index[:]) >= 0 }

// Document logs the indexing of a document if it was slow.
func (l *Log) Document(ctx context.Context, took time.Duration, id, routing, source []byte) {
	level, slow := l.index.passed(took)
	if !slow {
		return
	}
	r := l.record(ctx, level, "index.indexing.slowlog.index", took, settings.SlowIndexUser)
	addText(&r, "elasticsearch.slowlog.id", string(id))
	addText(&r, "elasticsearch.slowlog.routing", string(routing))
	if settings.SlowIndexReformat.Get(l.values) {
		source = compact(source)
	}
	addText(&r, "elasticsearch.slowlog.source", prefix(source, settings.SlowIndexSource.Get(l.values)))
	l.write(ctx, r)
}

func (l *Log) record(
	ctx context.Context, level slog.Level, logger string, took time.Duration, withUser *settings.Setting[bool],
) slog.Record {
	r := slog.NewRecord(time.Now(), level, "slow", 0)
	r.Add("log.logger", logger, "elasticsearch.index.name", l.shard.Index, "elasticsearch.shard.id", l.shard.Number,
		"elasticsearch.slowlog.took", took.String(), "elasticsearch.slowlog.took_millis", took.Milliseconds())
	if withUser.Get(l.values) {
		addText(&r, "user.name", transport.CallerOf(ctx).User)
	}
	return r
}

// write emits a record whatever the logger's level is, because setting a threshold asks for these
// records.
func (l *Log) write(ctx context.Context, r slog.Record) {
	_ = l.handler.Handle(ctx, r) // there is nowhere to report a log that fails
}

func addText(r *slog.Record, key, text string) {
	if text != "" {
		r.AddAttrs(slog.String(key, text))
	}
}

func compact(source []byte) []byte {
	var out bytes.Buffer
	if json.Compact(&out, source) != nil {
		return source
	}
	return out.Bytes()
}

func prefix(text []byte, characters int) string {
	for i := range string(text) {
		characters--
		if characters < 0 {
			return string(text[:i])
		}
	}
	return string(text)
}
