package monitor

import (
	"runtime/debug"
	"sync"
)

// Build is which taut this is, in the fields that clients require.
type Build struct {
	Flavor string `json:"build_flavor"`
	Type   string `json:"build_type"`
	Hash   string `json:"build_hash"`
	Date   string `json:"build_date"`
}

// ThisBuild returns the running binary's Build.
var ThisBuild = sync.OnceValue(func() Build {
	b := Build{Flavor: "default", Type: "taut", Hash: "unknown", Date: "1970-01-01T00:00:00Z"}
	if built, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range built.Settings {
			switch setting.Key {
			case "vcs.revision":
				b.Hash = setting.Value
			case "vcs.time":
				b.Date = setting.Value
			}
		}
	}
	return b
})
