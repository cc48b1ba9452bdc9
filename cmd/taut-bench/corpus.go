package main

import (
	"math/rand/v2"
	"strings"
)

// corpus is an index to build and the queries to ask of it.
type corpus struct {
	name       string
	properties string // the mapping's properties, as JSON
	pipeline   string // the ingest pipeline for the documents, if any
	tenth      string // a query for the documents to write again, if any
	docs       int
	bytes      int64
	bulks      []string
	classes    []class

	open strings.Builder
}

const docsPerBulk = 2000

func (c *corpus) index() string { return "bench-" + c.name }

// add appends a document. An empty id leaves it to the server.
func (c *corpus) add(id string, source []byte) {
	if id == "" {
		c.addAction(`{"index":{}}`, source)
	} else {
		c.addAction(`{"index":{"_id":"`+id+`"}}`, source)
	}
}

func (c *corpus) addAction(action string, source []byte) {
	c.open.WriteString(action + "\n")
	c.open.Write(source)
	c.open.WriteByte('\n')
	c.bytes += int64(len(source))
	c.docs++
	if c.docs%docsPerBulk == 0 {
		c.endBulk()
	}
}

func (c *corpus) endBulk() {
	if c.open.Len() > 0 {
		c.bulks = append(c.bulks, strings.Clone(c.open.String()))
		c.open.Reset()
	}
}

// class is a kind of query. Its parameters vary, so that no cache can answer.
type class struct {
	name   string
	heavy  bool // takes fewer samples
	writes bool
	next   func(rng *rand.Rand) request
}

// searches returns a class of search bodies.
func (c *corpus) searches(name string, body func(rng *rand.Rand) string) class {
	return class{name: name, next: func(rng *rand.Rand) request {
		return request{"POST", "/" + c.index() + "/_search?request_cache=false", body(rng)}
	}}
}

// exports returns a class of queries whose every hit is read by scrolling.
func (c *corpus) exports(name string, query func(rng *rand.Rand) string) class {
	return class{name: name, heavy: true, next: func(rng *rand.Rand) request {
		return request{"POST", "/" + c.index() + "/_search?scroll=1m", `{"size":1000,"sort":["_doc"],"query":` + query(rng) + `}`}
	}}
}

func pick[T any](rng *rand.Rand, choices []T) T { return choices[rng.IntN(len(choices))] }
