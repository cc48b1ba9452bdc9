package integration

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net"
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

// caller is one connection. It writes requests by hand and reads responses into one
// buffer, since the node must get most of the processors that it shares with the test.
type caller struct {
	conn     net.Conn
	reader   *bufio.Reader
	head     []byte
	response fasthttp.Response
}

func (c *caller) close() {
	if c.conn != nil {
		_ = c.conn.Close()
	}
	c.conn = nil
}

func (c *caller) post(address, path string, body []byte) (err error) {
	if c.conn == nil {
		if c.conn, err = net.Dial("tcp", address); err != nil {
			return err
		}
		c.reader = bufio.NewReader(c.conn)
	}
	c.head = fmt.Appendf(c.head[:0], "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n",
		path, address, len(body))
	_ = c.conn.SetDeadline(time.Now().Add(5 * time.Minute))
	if _, err = (&net.Buffers{c.head, body}).WriteTo(c.conn); err == nil {
		err = c.response.Read(c.reader)
	}
	if err != nil || c.response.ConnectionClose() {
		c.close()
	}
	return err
}

// measureCapacity keeps every core busy, with clients that wait for their answers.
func (l *load) measureCapacity(length time.Duration) (perSecond float64) {
	start, before := time.Now(), l.requests.Load()
	var clients sync.WaitGroup
	for range 4 * runtime.NumCPU() {
		clients.Go(func() {
			c := new(caller)
			for time.Since(start) < length {
				l.next(c)
			}
			c.close()
		})
	}
	clients.Wait()
	return float64(l.requests.Load()-before) / time.Since(start).Seconds()
}

// offer starts requests at a rate, however slowly they are answered. One that is
// due while every client waits is late, and is sent by the first to be free.
func (l *load) offer(perSecond float64, length time.Duration) (sent int) {
	due := make(chan struct{})
	var clients sync.WaitGroup
	for range maxClients {
		clients.Go(func() {
			c := new(caller)
			for range due {
				l.next(c)
			}
			c.close()
		})
	}
	for start := time.Now(); time.Since(start) < length; sent++ {
		time.Sleep(time.Duration(float64(sent)/perSecond*float64(time.Second)) - time.Since(start))
		due <- struct{}{}
	}
	close(due)
	clients.Wait()
	return sent
}

func (l *load) next(c *caller) {
	switch n := l.requests.Add(1); n % 10 {
	case 0, 1:
		l.bulk(c)
	case 2, 3, 4:
		l.post(c, "/load/_search", fmt.Appendf(nil, `{"query":{"match":{"text":"w%d w%d"}},"highlight":{"fields":{"text":{}}}}`,
			n%100, n%37))
	case 5, 6:
		l.post(c, "/load/_search", fmt.Appendf(nil, `{"size":0,"query":{"range":{"n":{"gte":%d}}},
			"aggs":{"t":{"terms":{"field":"tag","size":50},"aggs":{"p":{"percentiles":{"field":"n"}}}}}}`, (l.bulks.Load()-1000)*bulkSize))
	case 7:
		l.post(c, "/load/_search", fmt.Appendf(nil, `{"size":500,"query":{"term":{"tag":"t%d"}},"sort":{"n":"desc"}}`, n%bulkSize))
	case 8:
		l.post(c, "/load/_mget", fmt.Appendf(nil, `{"ids":["%d","%d"]}`, firstBulk*bulkSize+n, firstBulk*bulkSize+7*n))
	default:
		l.post(c, "/load/_update/counter-"+strconv.FormatInt(n%1000, 10)+"?retry_on_conflict=100",
			[]byte(`{"script":"ctx._source.count++","upsert":{"count":0}}`))
	}
}

// post returns the response if it is a success.
func (l *load) post(c *caller, path string, body []byte) []byte {
	err := c.post(l.address, path, body)
	status, text := c.response.StatusCode(), c.response.Body()
	if err != nil {
		status, text = 0, []byte(err.Error())
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.statuses[status]++
	if status != http.StatusOK && status != http.StatusCreated {
		if l.examples[status] == "" {
			l.examples[status] = string(text)
		}
		return nil
	}
	return text
}

// bulkTemplate holds the documents of a bulk, with a mark wherever its number goes.
var bulkTemplate = sync.OnceValues(func() (body []byte, marks []int) {
	for n := range bulkSize {
		for _, before := range []string{`{"index":{"_id":"`, "\"}}\n{\"n\":"} {
			body = append(body, before...)
			body, marks = fmt.Appendf(body, "%d%03d", firstBulk, n), append(marks, len(body))
		}
		body = fmt.Appendf(body, `,"tag":"t%d","text":"a line of the log that mentions w%d w%d w`, n, n%7, n%101)
		body, marks = fmt.Appendf(body, "%dx%d\"}\n", firstBulk, n%10), append(marks, len(body))
	}
	return body, marks
})

var bulkBodies = sync.Pool{New: func() any { body, _ := bulkTemplate(); return new(slices.Clone(body)) }}

// bulk writes the next run of numbers, each as a document with that id.
func (l *load) bulk(c *caller) {
	number, body := l.bulks.Add(1), bulkBodies.Get().(*[]byte)
	defer bulkBodies.Put(body)
	_, marks := bulkTemplate()
	digits := strconv.FormatInt(number, 10)
	for _, at := range marks {
		copy((*body)[at:], digits)
	}
	response := l.post(c, "/load/_bulk", *body)
	var reply struct {
		Items []struct {
			Index struct {
				ID     string `json:"_id"`
				Status int
			}
		}
	}
	whole := bytes.Contains(response, []byte(`"errors":false`))
	if !whole && response != nil {
		_ = json.Unmarshal(response, &reply) // what cannot be read was not acknowledged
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
	for from := int64(firstBulk * bulkSize); from <= l.bulks.Load()*bulkSize; from += page {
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
		p.Do("POST", "/load/_count", `{"query":{"ids":{"values":["`+strings.Join(ids, `","`)+`"]}}}`).
			Expect(200, "count", fmt.Sprint(len(ids)))
	}
	p.t.Logf("looked for %d acknowledged documents after a kill", len(l.whole)*bulkSize+len(l.single))
}
