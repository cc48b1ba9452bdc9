package node

import (
	"io"
	"log/slog"
	"time"

	"github.com/taut-search/taut/cluster/slowlog"
	"github.com/taut-search/taut/compat/settings"
)

// NewLogger returns the log that validated settings ask for.
func NewLogger(to io.Writer, values settings.Values) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(settings.LogLevel.Get(values))) // the setting takes only slog's names
	if settings.LogFormat.Get(values) == "json" {
		return slog.New(slog.NewJSONHandler(to, &slog.HandlerOptions{Level: level, ReplaceAttr: inCommonSchema}))
	}
	return slog.New(slog.NewTextHandler(to, &slog.HandlerOptions{Level: level, ReplaceAttr: readable}))
}

// readable spells out the values that slog would show as numbers or in Base64.
func readable(_ []string, a slog.Attr) slog.Attr {
	switch value := a.Value.Any().(type) {
	case slog.Level:
		if value == slowlog.LevelTrace {
			return slog.String(a.Key, "TRACE")
		}
	case []byte:
		return slog.String(a.Key, string(value))
	case time.Duration:
		return slog.String(a.Key, value.String())
	}
	return a
}

// inCommonSchema gives slog's own keys the names of the Elastic Common Schema.
func inCommonSchema(groups []string, a slog.Attr) slog.Attr {
	switch a.Key {
	case slog.TimeKey:
		a.Key = "@timestamp"
	case slog.LevelKey:
		a.Key = "log.level"
	case slog.MessageKey:
		a.Key = "message"
	case "error":
		a.Key = "error.message"
	}
	return readable(groups, a)
}
