package main

import (
	"fmt"
	"math/rand/v2"
	"time"
)

const accessPipeline = `{"processors":[
{"grok":{"field":"message","patterns":["%{COMBINEDAPACHELOG}"]}},
{"date":{"field":"timestamp","formats":["dd/MMM/yyyy:HH:mm:ss Z"]}},
{"convert":{"field":"bytes","type":"long"}},
{"remove":{"field":["message","timestamp","ident","auth"]}}]}`

const accessProperties = `"@timestamp":{"type":"date"},"clientip":{"type":"ip"},"verb":{"type":"keyword"},"request":{"type":"keyword"},
"httpversion":{"type":"keyword"},"response":{"type":"short"},"bytes":{"type":"long"},"referrer":{"type":"keyword"},"agent":{"type":"keyword"}`

// accessCorpus generates a web server's log, which a pipeline parses and scripts then update.
func accessCorpus(docs int, seed uint64) *corpus {
	c := &corpus{name: "grok", properties: accessProperties, pipeline: accessPipeline}
	rng := rand.New(rand.NewPCG(seed, 2))
	for i := range docs {
		line := fmt.Sprintf(
			`10.%d.%d.%d - - [%s] "%s /api/%s/%d HTTP/1.1" %d %d "https://example.com/%s" "Mozilla/5.0 (X11; Linux x86_64) Firefox/%d.0"`,
			rng.IntN(4), rng.IntN(256), rng.IntN(256), logStart.Add(time.Duration(i)*time.Second).
				Format("02/Jan/2006:15:04:05 -0700"), often(rng, methods),
			often(rng, resources), skewed(rng, 5000), often(rng, statuses), 100+skewed(rng, 500_000), often(rng, resources),
			100+skewed(rng, 30))
		c.add(idOf(i), []byte(`{"message":`+quote(line)+`}`))
	}
	c.endBulk()
	c.classes = []class{{name: "scripted-update", writes: true, next: func(rng *rand.Rand) request {
		return request{"POST", "/" + c.index() + "/_update/" + idOf(rng.IntN(docs)) + "?filter_path=_id,result",
			fmt.Sprintf(`{"script":{"source":"ctx._source.bytes += params.more","params":{"more":%d}}}`, 1+rng.IntN(1000))}
	}}}
	return c
}
