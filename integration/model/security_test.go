package model

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/taut-search/taut/server/nodetest"
)

// secured leaves TLS out, whose files a client could not read from a disk in memory.
var secured = slices.Concat(nodetest.Secured, []string{
	"xpack.security.http.ssl.enabled=false", "xpack.security.transport.ssl.enabled=false",
})

// credential is an API key or a service token.
type credential struct {
	authorization string
	name          string
	id            string // of a key
	reads         string // the one index that it may read, if any
	revoked       bool
}

const (
	maxCredentials = 4
	serviceTokens  = "/_security/service/elastic/kibana/credential/token/"
)

func mayRead(ix *index) object {
	return object{"reader": object{"indices": []object{{"names": ix.name, "privileges": "read"}}}}
}

// changeCredentials makes one, revokes one, or lets a key read another index.
func (h *history) changeCredentials(ix *index) {
	if !h.secured {
		return
	}
	if len(h.credentials) == 0 || h.oneIn(2) {
		h.credentials = append(h.credentials[max(len(h.credentials)+1-maxCredentials, 0):], h.newCredential(ix))
		return
	}
	switch c := pick(h, h.credentials); {
	case c.revoked:
	case c.id == "":
		h.must("DELETE", serviceTokens+c.name, nil)
		c.revoked = true
	case h.oneIn(2):
		h.must("DELETE", "/_security/api_key", object{"ids": []string{c.id}})
		c.revoked = true
	default:
		h.must("PUT", "/_security/api_key/"+c.id, object{"role_descriptors": mayRead(ix)})
		c.reads = ix.name
	}
}

func (h *history) newCredential(ix *index) *credential {
	name := h.newName("credential")
	if h.oneIn(3) {
		return &credential{name: name, authorization: "Bearer " + h.must("POST", serviceTokens+name, nil).Get("token.value")}
	}
	path, key := "/_security/api_key", object{"name": name, "role_descriptors": mayRead(ix)}
	if h.oneIn(3) {
		path, key = path+"/grant", object{"grant_type": "password", "username": "elastic", "password": nodetest.Password, "api_key": key}
	}
	reply := h.must("POST", path, key)
	return &credential{name: name, id: reply.Get("id"), authorization: "ApiKey " + reply.Get("encoded"), reads: ix.name}
}

// checkCredentials tries each on every node.
func (h *history) checkCredentials(ix *index) {
	h.Helper()
	for _, c := range h.credentials {
		want := http.StatusForbidden
		if c.revoked {
			want = http.StatusUnauthorized
		} else if c.reads == ix.name {
			want = http.StatusOK
		}
		for _, m := range h.machines {
			if reply := m.node.With(c.authorization).Do("GET", "/"+ix.name+"/_count", ""); reply.Status != want {
				h.Fatalf("on %s, %+v must get a %d: %v", m.name, c, want, reply)
			}
		}
		if c.id != "" {
			listed := h.must("GET", "/_security/_query/api_key", object{"query": object{"term": object{"name": c.name}}})
			listed.Expect(http.StatusOK, "api_keys.*.id", c.id, "api_keys.0.invalidated", encode(c.revoked))
		}
	}
}

// changeAccount writes a number into all that is stored for one user: its role, an application's privilege and its profile.
func (h *history) changeAccount(*index) {
	if !h.secured {
		return
	}
	if h.account.profile == "" {
		h.must("PUT", "/_security/user/ann", object{"password": nodetest.Password, "roles": "own"})
		grant := object{"grant_type": "password", "username": "ann", "password": nodetest.Password}
		h.account.profile = h.must("POST", "/_security/profile/_activate", grant).Get("uid")
	}
	h.account.number = h.random.IntN(valueCount)
	h.must("PUT", "/_security/privilege", object{"app": object{"use": object{"actions": []string{action(h.account.number)}}}})
	h.must("PUT", "/_security/role/own", object{
		"cluster":      []string{"read_pipeline"},
		"applications": []object{{"application": "app", "privileges": []string{"use"}, "resources": []string{"*"}}},
	})
	h.must("POST", "/_security/profile/"+h.account.profile+"/_data", object{"labels": object{"number": h.account.number}})
}

// account is what the model knows of the user ann.
type account struct {
	profile string // empty until she exists
	number  int
}

func action(number int) string { return fmt.Sprint("do:", number) }

func (h *history) checkAccount(*index) {
	if h.account.profile == "" {
		return
	}
	m, asked := pick(h, h.machines), h.random.IntN(valueCount)
	ann := m.node.As("ann", nodetest.Password)
	wanted := object{"application": "app", "privileges": []string{action(asked)}, "resources": []string{"page"}}
	ann.Do("POST", "/_security/user/_has_privileges", encode(object{"application": []object{wanted}})).
		Expect(http.StatusOK, "has_all_requested", encode(asked == h.account.number))
	const signing = `{"pipeline":{"processors":[{"set_security_user":{"field":"by"}}]},"docs":[{"_source":{}}]}`
	ann.Do("POST", "/_ingest/pipeline/_simulate", signing).
		Expect(http.StatusOK, "docs.0.doc._source.by.username", "ann", "docs.0.doc._source.by.roles.0", "own")
	h.doOn(m, "GET", "/_security/profile/"+h.account.profile, nil).
		Expect(http.StatusOK, "profiles.0.labels.number", encode(h.account.number))
}
