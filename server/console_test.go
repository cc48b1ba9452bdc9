package server_test

import (
	"strings"
	"testing"
)

func TestOnlyTheConsolesFilesNeedNoCredentials(t *testing.T) {
	stranger := secured(t).With("")
	for path, mediaType := range map[string]string{
		"": "text/html", "/": "text/html", "?pretty": "text/html", "/app.js": "text/javascript", "/base.css": "text/css",
	} {
		header := stranger.Must("GET", "/_console"+path, "").Header
		if policy := header.Get("Content-Security-Policy"); !strings.HasPrefix(header.Get("Content-Type"), mediaType) ||
			!strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") {
			t.Error(path, header)
		}
	}
	for _, path := range []string{
		"/_console/../_search", "/_console/../console.go", "/_console/_search", "/_console/lib", "/_console,books", "/_consoleapp.js",
	} {
		stranger.Do("GET", path, "").Expect(401)
	}
	stranger.Do("POST", "/_console", "").Expect(401)
	stranger.Do("GET", "/_console", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "iframe").Expect(403)
}
