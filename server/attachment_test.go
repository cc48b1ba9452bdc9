package server_test

import (
	"encoding/base64"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func TestAttachments(t *testing.T) {
	encoded := func(file string) string { return `"` + base64.StdEncoding.EncodeToString([]byte(file)) + `"` }
	note := encoded("This is an english text to test if the pipeline works")
	n := nodetest.Start(t)
	n.Must("PUT", "/_ingest/pipeline/p", `{"processors":[{"attachment":{"field":"data","indexed_chars_field":"most","resource_name":"name",
		"remove_binary":true,"ignore_missing":true}}]}`)
	n.Do("POST", "/i/_bulk?pipeline=p&refresh", `{"index":{"_id":"1"}}
{"data":`+note+`}
{"index":{"_id":"2"}}
{"data":`+encoded("%PDF-1.4 cut short")+`}
{"index":{"_id":"3"}}
{"data":`+note+`,"most":7,"name":"a.csv"}
{"index":{"_id":"4"}}
{"data":"!"}
{"index":{"_id":"5"}}
{}
`).Expect(200, "items.0.index.status", "201", "items.1.index.error.type", "parse_exception", "items.2.index.status", "201",
		"items.3.index.error.type", illegal, "items.4.index.status", "201")
	n.Do("GET", "/i/_source/1", "").Expect(200, "attachment.language", "en", "attachment.content_length", "54",
		"attachment.content_type", "text/plain; charset=ISO-8859-1")
	n.Do("GET", "/i/_source/3", "").Expect(200, "attachment.content", "This is", "attachment.content_length", "7",
		"attachment.content_type", "text/csv; charset=ISO-8859-1")
	n.Do("GET", "/i/_count?q=attachment.content:pipeline", "").Expect(200, "count", "1")
	n.Do("GET", "/i/_count?q=_exists_:data", "").Expect(200, "count", "0")

	n.Must("PUT", "/_ingest/pipeline/each", `{"processors":[{"foreach":{"field":"files","processor":{"attachment":{
		"field":"_ingest._value.data","target_field":"_ingest._value","properties":["TITLE"],"remove_binary":true}}}}]}`)
	n.Must("PUT", "/i/_doc/6?pipeline=each", `{"files":[{"data":`+encoded("<html><title>Herons</title>text")+`}]}`)
	n.Do("GET", "/i/_source/6", "").Expect(200, "files.0.title", "Herons")
	n.Do("GET", "/i/_count?q=_exists_:files.content", "").Expect(200, "count", "0")
	n.Do("PUT", "/_ingest/pipeline/bad", `{"processors":[{"attachment":{"field":"data","properties":["colour"]}}]}`).
		ExpectError(400, "parse_exception", "illegal field option [colour]")
}
