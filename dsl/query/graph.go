package query

import (
	"slices"

	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/memory"
)

// edge is a token that leads from one position to a later one.
type edge struct {
	term     []byte
	from, to int
	end      int // in the text
}

// graph is an analysed text, in order of position. Tokens that start together
// are synonyms; one that is longer than a position stands for several words.
type graph []edge

// bytesPerEdge covers an edge, and its token in a list that grows.
const bytesPerEdge = 128

// analyze returns the graph of a text. A long text is reserved while it is analysed.
func (c *Compiler) analyze(analyzer *analysis.Analyzer, text string) (graph, error) {
	var tokens analysis.Tokens
	if len(text) > memory.Small {
		account := c.Scripts.Memory.Open("text of a query")
		defer account.ReleaseAll()
		tokens.Reserve = func(count int) error { return account.Ensure(bytesPerEdge * count) }
	}
	if err := analyzer.Analyze(text, &tokens); err != nil {
		return nil, err
	}
	g := make(graph, len(tokens.List))
	for i, t := range tokens.List {
		g[i] = edge{term: tokens.Term(t), from: int(t.Position), to: int(t.Position + t.PositionLength), end: int(t.End)}
	}
	return g, nil
}

// flatten makes every token one position long, so that those which start together are synonyms.
func (g graph) flatten() {
	for i := range g {
		g[i].to = g[i].from + 1
	}
}

func (g graph) branches() bool {
	return slices.ContainsFunc(g, func(e edge) bool { return e.to > e.from+1 })
}

// byPosition returns the tokens of each position.
func (g graph) byPosition() (byPosition []graph) {
	for first, end := 0, 0; first < len(g); first = end {
		for end < len(g) && g[end].from == g[first].from {
			end++
		}
		byPosition = append(byPosition, g[first:end])
	}
	return byPosition
}

func (g graph) terms() [][]byte {
	terms := make([][]byte, len(g))
	for i, e := range g {
		terms[i] = e.term
	}
	return terms
}

// articulationSegments cuts the graph at the positions that every path passes.
func (g graph) articulationSegments() (articulationSegments []graph) {
	for first, end := 0, 0; first < len(g); first = end {
		for reach := g[first].from + 1; end < len(g) && g[end].from < reach; end++ {
			reach = max(reach, g[end].to)
		}
		articulationSegments = append(articulationSegments, g[first:end])
	}
	return articulationSegments
}

// paths returns each way through the graph as plain successive tokens. A hole,
// left by a removed word, stays a hole.
func (c *Compiler) paths(g graph) (paths []graph, err error) {
	var follow func(path, rest graph, at, position int)
	follow = func(path, rest graph, at, position int) {
		for len(rest) > 0 && rest[0].from < at {
			rest = rest[1:]
		}
		if len(rest) == 0 {
			paths, err = append(paths, slices.Clone(path)), c.count(len(path))
			return
		}
		position += rest[0].from - at
		for i := 0; i < len(rest) && rest[i].from == rest[0].from && err == nil; i++ {
			follow(append(path, edge{term: rest[i].term, from: position, to: position + 1}), rest, rest[i].to, position+1)
		}
	}
	follow(nil, g, g[0].from, 0)
	return paths, err
}
