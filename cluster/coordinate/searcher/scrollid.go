package searcher

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/taut-search/taut/compat"
)

// A scroll id stays the same from page to page. It is base64 of a line about the
// first page, and a line for each context.
const (
	scrollHeader = "v1 %d %g %t\n"
	scrollLine   = "%q %d %q %d\n"
)

type scrollID struct {
	total        int64
	maxScore     float32
	allowPartial bool
	contexts     []heldContext
}

type heldContext struct {
	Node    string
	Context uint64
	Index   string
	Shard   int
}

// scrollID is empty unless the search opened a scroll. One over no shards has an id without contexts.
func (g *gather) scrollID() string {
	if !g.request.parsed.Scroll {
		return ""
	}
	text := fmt.Appendf(nil, scrollHeader, g.page.Total.Value, g.page.MaxScore, *g.request.AllowPartial)
	return base64.RawURLEncoding.EncodeToString(g.appendContexts(text))
}

func (g *gather) appendContexts(text []byte) []byte {
	for i, t := range g.targets {
		if id := g.progress[i].Context; id != 0 {
			text = fmt.Appendf(text, scrollLine, t.Node, id, t.ID.Index, t.ID.Number)
		}
	}
	return text
}

func readContexts(lines *strings.Reader) (held []heldContext, valid bool) {
	for valid = true; valid && lines.Len() > 0; {
		var h heldContext
		_, err := fmt.Fscanf(lines, scrollLine, &h.Node, &h.Context, &h.Index, &h.Shard)
		held, valid = append(held, h), err == nil && h.Node != "" && h.Context != allScrolls
	}
	return held, valid
}

func parseScrollID(encoded string) (id scrollID, err error) {
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	lines, valid := strings.NewReader(string(text)), false
	if err == nil {
		_, err = fmt.Fscanf(lines, scrollHeader, &id.total, &id.maxScore, &id.allowPartial)
	}
	id.contexts, valid = readContexts(lines)
	if err != nil || !valid {
		return id, compat.IllegalArgument("Cannot parse scroll id")
	}
	return id, nil
}
