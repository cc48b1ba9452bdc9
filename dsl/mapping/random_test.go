package mapping

import (
	goflag "flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/taut-search/taut/engine/document"
)

var randomSeeds = goflag.Uint64("seeds", 300, "how many indices TestRandomDocumentsReplay makes")

// generator makes mappings and documents from so few names that they meet all the time.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) name() string {
	return g.pick("a", "a", "b", "a.b", "a.b.a", "b.", "a#millis", "a#p", "_child", "_2gram", "keyword", "_id", "a._id", " é")
}

func (g generator) members(most int, value func() string) string {
	var members []string
	seen := map[string]bool{}
	for range g.IntN(most + 1) {
		if name := g.name(); !seen[name] {
			seen[name] = true
			members = append(members, quote(name)+":"+value())
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (g generator) field(depth int) string {
	children := func() string { return g.members(2, func() string { return g.field(depth + 1) }) }
	if depth < 2 && g.IntN(3) == 0 {
		return g.pick(`{"properties":`, `{"subobjects":false,"properties":`, `{"type":"nested","include_in_root":true,"properties":`,
			`{"type":"flattened","properties":`, `{"type":"keyword","fields":`, `{"dynamic":"runtime","properties":`,
			`{"type":"rank_features","fields":`, `{"dynamic":false,"properties":`) + children() + "}"
	}
	return g.pick(`{"type":"text"}`, `{"type":"keyword"}`, `{"type":"flattened"}`, `{"type":"rank_features"}`, `{"type":"date_nanos"}`,
		`{"type":"long","ignore_malformed":true}`, `{"type":"search_as_you_type"}`, `{"type":"constant_keyword"}`, `{"type":"ip"}`,
		`{"type":"keyword","copy_to":`+quote(g.name())+`}`, `{"type":"join","relations":{"p":"c"}}`, `{"type":"completion"}`,
		`{"type":"alias","path":`+quote(g.name())+`}`, `{"type":"long_range"}`, `{"type":"boolean"}`)
}

func (g generator) mapping() string {
	return "{" + g.pick(``, ``, `"subobjects":false,`, `"dynamic":"runtime",`, `"runtime":{`+quote(g.name())+`:{"type":"long"}},`) +
		`"dynamic_templates":[{"t":{"match":"b","mapping":` + g.field(1) + `}},{"r":{"match":"keyword","runtime":{}}}],` +
		`"properties":` + g.members(3, func() string { return g.field(0) }) + "}"
}

func (g generator) value(depth int) string {
	switch roll := g.IntN(8); {
	case depth < 3 && roll < 3:
		return g.members(2, func() string { return g.value(depth + 1) })
	case depth < 3 && roll == 3:
		return "[" + g.value(depth+1) + "," + g.value(depth+1) + "]"
	}
	return g.pick(`1`, `1`, `"p"`, `"x y"`, `"2020-01-01"`, `null`, `true`, `"10.0.0.1"`, `[]`)
}

// commit indexes a document as a primary does, and returns the mapping that it was accepted under, or nil.
func commit(m *Mapping, in *Document, doc *document.Doc) *Mapping {
	for {
		addition, err := m.Index(in, doc)
		if err != nil {
			return nil
		} else if addition == nil {
			return m
		}
		next, err := m.MergeDynamic(addition)
		if err != nil || next == m {
			return nil
		}
		m = next
	}
}

// contentOf prints all of a document, and notes what is stored under each of the engine's names.
func contentOf(doc *document.Doc, note func(name, storage string)) string {
	var out strings.Builder
	printOne := func(d *document.Doc) {
		for _, v := range d.Values() {
			note(v.Field.Name, fmt.Sprint(v.Field.Postings, v.Field.Ordinals))
			fmt.Fprint(&out, *v.Field, d.Numbers(&v))
			for _, token := range d.Tokens(&v) {
				fmt.Fprintf(&out, "%q@%d", d.Term(&token), token.Position)
			}
		}
		fmt.Fprintf(&out, "%q\n", d.Stored())
	}
	doc.EachDescendant(printOne)
	printOne(doc)
	return out.String()
}

// What a primary accepts must be indexed alike from the logged mapping, and no name
// in the engine may ever be used in two ways.
func TestRandomDocumentsReplay(t *testing.T) {
	accepted := 0
	for seed := range *randomSeeds {
		g, s := generator{rand.New(rand.NewPCG(seed, 1))}, DefaultSettings()
		if g.IntN(2) == 0 {
			s.TotalFields, s.IgnoreBeyondLimit = 3+g.IntN(8), true
		}
		m, err := Parse([]byte(g.mapping()), s)
		if err != nil || m.CheckStorage(nil) != nil {
			continue
		}
		storage := map[string]string{}
		note := func(name, now string) {
			_, isShared := document.OwnerOfShared(name)
			isEngines := strings.HasPrefix(name, ".") && !isShared || name == IDField
			if before, known := storage[name]; known && before != now || isEngines {
				t.Fatalf("seed %d: [%s] was %s, and is %s in %s", seed, name, before, now, m.JSON())
			}
			storage[name] = now
		}
		for range 40 {
			if next, err := m.Merge([]byte(g.mapping())); err == nil && next.CheckStorage(m) == nil {
				m = next
			}
			in := &Document{ID: []byte("1"), Routing: []byte("r"), Source: []byte(g.members(2, func() string { return g.value(0) }))}
			in.Templates = map[string]string{g.name(): g.pick("t", "r")}
			var first, again document.Doc
			next := commit(m, in, &first)
			if next == nil {
				continue
			}
			m = next
			accepted++
			logged, err := Load(m.JSON(), s)
			if err == nil {
				err = logged.IndexAccepted(in, &again)
			}
			if want, got := contentOf(&first, note), contentOf(&again, note); err != nil || got != want {
				t.Fatalf("seed %d: %s with %v under %s replays as\n%s%v, want\n%s", seed, in.Source, in.Templates, m.JSON(), got, err, want)
			}
		}
	}
	if accepted < int(*randomSeeds) {
		t.Fatalf("only %d documents were accepted", accepted)
	}
}
