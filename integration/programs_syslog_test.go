package integration

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

const rsyslogConfig = `global(workDirectory="%[1]s")
module(load="imfile")
module(load="omelasticsearch")
input(type="imfile" file="%[1]s/app.log" tag="app")
template(name="event" type="list" option.jsonf="on") {
	property(outname="@timestamp" name="timereported" dateFormat="rfc3339" format="jsonf")
	property(outname="message" name="msg" format="jsonf")
}
if $syslogtag == "app" then {
	action(type="omelasticsearch" server="%[2]s" template="event" searchIndex="syslog-bulk" searchType="" bulkmode="on")
	action(type="omelasticsearch" server="%[2]s" template="event" searchIndex="syslog-single" searchType="_doc")
}
`

func checkRsyslog(t *testing.T, c nodetest.Client) {
	dir := t.TempDir()
	config := filepath.Join(dir, "rsyslog.conf")
	writeFile(t, config, fmt.Sprintf(rsyslogConfig, dir, c.URL))
	writeFile(t, filepath.Join(dir, "app.log"), strings.Repeat("user \"ann\" logged in\ndisk C:\\ is full\n", 40))
	serve(t, debianCommand(t, "usr/sbin/rsyslogd", "-n", "-i", "NONE", "-f", config, "-M", debianPath(t, "usr/lib/*-linux-gnu/rsyslog")))
	for _, index := range []string{"/syslog-bulk", "/syslog-single"} {
		eventually(t, index, func() bool { return c.Do("GET", index+"/_count", "").Get("count") == "80" })
		c.Must("POST", index+"/_refresh", "")
		c.Do("GET", index+"/_search?q=message:ann+AND+@timestamp:[now-1h+TO+*]&default_operator=AND", "").
			Expect(200, "hits.total.value", "40", "hits.hits.0._source.message", `user "ann" logged in`)
	}
}

const syslogNGConfig = `@version: current
@include "%[3]s/elasticsearch/elastic-http.conf"
options { keep-hostname(yes); use-dns(no); dns-cache(no); };
log {
	source { file("%[1]s/app.log" flags(syslog-protocol)); };
	destination { elasticsearch-http(url("%[2]s/_bulk") index("syslog-ng-${YEAR}") type("") batch-timeout(100)); };
	flags(flow-control);
};
`

func checkSyslogNG(t *testing.T, c nodetest.Client) {
	dir := t.TempDir()
	config := filepath.Join(dir, "syslog-ng.conf")
	writeFile(t, config, fmt.Sprintf(syslogNGConfig, dir, c.URL, debianPath(t, "usr/share/syslog-ng/include/scl")))
	writeFile(t, filepath.Join(dir, "app.log"),
		strings.Repeat("<38>1 2024-06-01T12:00:00+02:00 gate sshd 71 - - user \"Zoë\" logged in\n", 150)+
			strings.Repeat("<27>1 2025-06-01T12:00:00Z store backup 9 - - disk C:\\ is full\n", 100))
	serve(t, debianCommand(t, "usr/sbin/syslog-ng", "--foreground", "--stderr", "--no-caps", "--cfgfile="+config,
		"--module-path="+debianPath(t, "usr/lib/syslog-ng/[0-9]*"), "--persist-file="+filepath.Join(dir, "persist"),
		"--pidfile="+filepath.Join(dir, "pid"), "--control="+filepath.Join(dir, "control")))

	eventually(t, "every line", func() bool { return c.Do("GET", "/syslog-ng-*/_count", "").Get("count") == "250" })
	c.Must("POST", "/syslog-ng-*/_refresh", "")
	c.Do("GET", "/syslog-ng-*/_search", `{"query":{"match":{"MESSAGE":"zoë"}},"docvalue_fields":["@timestamp"]}`).
		Expect(200, "hits.total.value", "150", "hits.hits.0._index", "syslog-ng-2024", "hits.hits.0._source.HOST", "gate",
			"hits.hits.0._source.MESSAGE", `user "Zoë" logged in`, "hits.hits.0.fields.@timestamp.0", "2024-06-01T10:00:00.000Z")
	c.Do("GET", "/syslog-ng-*/_search?q=PRIORITY:err+AND+FACILITY:daemon", "").
		Expect(200, "hits.total.value", "100", "hits.hits.0._index", "syslog-ng-2025", "hits.hits.0._source.MESSAGE", `disk C:\ is full`)
}
