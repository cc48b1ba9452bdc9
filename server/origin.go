package server

import (
	"bytes"
	"net"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/taut-search/taut/cluster/access"
)

// checkOrigin keeps the pages of other origins from using a visitor's browser against
// the node. It reports whether it has answered the request.
func (s *Server) checkOrigin(c *fasthttp.RequestCtx) (answered bool, err error) {
	request := &c.Request.Header
	if s.trustsLoopback && !isLoopbackName(request.Host()) && isBrowser(request) && !s.cors.allowsHost(string(request.Host())) {
		return true, access.Forbidden("a browser may reach this node only as localhost, not as [%s], "+
			"unless [http.cors.allow-origin] lists that name or [xpack.security.enabled] is true", request.Host())
	}
	origin := request.Peek("Origin")
	if site := request.Peek("Sec-Fetch-Site"); len(origin) == 0 && (string(site) == "cross-site" || string(site) == "same-site") &&
		string(request.Peek("Sec-Fetch-Dest")) != "document" { // an image, a script or a frame, as opposed to a link
		return true, access.Forbidden("a page of another origin may not embed this node's responses")
	}
	if s.cors != nil {
		return s.cors.admit(c)
	}
	if _, host, _ := bytes.Cut(origin, []byte("://")); len(origin) > 0 && !bytes.Equal(host, request.Host()) {
		return true, access.Forbidden("the settings [http.cors.*] do not allow this request from [%s]", origin)
	}
	return false, nil
}

// isLoopbackName is false for a name that a stranger's DNS could point at this machine,
// which would make the node share an origin with the stranger's page.
func isLoopbackName(header []byte) bool {
	if bytes.HasPrefix(header, []byte("127.0.0.1:")) || bytes.HasPrefix(header, []byte("localhost:")) {
		return true
	}
	name, _, err := net.SplitHostPort(string(header))
	if err != nil {
		name = strings.Trim(string(header), "[]")
	}
	return name == "localhost" || strings.HasSuffix(name, ".localhost") || net.ParseIP(name) != nil
}

// isBrowser goes by several headers, since a page can change some of them but remove none.
func isBrowser(request *fasthttp.RequestHeader) bool {
	languages := request.PeekAll("Accept-Language")
	return len(languages) > 0 || len(request.Peek("Origin")) > 0 || bytes.HasPrefix(request.UserAgent(), []byte("Mozilla/"))
}

func (p *corsPolicy) allowsHost(host string) bool {
	return p != nil && (p.allows("http://"+host) || p.allows("https://"+host))
}
