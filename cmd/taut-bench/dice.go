package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"text/template"
	"time"
)

// dice holds what the templates of the features draw on. It is not safe for concurrent use.
type dice struct {
	rng        *rand.Rand
	size       int    // of the run, in documents
	number     int    // of the document that is being made
	index      string // the name of the index in use
	class      string // the name of the class in use, without its group
	shards     int
	replicas   int
	opensearch bool // whether the text is for OpenSearch
}

// lexicon holds made-up words, the most frequent first.
var lexicon = makeLexicon(20_000)

func makeLexicon(count int) []string {
	const consonants, vowels = "bcdfghklmnprstvw", "aeiou"
	rng := rand.New(rand.NewPCG(0, 0))
	words := make([]string, count)
	for i := range words {
		var word []byte
		for range 2 + rng.IntN(3) {
			word = append(word, pick(rng, []byte(consonants)), pick(rng, []byte(vowels)))
		}
		words[i] = string(word)
	}
	return words
}

func (d *dice) functions() template.FuncMap {
	run := fmt.Sprint(time.Now().UnixNano())
	return template.FuncMap{
		"index":      func() string { return d.index },
		"class":      func() string { return d.class },
		"run":        func() string { return run }, // for names that cannot be used twice
		"number":     func() int { return d.number },
		"shards":     func() int { return d.shards },
		"opensearch": func() bool { return d.opensearch },
		"settings":   d.settings,
		"part":       func(divisor int) int { return max(1, d.size/divisor) },

		"add":     func(a, b int) int { return a + b },
		"floor":   func(n, step int) int { return n - n%step },
		"comma":   func(position int) string { return ","[:min(position, 1)] },
		"newline": func() string { return "\n" },

		"int":     func(limit int) int { return d.rng.IntN(limit) },
		"between": func(least, limit int) int { return least + d.rng.IntN(limit-least) },
		"skewed":  func(limit int) int { return skewed(d.rng, limit) },
		"decimal": func(limit float64) string { return fmt.Sprintf("%.2f", d.rng.Float64()*limit) },
		"hex":     func() string { return fmt.Sprintf("%012x", d.rng.Int64N(1<<48)) },
		"point":   func() string { return fmt.Sprintf("[%.4f,%.4f]", d.rng.Float64()*20, 40+d.rng.Float64()*20) },
		"date":    d.date,
		"vector":  d.vector,

		"word":   d.word,
		"common": func() string { return pick(d.rng, lexicon[:30]) },
		"rare":   func() string { return pick(d.rng, lexicon[1000:]) },
		"prefix": func(letters int) string { return d.word()[:letters] },
		"words":  func(count int) string { return d.text(count, count+1) },
		"prose":  func(count int) string { return d.text(count, 12) },
	}
}

// settings returns those of every index. OpenSearch's default merges reorder documents, and with them the hits that tie.
func (d *dice) settings() string {
	settings := indexSettings(d.shards, d.replicas, d.opensearch)
	if d.opensearch {
		settings += `,"merge.policy":"log_byte_size"`
	}
	return settings
}

// date returns a moment of the year 2025.
func (d *dice) date() string {
	start := time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)
	return start.Add(time.Duration(d.rng.Int64N(int64(365 * 24 * time.Hour)))).Format("2006-01-02T15:04:05.000Z")
}

func (d *dice) vector(dimensions int) string {
	values := make([]string, dimensions)
	for i := range values {
		values[i] = fmt.Sprintf("%.3f", d.rng.NormFloat64())
	}
	return "[" + strings.Join(values, ",") + "]"
}

func (d *dice) word() string { return lexicon[skewed(d.rng, len(lexicon))] }

// text returns count words, in sentences of the given length.
func (d *dice) text(count, sentence int) string {
	words := make([]string, count)
	for i := range words {
		words[i] = d.word()
		if i%sentence == sentence-1 {
			words[i] += "."
		} else if i%sentence == 0 && i > 0 {
			words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
		}
	}
	return strings.Join(words, " ")
}
