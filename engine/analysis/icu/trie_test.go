package icu

import (
	"encoding/binary"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
)

var wordList = flag.String("words", "", "a file with a line \"word cost\" for each word, to rewrite words.trie from")

// packTrie lays out nodes with the same contents once, so words that end alike share their endings.
func packTrie(costs map[string]int) string {
	type word struct {
		units []uint16
		cost  int
	}
	var words []word
	for text, cost := range costs {
		words = append(words, word{utf16.Encode([]rune(text)), cost})
	}
	slices.SortFunc(words, func(a, b word) int { return slices.Compare(a.units, b.units) })

	packed, places := make([]byte, rootSize), map[string]uint32{}
	var edgeTo func(words []word, depth int) uint32
	eachEdge := func(words []word, depth int, visit func(unit uint16, edge uint32)) {
		for len(words) > 0 {
			unit, count := words[0].units[depth], 1
			for count < len(words) && words[count].units[depth] == unit {
				count++
			}
			visit(unit, edgeTo(words[:count], depth+1))
			words = words[count:]
		}
	}
	edgeTo = func(words []word, depth int) (edge uint32) {
		if len(words[0].units) == depth {
			edge, words = uint32(words[0].cost+1), words[1:]
		}
		if len(words) == 0 {
			return edge
		}
		var units, edges []byte
		eachEdge(words, depth, func(unit uint16, edge uint32) {
			units, edges = binary.LittleEndian.AppendUint16(units, unit), binary.LittleEndian.AppendUint32(edges, edge)
		})
		node := string(slices.Concat(binary.LittleEndian.AppendUint16(nil, uint16(len(units)/2)), units, edges))
		if places[node] == 0 {
			places[node] = uint32(len(packed))
			packed = append(packed, node...)
		}
		return places[node]<<8 | edge
	}
	eachEdge(words, 0, func(unit uint16, edge uint32) { binary.LittleEndian.PutUint32(packed[4*int(unit):], edge) })
	return string(packed)
}

func unpackTrie() map[string]int {
	costs := map[string]int{}
	var follow func(units []uint16, e edge)
	follow = func(units []uint16, e edge) {
		if e.endsWord() {
			costs[string(utf16.Decode(units))] = e.cost()
		}
		for node, i := e.node(), 0; node != 0 && i < uint16At(node); i++ {
			unit := uint16At(node + 2 + 2*i)
			follow(append(units, uint16(unit)), e.next(rune(unit)))
		}
	}
	for unit := range rune(1 << 16) {
		follow([]uint16{uint16(unit)}, firstEdge(unit))
	}
	return costs
}

func rewriteTrie(t *testing.T) {
	list, err := os.ReadFile(*wordList)
	if err != nil {
		t.Fatal(err)
	}
	costs := map[string]int{}
	for line := range strings.Lines(string(list)) {
		word, cost, _ := strings.Cut(strings.TrimSpace(line), " ")
		costs[word], _ = strconv.Atoi(cost) // only Chinese and Japanese words have one
	}
	packedWords = packTrie(costs)
	if err := os.WriteFile("words.trie", []byte(packedWords), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestTrieFindsWhatAMapDoes(t *testing.T) {
	if *wordList != "" {
		rewriteTrie(t)
	}
	costs := unpackTrie()
	if len(costs) != 495_045 {
		t.Fatalf("the trie has %d words", len(costs))
	}
	words, random := slices.Sorted(maps.Keys(costs)), rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		first := words[random.IntN(len(words))]
		text := first[random.IntN(2)*3%len(first):] + words[random.IntN(len(words))] + "𠮷a\xFF"
		var got, want [][2]int
		eachWord(text, func(size, cost int) { got = append(got, [2]int{size, cost}) })
		for size := range len(text) + 1 {
			if cost, isWord := costs[text[:size]]; isWord {
				want = append(want, [2]int{size, cost})
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q starts with the words %v, want %v", text, got, want)
		}
	}
}

func TestShortCutsAgreeWithUnicode(t *testing.T) {
	for r := range rune(1 << 16) {
		isJapanese := isKatakana(r) || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
		isThai := unicode.IsLetter(r) && unicode.Is(unicode.Thai, r)
		script := scriptOf(r, nil)
		if isMark(r) != unicode.IsMark(r) || isJapanese != (script == japanese) || isThai != (script == unicode.Thai) {
			t.Errorf("%U is misjudged", r)
		}
	}
}
