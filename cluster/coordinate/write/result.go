package write

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bulk"
)

// Outcome is what became of a write.
type Outcome uint8

// The outcomes.
const (
	Failed Outcome = iota
	Created
	Updated
	Deleted
	NotFound
	Noop
)

var outcomeNames = [...]string{Created: "created", Updated: "updated", Deleted: "deleted", NotFound: "not_found", Noop: "noop"}

// Op is one item of a request, and its result.
type Op struct {
	*bulk.Item
	Outcome Outcome
	Err     *compat.Error // if Failed

	finished             bool     // it has its outcome, and goes to no shard
	pipelinesRan         bool     // its pipelines have run
	executed             []string // pipelines
	generatedID          bool
	version, seqNo, term int64
	copies               shard.Counts
	fetched              []byte // the source that an update asked to see
}

func (op *Op) fail(err *compat.Error) {
	op.Outcome, op.Err, op.finished = Failed, err, true
	op.fetched = nil
}

func failAll(ops []*Op, err *compat.Error) {
	for _, op := range ops {
		op.fail(err)
	}
}

// Status returns the result's HTTP status.
func (op *Op) Status() int {
	switch op.Outcome {
	case Failed:
		return op.Err.Status
	case Created:
		return http.StatusCreated
	case NotFound:
		return http.StatusNotFound
	default:
		return http.StatusOK
	}
}

// UsualItemBytes is about how long the result of a successful write is in a response.
const UsualItemBytes = 200

// AppendBulkJSON appends the response to a _bulk request.
func (r *Request) AppendBulkJSON(dst []byte, took time.Duration) []byte {
	dst = slices.Grow(dst, UsualItemBytes*len(r.Ops))
	// Some shippers search the bytes for "errors":false,"items":[ and parse no further.
	dst = append(r.AppendBulkHead(dst, took), `,"items":[`...)
	return append(r.AppendItems(dst), "]}"...)
}

// AppendBulkHead opens the response to a _bulk request, and appends the members that precede its items.
func (r *Request) AppendBulkHead(dst []byte, took time.Duration) []byte {
	dst = appendNumber(dst, `{"took":`, took.Milliseconds())
	if r.ingestTook != nil {
		dst = appendNumber(dst, `,"ingest_took":`, r.ingestTook.Milliseconds())
	}
	return strconv.AppendBool(append(dst, `,"errors":`...), r.anyFailed)
}

// AppendItems appends the results of the present Ops, with commas between them.
func (r *Request) AppendItems(dst []byte) []byte {
	for i := range r.Ops {
		op := &r.Ops[i]
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(append(dst, `{"`...), op.Action.String()...), `":{`...)
		dst = appendNumber(r.appendResult(dst, op), `,"status":`, int64(op.Status()))
		if op.Outcome == Failed {
			dst = op.Err.AppendJSON(append(dst, `,"error":`...))
		}
		if r.ListPipelines && op.Outcome != Failed {
			names, _ := json.Marshal(append([]string{}, op.executed...))
			dst = append(append(dst, `,"executed_pipelines":`...), names...)
		}
		dst = append(dst, "}}"...)
	}
	return dst
}

// AppendSingleJSON appends the response to a request of one write that did not fail.
func (r *Request) AppendSingleJSON(dst []byte) []byte {
	return append(r.appendResult(append(dst, '{'), &r.Ops[0]), '}')
}

func (r *Request) appendResult(dst []byte, op *Op) []byte {
	dst = compat.AppendString(append(dst, `"_index":`...), op.Index)
	dst = append(dst, `,"_id":`...)
	if op.ID == nil {
		dst = append(dst, "null"...)
	} else {
		dst = compat.AppendBytes(dst, op.ID)
	}
	if op.Outcome == Failed {
		return dst
	}
	dst = appendNumber(dst, `,"_version":`, op.version)
	dst = append(append(append(dst, `,"result":"`...), outcomeNames[op.Outcome]...), '"')
	if r.Refresh == shard.RefreshNow && op.Outcome != Noop {
		dst = append(dst, `,"forced_refresh":true`...)
	}
	dst = appendNumber(dst, `,"_shards":{"total":`, int64(op.copies.Total))
	dst = appendNumber(dst, `,"successful":`, int64(op.copies.Successful))
	dst = appendNumber(dst, `,"failed":`, int64(op.copies.Failed))
	dst = op.appendPosition(append(dst, "},"...))
	if len(op.fetched) > 0 {
		dst = op.appendPosition(append(dst, `,"get":{`...))
		dst = append(append(append(dst, `,"found":true,"_source":`...), op.fetched...), '}')
	}
	return dst
}

func (op *Op) appendPosition(dst []byte) []byte {
	return appendNumber(appendNumber(dst, `"_seq_no":`, op.seqNo), `,"_primary_term":`, op.term)
}

func appendNumber(dst []byte, key string, n int64) []byte {
	return strconv.AppendInt(append(dst, key...), n, 10)
}
