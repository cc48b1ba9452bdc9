package node_test

import (
	"strings"
	"testing"

	"github.com/taut-search/taut/server/node"
	"github.com/taut-search/taut/server/nodetest"
)

func TestRefusedSettings(t *testing.T) {
	for pairs, want := range map[string]string{
		"network.host=0.0.0.0 bootstrap.password=short": "at least [6]",
		"network.host=::1 bootstrap.password=short":     "",
		"http.prot=1":           "unknown setting [http.prot]",
		"search.max_buckets=-1": "must be >= 0",
		"discovery.type=single-node discovery.seed_hosts=a": "rules out",
	} {
		_, err := node.Resolve(nodetest.Configure(t, strings.Fields(pairs)...).Settings)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", pairs, err, want)
		}
	}
}

func TestOneNodeToAFolder(t *testing.T) {
	first := nodetest.Start(t)
	first.Must("PUT", "/a/_doc/1", `{"x":1}`)
	if _, err := node.Start(first.Config); err == nil {
		t.Fatal("a second node opened the same folder")
	}
	first.Stop()
	nodetest.StartWith(t, first.Config).Do("GET", "/a/_doc/1", "").Expect(200, "_source.x", "1")
}
