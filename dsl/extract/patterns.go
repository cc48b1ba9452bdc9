package extract

import (
	_ "embed"
	"maps"
	"strings"
	"sync"

	"github.com/elastic/go-grok/patterns"

	"github.com/taut-search/taut/compat"
)

// groupSyntax turns named groups as RE2 needs them into grok's.
var groupSyntax = strings.NewReplacer("(?P<", "(?<", "___", ".")

// library is go-grok's patterns, which name their fields by the common schema. They were narrowed
// or loosened to suit RE2, so some are put back to match what Elasticsearch's do.
var library = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	for _, family := range []map[string]string{
		patterns.AWS, patterns.Bind9, patterns.Bro, patterns.Exim, patterns.Firewalls, patterns.HAProxy, patterns.Httpd,
		patterns.Java, patterns.Junos,
		patterns.Maven, patterns.MCollective, patterns.MongoDB, patterns.PostgreSQL, patterns.Rails, patterns.Redis,
		patterns.Ruby, patterns.Squid,
		patterns.Syslog, patterns.Default,
	} {
		for name, body := range family {
			all[name] = groupSyntax.Replace(body)
		}
	}
	maps.Copy(all, map[string]string{
		"BASE10NUM":      `(?<![0-9.+-])(?>[+-]?(?:\d+(?:\.\d+)?|\.\d+))`,
		"BASE16NUM":      `(?<![0-9A-Fa-f])` + all["BASE16NUM"],
		"IPV4":           `(?<!\d)` + all["IPV4"] + `(?!\d)`,
		"IP":             `(?=[0-9A-Fa-f]{0,4}:)%{IPV6}|%{IPV4}`, // the look ahead only saves time
		"TIME":           `(?<!\d)%{HOUR}:%{MINUTE}:%{SECOND}(?!\d)`,
		"SECOND":         `(?:60|[0-5]?\d)(?:[:.,]\d+)?`,
		"MONTHNUM":       `1[0-2]|0?[1-9]`,
		"MONTHNUM2":      all["MONTHNUM"],
		"MONTH":          legacy()["MONTH"] + `|(?i:` + all["MONTH"] + `)`,
		"QUOTEDSTRING":   `(?<!\\)(?:` + all["QUOTEDSTRING"] + "|`(?:[^`\\\\]|\\\\.)*`)",
		"UNIXPATH":       `(?:/[\p{L}\p{N}_%!$@:.,+~-]*)+`,
		"URIPATH":        strings.Replace(all["URIPATH"], "]+)", "]*)", 1),
		"WINPATH":        `(?:[A-Za-z]+:|\\)(?:\\[^\\?*]*)+`,
		"SYSLOGPROG":     `%{PROG:process.name}(?:\[%{POSINT:process.pid:int}\])?`,
		"SYSLOGFACILITY": `<%{NONNEGINT:log.syslog.facility.code:int}.%{NONNEGINT:log.syslog.priority:int}>`,
		"SYSLOGBASE":     strings.Replace(all["SYSLOGBASE"], "host.name", "host.hostname", 1),
	})
	return all
})

var (
	//go:embed data/legacy.txt
	legacyPatterns string
	//go:embed data/legacy_revised.txt
	revisedPatterns string
)

// legacy is the patterns from before the common schema. Each line of their files has a name and a pattern.
var legacy = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	for line := range strings.SplitSeq(legacyPatterns+revisedPatterns, "\n") {
		if name, body, found := strings.Cut(line, " "); found && name != "#" {
			all[name] = body
		}
	}
	return all
})

// builtIn returns a pattern. One that only the other set has serves too, unless it names fields.
func builtIn(name string, ecs bool) (string, error) {
	own, other := legacy, library
	if ecs {
		own, other = library, legacy
	}
	if body, found := own()[name]; found {
		return body, nil
	}
	if body, found := other()[name]; found && !hasFields(body) {
		return body, nil
	}
	return "", compat.IllegalArgument("Unable to find pattern [%s] in Grok's pattern dictionary", name)
}

func hasFields(pattern string) bool {
	for _, parts := range reference().FindAllStringSubmatch(pattern, -1) {
		if parts[2]+parts[4] != "" {
			return true
		}
	}
	return false
}

// Patterns returns the built-in patterns.
func Patterns(ecs bool) map[string]string {
	if ecs {
		return maps.Clone(library())
	}
	return maps.Clone(legacy())
}
