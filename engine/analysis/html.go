package analysis

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// inlineTags vanish. Any other tag becomes a line break, which parts words.
var inlineTags = strings.Fields(`a abbr acronym b basefont bdo big cite code dfn em font i img input kbd label q s samp
	select small span strike strong sub sup textarea tt u var`)

// StripHTML removes tags, other than those that are kept, and comments, scripts
// and styles. It decodes character references.
func StripHTML(kept Words) CharFilter {
	inline := NewWords(inlineTags, false)
	return func(text string, out *Rewrite) {
		scanner := html.NewTokenizer(strings.NewReader(text))
		scanner.AllowCDATA(true)
		hiddenFrom := -1 // the start of an open script or style
		for from, to := 0, 0; from < len(text); from = to {
			kind := scanner.Next()
			to += len(scanner.Raw())
			name, _ := scanner.TagName()
			switch raw := text[from:to]; {
			case kind == html.ErrorToken:
				to = len(text)
			case hiddenFrom >= 0:
				if kind == html.EndTagToken {
					out.Replace(hiddenFrom, to, "\n")
					hiddenFrom = -1
				}
			case kind == html.TextToken && strings.HasPrefix(raw, "<![CDATA["):
				out.Replace(from, from+len("<![CDATA["), "")
				out.Replace(from+len(strings.TrimSuffix(raw, "]]>")), to, "")
			case kind == html.TextToken:
				decodeReferences(text[:to], from, out)
			case kind == html.CommentToken || kind == html.DoctypeToken:
				out.Replace(from, to, "")
			case kept.Has(name):
				scanner.NextIsNotRawText()
			case kind == html.StartTagToken && (string(name) == "script" || string(name) == "style"):
				hiddenFrom = from
			case inline.Has(name):
				scanner.NextIsNotRawText()
				out.Replace(from, to, "")
			default:
				scanner.NextIsNotRawText()
				out.Replace(from, to, "\n")
			}
		}
		if hiddenFrom >= 0 {
			out.Replace(hiddenFrom, len(text), "")
		}
	}
}

func decodeReferences(text string, from int, out *Rewrite) {
	const longest = 12
	for i := from; i < len(text); i++ {
		if text[i] != '&' {
			continue
		}
		size := 1 + strings.IndexAny(text[i+1:min(len(text), i+longest)], "&; ")
		if size == 0 || text[i+size] != ';' {
			continue
		}
		reference := text[i : i+size+1]
		if decoded := html.UnescapeString(reference); reference == "&nbsp;" {
			out.Replace(i, i+len(reference), " ")
		} else if utf8.RuneCountInString(decoded) == 1 {
			out.Replace(i, i+len(reference), decoded)
		}
	}
}
