package browser

import (
	"flag"
	"path/filepath"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"github.com/taut-search/taut/server/nodetest"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of each view")

// look checks that a view fits a narrow window, and takes its pictures if asked to.
func (b *tab) look(name string) {
	b.t.Helper()
	shoot := func(variant, scheme string) {
		if *screenshots != "" {
			_ = proto.EmulationSetEmulatedMedia{
				Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
			}.Call(b)
			b.MustScreenshot(filepath.Join(*screenshots, name+"-"+variant+".png"))
		}
	}
	b.MustSetViewport(390, 800, 1, false)
	if b.MustEval(`() => [...document.querySelectorAll('html, main, .results')].some((e) => e.scrollWidth > e.clientWidth)`).Bool() {
		b.t.Error(name, " is wider than a narrow window")
	}
	shoot("narrow", "light")
	b.MustSetViewport(1200, 680, 1, false)
	shoot("dark", "dark")
	shoot("light", "light")
}

func TestScreenshots(t *testing.T) {
	node := withSample(t)
	b := open(t, node, "discover?index=logs&q=order OR timeout")
	b.see(".facets", "payments", "web-1", "info", "201")
	b.look("discover")
	b.visit("discover?index=logs&q=timeout&not.level.keyword=warn&from=2025-03-11T12:00:00Z&to=2025-03-11T18:00:00Z")
	b.see(".histogram", "5 minutes")
	b.click(".documents summary")
	b.see(".whole")
	b.look("document")
	b.visit("discover?index=logs&q=level:(")
	b.see(".notice")
	b.look("error")

	b.visit("requests")
	b.see("#editor:focus")
	b.pressWith(input.ControlLeft, input.End)
	b.MustInsertText("\nGET /logs/_search?size=1\n{\n  \"query\": { \"match\": { \"message\": \"timeout\" } }\n}")
	b.pressWith(input.ControlLeft, input.Enter)
	b.see(".status", "200")
	b.look("requests")
	b.click("#history")
	b.look("history")

	nodetest.Start(t, "cluster.name=shop", "node.name=n2", "discovery.seed_hosts="+node.Cluster.Self.Address)
	node.Must("GET", "/_cluster/health?wait_for_nodes=2", "")
	node.Must("PUT", "/orders?wait_for_active_shards=2", `{"settings":{"number_of_shards":3,"number_of_replicas":2}}`)
	b.visit("cluster")
	b.see(".why", "of orders", "n2")
	b.look("cluster")

	b = open(t, nodetest.Start(t, "xpack.security.enabled=true", "xpack.security.http.ssl.enabled=false",
		"bootstrap.password="+nodetest.Password), "")
	b.enter("#secret", nodetest.Password)
	b.look("signin")
	b.press(input.Enter)
	b.see(".notice", "taut load")
	b.look("empty")
}
