package browser

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"github.com/taut-search/taut/server/nodetest"
)

func count(node *nodetest.Node, query string) string {
	return node.Must("GET", "/logs/_count?q="+url.QueryEscape(query), "").Get("count")
}

func TestDiscover(t *testing.T) {
	node := withSample(t)
	b := open(t, node, "")
	b.hits("1546")
	b.see(".histogram", "Documents per hour", "Mar 11")
	newest := b.see(".documents time")
	b.click("#next")
	b.see(".pager", "51–100 of 1,546")
	if b.see(".documents time") == newest {
		t.Error("the second page is the first")
	}

	b.enter("#query", "timeout")
	b.press(input.Enter)
	b.hits(count(node, "timeout"))
	b.see(".documents mark", "Timeout")
	b.click(`[aria-busy=false] .documents summary`)
	b.see(".whole", "_id", "took_ms")
	b.click(`[data-key="service.keyword=payments"]`)
	b.hits(count(node, "timeout AND service:payments"))
	b.click(`.facets [aria-label="Leave out level.keyword warn"]`)
	narrowed := count(node, "timeout AND service:payments AND NOT level:warn")
	b.hits(narrowed)

	b.MustReload()
	b.hits(narrowed)
	b.see(".chips", "service.keyword is payments", "level.keyword is not warn")
	b.click(".heading button")
	b.see("#editor", "GET /logs/_search", "must_not")
	b.pressWith(input.ControlLeft, input.Enter)
	b.see(".output", `"value": `+narrowed)

	b.visit("discover?index=lo*")
	b.hits("1546")
	plot := b.MustElement(".plot").MustShape().Box()
	at := func(hour float64) float64 { return plot.X + plot.Width*hour/72 }
	b.Mouse.MustMoveTo(at(47.5), plot.Y+9).MustDown("left").MustMoveTo(at(24.5), plot.Y+9).MustUp("left")
	b.hits(count(node, "@timestamp:[2025-03-11 TO 2025-03-11]"))
	b.see("#from, #to", "2025-03-11T00:00:00Z|2025-03-12T00:00:00Z")
	b.MustElement("#range").MustSelect("Last hour")
	b.see(".notice", "No documents match")
	b.click(".notice button")
	b.hits("1546")
}

func TestDiscoverByKeyboard(t *testing.T) {
	node := withSample(t)
	b := open(t, node, "")
	b.hits("1546")
	b.press('/')
	b.MustInsertText("level:info")
	b.press(input.Enter)
	b.hits(count(node, "level:info"))
	b.tabTo(".plot")
	b.press(input.Home, input.ArrowRight)
	b.pressWith(input.ShiftLeft, input.ArrowRight, input.ArrowRight)
	inRange := `level:info AND @timestamp:["2025-03-10T01:00:00Z" TO "2025-03-10T04:00:00Z"}`
	b.see(".readout", "01:00:00 to 2025-03-10 04:00:00: "+count(node, inRange)+" documents")
	b.press(input.Enter)
	b.hits(count(node, inRange))
	b.see(".plot:focus")
	b.tabTo(".documents summary")
	b.press(input.Enter)
	b.tabTo(`.whole [aria-label^="Keep only took_ms"]`)
	b.press(input.Enter)
	b.see(".chips", "took_ms is")
	b.tabTo(`a[href="#cluster"]`)
	b.press(input.Enter)
	b.see(".map", "logs")
}

func TestEmptyAndErrorStates(t *testing.T) {
	node := nodetest.Start(t)
	b := open(t, node, "")
	b.see(".notice", "No indices yet", "taut load --url "+node.URL)
	node.Must("PUT", "/bare", "")
	node.Must("PUT", "/a/_doc/1?refresh", `{"n":1}`)
	for _, c := range [][2]string{
		{"index=bare", "no documents yet"},
		{"index=gone", "no such index [gone]"},
		{"index=gone*", "matches [gone*]"},
		{"index=a&q=n:((", "Failed to parse query [n:((]"},
		{"index=a&page=2", "past the last hit"},
		{"index=_scripts", "[_scripts] is not the name of an index"},
		{"index=..", "[..] is not the name of an index"},
		{"index=a/_doc", "a/_doc"},
	} {
		b.visit("discover?" + c[0])
		b.see(".notice", c[1])
	}
	b.visit("requests?DELETE /a")
	b.see("#editor")
	for request := range strings.Lines(b.requests()) {
		if !strings.HasPrefix(request, "GET ") && !strings.HasPrefix(request, "POST /a/_search") &&
			!strings.HasPrefix(request, "POST /bare/_search") {
			t.Error("a link sent ", request)
		}
	}
	node.Stop()
	b.visit("discover?index=a")
	b.see(".notice", "Is the node running?")
}

