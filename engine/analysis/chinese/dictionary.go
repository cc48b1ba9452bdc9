package chinese

import (
	"bufio"
	"bytes"
	"compress/gzip"
	_ "embed"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
)

// packedWords holds a line "word count" for each word, in byte order. It is the
// dictionary of jieba (https://github.com/fxsjy/jieba, MIT licence, © 2013 Sun Junyi)
// as gse 0.80.3 ships it (https://github.com/go-ego/gse, Apache License 2.0):
//
//	cut -d' ' -f1,2 data/dict/zh/s_1.txt | tr A-Z a-z | LC_ALL=C sort -u -k1,1 | gzip -9n
//
//go:embed words.txt.gz
var packedWords []byte

// A word's cost is the negative logarithm of its share of all text.
const (
	corpusSize  = 60e6
	unknownCost = 18 // as if it had been seen once
	userCost    = 1  // less than any other cut of the same characters
)

// dictionary is a sorted list of words, packed so that it holds no pointers.
type dictionary struct {
	text  []byte
	ends  []uint32
	costs []float32
}

func (d *dictionary) add(word []byte, cost float32) {
	d.text = append(d.text, word...)
	d.ends, d.costs = append(d.ends, uint32(len(d.text))), append(d.costs, cost)
}

func (d *dictionary) word(i int) []byte {
	if i == 0 {
		return d.text[:d.ends[0]]
	}
	return d.text[d.ends[i-1]:d.ends[i]]
}

var builtIn = sync.OnceValue(func() *dictionary {
	reader, _ := gzip.NewReader(bytes.NewReader(packedWords)) // the tests prove it whole
	// Room for the whole list spares the garbage of growing.
	const words, size = 360_000, 3_200_000
	d := &dictionary{make([]byte, 0, size), make([]uint32, 0, words), make([]float32, 0, words)}
	for lines := bufio.NewScanner(reader); lines.Scan(); {
		word, digits, _ := bytes.Cut(lines.Bytes(), []byte(" "))
		count, _ := strconv.Atoi(string(digits))
		d.add(word, float32(math.Log(corpusSize/float64(max(count, 1)))))
	}
	return d
})

func newDictionary(words []string) *dictionary {
	lower := make([]string, len(words))
	for i, word := range words {
		lower[i] = strings.ToLower(strings.TrimSpace(word))
	}
	slices.Sort(lower)
	d := new(dictionary)
	for _, word := range slices.Compact(lower) {
		if word != "" {
			d.add([]byte(word), userCost)
		}
	}
	return d
}

// prefixes visits the words that text starts with, shortest first, in any case of ASCII letters.
func (d *dictionary) prefixes(text string, visit func(size int, cost float32)) {
	low, high := 0, len(d.ends) // the words that share the bytes read so far
	for at := 0; at < len(text) && low < high; at++ {
		c := text[at]
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		low += sort.Search(high-low, func(i int) bool { return d.word(low + i)[at] >= c })
		high = low + sort.Search(high-low, func(i int) bool { return d.word(low + i)[at] > c })
		if low < high && len(d.word(low)) == at+1 {
			visit(at+1, d.costs[low])
			low++
		}
	}
}
