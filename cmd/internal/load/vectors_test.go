package load

import (
	"net/http"
	"strings"
	"testing"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/server/nodetest"
)

func TestVectors(t *testing.T) {
	node := nodetest.Start(t)
	server, _ := client.New(node.URL, client.Access{})
	node.Must("PUT", "/mapped", `{"mappings":{"properties":{"v":{"type":"dense_vector","dims":2}}}}`)
	long := "[" + strings.Repeat("0.25,", 127) + "-1e-3]"
	for index, c := range map[string]struct{ input, want string }{
		"mapped": {"n,v\n1,\"[0.1, 0.2]\"\n2,\"[ 1. \n -2.5e-01]\"\n3,\"{3,4}\"\n4,\n", "[0.1,0.2],[1,-2.5e-01],[3,4]"},
		"csv":    {"n,v\n1,\"" + long + "\"\n", long},
		"tsv":    {"n\tv\n1\t" + long + "\n", long},
		"ndjson": {`{"v":` + long + "}\n", long},
		"json":   {"\ufeff[\r\n {\"v\": " + strings.ReplaceAll(long, ",", ",\r\n  ") + "}\r\n]", long},
	} {
		var out strings.Builder
		if err := Run(t.Context(), server, Options{Index: index}, strings.NewReader(c.input), &out); err != nil {
			t.Errorf("%s: %v %s", index, err, &out)
		}
		node.Do("GET", "/"+index+"/_mapping", "").Expect(http.StatusOK, index+".mappings.properties.v.type", "dense_vector")
		got := node.Do("GET", "/"+index+"/_search?q=_exists_:v", "").Get("hits.hits.*._source.v")
		if strings.Join(strings.Fields(got), "") != c.want {
			t.Errorf("%s: loaded %s", index, got)
		}
	}
}

func FuzzReadVector(f *testing.F) {
	for _, seed := range []string{"[1,2]", "{1. -2e3}", `[1],"a":[2]`, "[1,,2]", "[1 2,3]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		var numbers []json.Number
		if list, dims := readVector(value); dims > 0 && (json.Unmarshal([]byte(list), &numbers) != nil || len(numbers) != dims) {
			t.Errorf("%q gave %q", value, list)
		}
	})
}
