package settings

import (
	"math"
	"time"
)

// Settings of a node's log.
var (
	LogLevel = Define(Node, "logger.level", "info", OneOf("debug", "info", "warn", "error", "DEBUG", "INFO", "WARN", "ERROR"), Static,
		"The least important lines that are logged.")
	LogFormat = Define(Node, "logger.format", "text", OneOf("text", "json"), Static,
		"Whether a line of the log is key=value pairs or a JSON object.")
)

// SlowLevels name the thresholds of a slow log, the gravest first.
var SlowLevels = [...]string{"warn", "info", "debug", "trace"}

// Thresholds are a slow log's, one for each of SlowLevels. A negative one is off.
type Thresholds [len(SlowLevels)]*Setting[time.Duration]

// Settings of an index's slow logs.
var (
	SlowQuery = defineThresholds("index.search.slowlog.threshold.query.", "A shard's query phase")
	SlowFetch = defineThresholds("index.search.slowlog.threshold.fetch.", "A shard's fetch phase")
	SlowIndex = defineThresholds("index.indexing.slowlog.threshold.index.", "A document's indexing")

	SlowSearchUser = Define(Index, "index.search.slowlog.include.user", "false", Bool, Dynamic,
		"Whether a slow search is logged with its user.")
	SlowIndexUser = Define(Index, "index.indexing.slowlog.include.user", "false", Bool, Dynamic,
		"Whether a slow document is logged with its user.")
	SlowIndexSource = Define(Index, "index.indexing.slowlog.source", "1000", characters, Dynamic,
		"How many characters of a slow document are logged; true for all, false for none.")
	SlowIndexReformat = Define(Index, "index.indexing.slowlog.reformat", "true", Bool, Dynamic,
		"Whether that document's white space is taken out first.")
)

func defineThresholds(prefix, subject string) (t Thresholds) {
	for i, level := range SlowLevels {
		t[i] = Define(Index, prefix+level, "-1", Duration, Dynamic, subject+" that takes longer is logged at this level.")
	}
	return t
}

func characters(name, text string) (int, error) {
	switch text {
	case "true":
		return math.MaxInt32, nil
	case "false":
		return 0, nil
	}
	return AtLeast(0)(name, text)
}
