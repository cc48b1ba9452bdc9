package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

// load is a mix of requests, and a record of what became of them.
type load struct {
	address         string
	requests, bulks atomic.Int64

	mu       sync.Mutex // guards the rest
	statuses map[int]int
	examples map[int]string // of failures, by status
	whole    []int64        // the bulks of which every document was acknowledged
	single   []string       // the acknowledged ids of the others
}

func (l *load) newClient() *fasthttp.HostClient {
	return &fasthttp.HostClient{Addr: l.address, MaxConns: maxClients, MaxIdemponentCallAttempts: 1, MaxIdleConnDuration: time.Second}
}

// measureCapacity keeps every core busy, with clients that wait for their answers.
func (l *load) measureCapacity(length time.Duration) (perSecond float64) {
	client, start := l.newClient(), time.Now()
	var clients sync.WaitGroup
	for range 4 * runtime.NumCPU() {
		clients.Go(func() {
			for time.Since(start) < length {
				l.next(client)
			}
		})
	}
	clients.Wait()
	return float64(l.requests.Load()) / time.Since(start).Seconds()
}

// offer starts requests at a rate, however slowly they are answered.
func (l *load) offer(perSecond float64, length time.Duration) (sent, dropped int) {
	client, busy := l.newClient(), make(chan struct{}, maxClients)
	var clients sync.WaitGroup
	defer clients.Wait()
	for start := time.Now(); time.Since(start) < length; time.Sleep(time.Millisecond) {
		for due := int(time.Since(start).Seconds() * perSecond); sent+dropped < due; {
			select {
			case busy <- struct{}{}:
				sent++
				clients.Go(func() { l.next(client); <-busy })
			default:
				dropped++
			}
		}
	}
	return sent, dropped
}

func (l *load) next(client *fasthttp.HostClient) {
	switch n := l.requests.Add(1); n % 10 {
	case 0, 1:
		l.bulk(client)
	case 2, 3, 4:
		l.post(client, "/load/_search", fmt.Appendf(nil, `{"query":{"match":{"text":"w%d w%d"}},"highlight":{"fields":{"text":{}}}}`, n%100, n%37))
	case 5, 6:
		l.post(client, "/load/_search", fmt.Appendf(nil, `{"size":0,"query":{"range":{"n":{"gte":%d}}},
			"aggs":{"t":{"terms":{"field":"tag","size":50},"aggs":{"p":{"percentiles":{"field":"n"}}}}}}`, (l.bulks.Load()-100)*bulkSize))
	case 7:
		l.post(client, "/load/_search", fmt.Appendf(nil, `{"size":500,"query":{"term":{"tag":"t%d"}},"sort":{"n":"desc"}}`, n%1000))
	case 8:
		l.post(client, "/load/_mget", fmt.Appendf(nil, `{"ids":["%d","%d"]}`, n, 7*n))
	default:
		l.post(client, "/load/_update/counter-"+strconv.FormatInt(n%1000, 10)+"?retry_on_conflict=100",
			[]byte(`{"script":"ctx._source.count++","upsert":{"count":0}}`))
	}
}

// post returns the response if it is a success.
func (l *load) post(client *fasthttp.HostClient, path string, body []byte) []byte {
	var request fasthttp.Request
	var response fasthttp.Response
	request.Header.SetMethod("POST")
	request.Header.SetContentType("application/json")
	request.SetRequestURI("http://" + l.address + path)
	request.SetBodyRaw(body)
	err := client.DoTimeout(&request, &response, 5*time.Minute)
	status, text := response.StatusCode(), response.Body()
	if err != nil {
		status, text = 0, []byte(err.Error())
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.statuses[status]++; status != http.StatusOK && status != http.StatusCreated {
		l.examples[status] = string(text)
		return nil
	}
	return text
}

// bulk writes the next run of numbers, each as a document with that id.
func (l *load) bulk(client *fasthttp.HostClient) {
	number, body := l.bulks.Add(1), make([]byte, 0, 160*bulkSize)
	for n := number * bulkSize; n < (number+1)*bulkSize; n++ {
		body = strconv.AppendInt(append(body, `{"index":{"_id":"`...), n, 10)
		body = strconv.AppendInt(append(body, "\"}}\n{\"n\":"...), n, 10)
		body = strconv.AppendInt(append(body, `,"tag":"t`...), n%1000, 10)
		body = append(body, `","text":"a line of the log that mentions`...)
		for _, words := range []int64{7, 101, 1009, 10007, 100003} {
			body = strconv.AppendInt(append(body, " w"...), n%words, 10)
		}
		body = append(body, "\"}\n"...)
	}
	response := l.post(client, "/load/_bulk", body)
	var reply struct {
		Items []struct {
			Index struct {
				ID     string `json:"_id"`
				Status int
			}
		}
	}
	whole := bytes.Contains(response, []byte(`"errors":false`))
	if !whole {
		_ = json.Unmarshal(response, &reply) // without a response nothing was acknowledged
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if whole {
		l.whole = append(l.whole, number)
	}
	for _, item := range reply.Items {
		if item.Index.Status == http.StatusCreated {
			l.single = append(l.single, item.Index.ID)
		}
	}
}

// verify looks for every acknowledged document.
func (l *load) verify(p *process) {
	p.Must("POST", "/load/_refresh", "")
	stored := map[int64]int64{}
	const page = 10_000 * bulkSize
	for from := int64(0); from <= l.bulks.Load()*bulkSize; from += page {
		r := p.Must("POST", "/load/_search", fmt.Sprintf(`{"size":0,"query":{"range":{"n":{"gte":%d,"lt":%d}}},
			"aggs":{"b":{"histogram":{"field":"n","interval":%d}}}}`, from, from+page, bulkSize))
		var buckets []struct {
			Key   float64
			Count int64 `json:"doc_count"`
		}
		if err := json.Unmarshal([]byte(r.Get("aggregations.b.buckets")), &buckets); err != nil {
			p.t.Fatal(err)
		}
		for _, b := range buckets {
			stored[int64(b.Key)/bulkSize] = b.Count
		}
	}
	for _, number := range l.whole {
		if stored[number] != bulkSize {
			p.t.Errorf("bulk %d was acknowledged, and %d of its %d documents are there", number, stored[number], bulkSize)
		}
	}
	for ids := range slices.Chunk(l.single, 10_000) {
		p.Do("POST", "/load/_count", `{"query":{"ids":{"values":["`+strings.Join(ids, `","`)+`"]}}}`).Expect(200, "count", fmt.Sprint(len(ids)))
	}
	p.t.Logf("looked for %d acknowledged documents after a kill", len(l.whole)*bulkSize+len(l.single))
}
