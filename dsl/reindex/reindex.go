// Package reindex reads the requests that write each document that a search finds:
// _reindex, _update_by_query and _delete_by_query. It makes the write of each hit.
package reindex

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
)

// Kind is what is done with each hit.
type Kind uint8

// The kinds of requests.
const (
	Copy Kind = iota
	Update
	Delete
)

// Request is a parsed body. It shares no memory with the body.
type Request struct {
	Kind
	Indices   []string // of a Copy's source
	Remote    *Remote
	Dest      bulk.Item // what each write of a Copy starts as
	Script    *script.Script
	BatchSize int
	MaxDocs   int64 // or -1
	Proceeds  bool  // version conflicts are counted, and do not stop the job
	// SortedByURL is true if the URL has a sort, which a default one in the body would override.
	SortedByURL bool

	routing string            // of Dest: keep, discard or =value
	search  map[string]string // the members of the search's body
}

// Remote is another cluster to read from.
type Remote struct {
	URL                           *url.URL
	Username, Password            string
	Headers                       map[string]string
	SocketTimeout, ConnectTimeout time.Duration
}

// Parse reads the body of a request, which for an Update may be blank.
func Parse(kind Kind, body []byte) (*Request, error) {
	q := &Request{Kind: kind, BatchSize: 1000, MaxDocs: -1, routing: "keep", search: map[string]string{}}
	if parse.IsBlank(body) {
		return q, nil
	}
	return q, parse.Read(body, q.read)
}

func (q *Request) read(r *parse.Reader) error {
	table := parse.Options{
		r.StringFunc("conflicts", q.SetConflicts),
		r.StringFunc("max_docs", q.SetMaxDocs),
		parse.Func("size", func() error { return compat.IllegalArgument("invalid parameter [size], use [max_docs] instead") }),
	}
	if q.Kind != Delete {
		table = append(table, parse.Func("script", func() error { return script.Read(r, &q.Script) }))
	}
	if q.Kind == Copy {
		table = append(table,
			parse.Func("source", func() error { return q.readSource(r) }),
			parse.Func("dest", func() error { return q.readDest(r) }),
		)
	} else {
		table = append(table, parse.Others(func(key string) error { return q.readSearchKey(r, key) }))
	}
	return r.Options("reindex", table)
}

func (q *Request) readDest(r *parse.Reader) error {
	return r.Options("dest", parse.Options{
		parse.Var("index", r.String, &q.Dest.Index),
		parse.Var("pipeline", r.String, &q.Dest.Pipeline),
		parse.Var("routing", r.String, &q.routing),
		parse.Func("op_type", func() error { return r.StringTo(q.Dest.SetOpType) }),
		parse.Func("version_type", func() error {
			return r.StringTo(func(text string) (err error) {
				q.Dest.VersionType, err = bulk.ParseVersionType(text)
				return err
			})
		}),
	})
}

// SetConflicts takes "abort" or "proceed".
func (q *Request) SetConflicts(text string) error {
	q.Proceeds = text == "proceed"
	if !q.Proceeds && text != "abort" {
		return compat.IllegalArgument(`conflicts may only be "proceed" or "abort" but was [%s]`, text)
	}
	return nil
}

// SetMaxDocs sets the limit on documents. The body and the URL may both give it, if they agree.
func (q *Request) SetMaxDocs(text string) error {
	switch n, err := parse.ToInt64(text); {
	case err != nil:
		return err
	case n < 0:
		return compat.IllegalArgument("[max_docs] parameter cannot be negative, found [%d]", n)
	case q.MaxDocs >= 0 && n != q.MaxDocs:
		return compat.IllegalArgument("[max_docs] set to two different values [%d] and [%d]", q.MaxDocs, n)
	default:
		q.MaxDocs = n
		return nil
	}
}

func (q *Request) readSource(r *parse.Reader) error {
	return r.Options("source", parse.Options{
		parse.Func("index", func() error {
			return r.OneOrMany(func() error {
				return r.StringTo(func(names string) error {
					q.Indices = append(q.Indices, compat.SplitList(names)...)
					return nil
				})
			})
		}),
		parse.Var("size", r.Int, &q.BatchSize),
		parse.Func("remote", func() error { return q.readRemote(r) }),
		parse.Others(func(key string) (err error) { return q.readSearchKey(r, key) }),
	})
}

func (q *Request) readSearchKey(r *parse.Reader, key string) error {
	if key != "query" && r.Absent() { // the search refuses a null query
		return nil
	}
	var value []byte
	err := r.Raw(&value)
	q.search[key] = string(value)
	switch {
	case key == "from" || key == "stored_fields":
		return compat.ValidationFailed(key + " is not supported in this context")
	case key == "_source" && q.Kind == Copy && string(value) == "false":
		return compat.ValidationFailed("_source:false is not supported in this context")
	case key == "_source" && q.Kind == Update: // An update would lose the fields that a filter left out.
		return compat.ValidationFailed("_source is not supported in this context")
	}
	return err
}

func (q *Request) readRemote(r *parse.Reader) error {
	q.Remote = &Remote{Headers: map[string]string{}}
	host, socket, connect := "", "30s", "30s"
	err := r.Options("remote", parse.Options{
		parse.Var("host", r.String, &host),
		parse.Var("username", r.String, &q.Remote.Username),
		parse.Var("password", r.String, &q.Remote.Password),
		parse.Var("socket_timeout", r.String, &socket),
		parse.Var("connect_timeout", r.String, &connect),
		parse.Var("headers", r.StringMap, &q.Remote.Headers),
	})
	u, badURL := url.Parse(host)
	if err == nil && (badURL != nil || u.Scheme != "http" && u.Scheme != "https" || u.Port() == "" || u.User != nil || u.RawQuery != "") {
		return compat.IllegalArgument("[host] must be of the form [scheme]://[host]:[port](/[pathPrefix])?")
	}
	var socketErr, connectErr error
	q.Remote.URL = u
	q.Remote.SocketTimeout, socketErr = compat.ParseDuration("socket_timeout", socket)
	q.Remote.ConnectTimeout, connectErr = compat.ParseDuration("connect_timeout", connect)
	return cmp.Or(err, socketErr, connectErr)
}

// Validate refuses a request whose parts contradict each other, the number of slices, or a query
// in the URL.
func (q *Request) Validate(slices int, hasQuery bool) error {
	var problems compat.Problems
	problems.AddIf(q.Kind == Copy && len(q.Indices) == 0, "use _all if you really want to copy from all existing indexes")
	problems.AddIf(q.Kind == Copy && q.Dest.Index == "", "index must be specified")
	problems.AddIf(q.Kind == Delete && q.search["query"] == "" && !hasQuery, "query is missing")
	problems.AddIf(q.routing != "keep" && q.routing != "discard" && !strings.HasPrefix(q.routing, "="),
		"routing must be unset, [keep], [discard] or [=<some new value>]")
	problems.AddIf(q.MaxDocs == 0, "maxDocs should be greater than 0 if the request is limited to some number of documents")
	problems.AddIf(q.MaxDocs > 0 && q.MaxDocs < int64(slices), "[max_docs] should be >= [slices]")
	problems.AddIf(slices != 1 && q.search["slice"] != "", "can't specify both manual and automatic slicing at the same time")
	problems.AddIf(slices != 1 && q.Remote != nil, "reindex from remote sources doesn't support slices > 1")
	return problems.Err()
}
