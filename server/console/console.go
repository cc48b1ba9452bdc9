// Package console holds the files of the web console, which the server sends as
// they are: plain ES modules, with no build step. They contain no data. All that
// the console shows, it asks of the public API with its user's own credentials.
package console

import (
	"embed"
	"path"
	"strings"
)

// Path is where the console is served.
const Path = "/_console"

//go:embed assets
var assets embed.FS

// Headers go with every file. The policy lets the page run its own modules and call
// its own origin, and Trusted Types without a policy make the browser refuse any
// attempt to turn a string into markup.
var Headers = [...][2]string{
	{"Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"},
	{"X-Content-Type-Options", "nosniff"},
	{"Referrer-Policy", "same-origin"},
	{"Cache-Control", "no-cache"},
}

// mediaTypes are spelled out, since the system's table may differ and costs memory.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// File returns the file at a URL's path, if there is one.
func File(urlPath string) (content []byte, mediaType string, ok bool) {
	name, ok := strings.CutPrefix(urlPath+"/", Path+"/")
	if !ok {
		return nil, "", false
	}
	name = strings.TrimSuffix(name, "/")
	if name == "" {
		name = "index.html"
	}
	content, err := assets.ReadFile("assets/" + name) // which refuses ".."
	return content, mediaTypes[path.Ext(name)], err == nil
}