func TestHistogramSpans(t *testing.T) {
	node := nodetest.Start(t)
	b := open(t, node, "")
	b.see(".notice")
	for i, c := range [][3]string{
		{"2025-01-01T00:00:00Z", "2025-01-01T00:00:00Z", "per millisecond"},
		{"2019-02-03", "2025-01-01", "per month"},
		{"1605-01-16", "1969-03-01", "per 1825 days"},
	} {
		node.Must("POST", fmt.Sprintf("/i%d/_bulk?refresh", i),
			fmt.Sprintf("{\"index\":{}}\n{\"d\":%q}\n{\"index\":{}}\n{\"d\":%q}\n{\"index\":{}}\n{}\n", c[0], c[1]))
		b.visit(fmt.Sprint("discover?index=i", i))
		b.see(".histogram", c[2])
		b.hits("3")
		b.see(".documents time", c[1][:10], "no time")
		b.tabTo(".plot")
		b.press(input.Home)
		b.pressWith(input.ShiftLeft, input.End)
		b.press(input.Enter)
		b.hits("2")
	}
}

func TestEachKindOfFieldFilters(t *testing.T) {
	node := nodetest.Start(t)
	node.Must("PUT", "/a/_doc/1?refresh", `{"n":1}`)
	node.Must("PUT", "/_index_template/t", `{"index_patterns":["events"],"data_stream":{},"template":{"mappings":{"properties":{
		"@timestamp":{"type":"date_nanos"},"ip":{"type":"ip"},"huge":{"type":"unsigned_long"},"parts":{"type":"nested"},"at":{"type":"geo_point"}}}}}`)
	node.Must("POST", "/events/_doc",
		`{"@timestamp":"2025-01-01T00:00:00.123456789Z","ip":"::1","huge":18446744073709551615,"ok":true,"share":0.1,"tag":"",`+
			`"parts":[{"x":1}],"at":[1,2]}`)
	node.Must("POST", "/events/_doc?refresh", `{"@timestamp":"2025-01-02T00:00:00Z"}`)
	b := open(t, node, "")
	b.hits("1")
	b.tabTo("#indices")
	b.press('e')
	for _, field := range []string{"ip", "huge", "ok", "share", "tag"} {
		b.hits("2")
		b.click(`summary[data-key="events/` + field + `"]`)
		b.click(`[data-key^="` + field + `"].value`)
		b.hits("1")
		b.see(".histogram")
		b.click(".chip button")
	}
}

func TestDocumentsStayText(t *testing.T) {
	const (
		script = `<script>console.error('ran')</script>`
		image  = `<img src=/x onerror=console.error('ran')>`
		index  = "a&b='c'%3e"
		big    = "9007199254740993"
	)
	node := nodetest.Start(t)
	for id, n := range []string{big, "9007199254740992"} {
		node.Must("PUT", "/"+url.PathEscape(index)+"/_doc/"+url.PathEscape(fmt.Sprint(image, id))+"?refresh", fmt.Sprintf(
			`{"message":%s,"<b>name</b>":%s,"__proto__":{"constructor":["x"," needle "]},"n":%s,"price":1.50}`,
			quote(script+" needle <em>hay</em> &amp;"), quote(image), n))
	}
	b := open(t, node, "discover?q=needle")
	b.hits("2")
	b.see(".headline", script+" needle <em>hay</em> &amp;")
	if marks := b.see(".documents mark"); marks != "needle|needle|needle|needle" {
		t.Error("the marks are ", marks)
	}
	b.click(`summary[data-key$="/n"]`)
	b.click(`[data-key="n=` + big + `"]`)
	b.hits("1")
	b.click(".documents summary")
	b.see(".whole table", index, image+"0", "<b>name</b>", "__proto__.constructor", big)
	b.see(".whole pre", `"n": `+big, `"price": 1.50`)
	b.see(".facets", "<b>name</b>", image)
	noMarkup := func() {
		t.Helper()
		if b.MustHas("main :is(script, img, em), main .name b") {
			t.Error("a document became markup")
		}
	}
	noMarkup()
	b.visit("cluster")
	b.see(".map", index)
	b.visit("requests")
	b.run("GET /_search # "+image, "200")
	b.see(".output", image, big)
	noMarkup()
	if got := b.MustEval(`() => { console.error = () => {}; try { document.body.innerHTML = 'x' } catch (e) { return e.name } }`).
		Str(); got != "TypeError" {
		t.Error("Trusted Types are not enforced: ", got)
	}
}
