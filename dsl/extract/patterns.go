package extract

import (
	"maps"
	"strings"
	"sync"

	"github.com/elastic/go-grok/patterns"

	"github.com/taut-search/taut/compat"
)

// groupSyntax turns named groups as RE2 needs them into grok's.
var groupSyntax = strings.NewReplacer("(?P<", "(?<", "___", ".")

// library is go-grok's patterns. Those were narrowed or loosened to suit RE2, so
// some are put back to match what Elasticsearch's do.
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
		"MONTH":          `(?i:` + all["MONTH"] + `)`,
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

// legacy holds the patterns whose fields are known by their names from before the common schema.
var legacy = map[string]string{
	"SYSLOGPROG":     `%{PROG:program}(?:\[%{POSINT:pid}\])?`,
	"SYSLOGFACILITY": `<%{NONNEGINT:facility}.%{NONNEGINT:priority}>`,
	"SYSLOGBASE":     `%{SYSLOGTIMESTAMP:timestamp} (?:%{SYSLOGFACILITY} )?%{SYSLOGHOST:logsource} %{SYSLOGPROG}:`,
	"SYSLOGBASE2": `(?:%{SYSLOGTIMESTAMP:timestamp}|%{TIMESTAMP_ISO8601:timestamp8601}) (?:%{SYSLOGFACILITY} ` +
		`)?%{SYSLOGHOST:logsource}(?: %{SYSLOGPROG}:)?`,
	"SYSLOGLINE": `%{SYSLOGBASE2} %{GREEDYDATA:message}`,
	"HTTPD_COMMONLOG": `%{IPORHOST:clientip} %{HTTPDUSER:ident} %{HTTPDUSER:auth} \[%{HTTPDATE:timestamp}\] ` +
		`"(?:%{WORD:verb} %{NOTSPACE:request}(?: HTTP/%{NUMBER:httpversion})?|%{DATA:rawrequest})" (?:-|%{NUMBER:response}) (?:-|` +
		`%{NUMBER:bytes})`,
	"HTTPD_COMBINEDLOG": `%{HTTPD_COMMONLOG} %{QS:referrer} %{QS:agent}`,
}

func builtIn(name string, ecs bool) (string, error) {
	body, found := library()[name]
	switch {
	case !ecs && legacy[name] != "":
		return legacy[name], nil
	case !found:
		return "", compat.IllegalArgument("Unable to find pattern [%s] in Grok's pattern dictionary", name)
	case !ecs && hasFields(body):
		return "", compat.Unsupported("The grok pattern [%s] without [ecs_compatibility] set to [v1]", name)
	}
	return body, nil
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
	all := map[string]string{}
	for name := range library() {
		if _, err := (&expander{ecs: ecs}).resolve(name, nil); err == nil {
			all[name], _ = builtIn(name, ecs)
		}
	}
	return all
}
