package browser

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"github.com/taut-search/taut/server/nodetest"
)

func TestAuthentication(t *testing.T) {
	const password = "pässword:1"
	node := nodetest.Start(t, slices.Concat(nodetest.Secured, []string{"xpack.security.http.ssl.enabled=false"})...)
	node.Must("PUT", "/open/_doc/1?refresh", `{"title":"for all"}`)
	node.Must("PUT", "/payroll/_doc/1?refresh", `{"title":"for few"}`)
	node.Must("PUT", "/_security/role/reader", `{"indices":[{"names":["open"],"privileges":["read"]}]}`)
	node.Must("PUT", "/_security/user/ana", `{"password":"`+password+`","roles":["reader"]}`)
	key := node.Must("POST", "/_security/api_key", `{"name":"k"}`).Get("encoded")

	b := open(t, node, "discover?q=for")
	signIn := func(secret string) {
		b.enter("#secret", secret)
		b.press(input.Enter)
	}
	b.enter("#user", "ana")
	signIn("a wrong one")
	b.see("[role=alert]", "password is wrong")
	signIn(password)
	b.see(".documents", "for all")
	if offered := b.see("#indices option"); offered != "open" {
		t.Error("the indices on offer are ", offered)
	}
	b.visit("discover?index=payroll")
	b.see(".notice", "Not allowed", "privilege read")
	b.visit("cluster")
	b.see(".notice", "Not allowed", "privilege monitor")

	b.visit("requests")
	b.run("GET /payroll/_search", "403")
	b.click("#curl")
	b.see(".command", "-u 'ana'")
	b.run("GET /open/_count\nPOST /_security/user/_password\n{\"password\":\"the next one\"}", "200")
	b.visit("cluster")
	b.see(".signin", "no longer accepted")

	b.click("#method")
	signIn(key)
	b.see(".map", "payroll")
	kept := b.MustEval(`() => JSON.stringify([localStorage, sessionStorage, document.cookie, location.href, history.state])`).
		Str() + b.requests()
	if !strings.Contains(kept, `GET /open/_count\\n`) {
		t.Error("the editor's text was not kept: ", kept)
	}
	for _, secret := range []string{"ssword:1", "the next one", "Basic", key} {
		if strings.Contains(kept, secret) {
			t.Errorf("%q was kept in %s", secret, kept)
		}
	}
	b.click(".account button")
	b.see(".signin")
}
