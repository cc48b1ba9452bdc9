package suggest

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/lexicon"
)

// term suggests other spellings for each word.
type term struct{ speller }

func newTerm() suggester { return &term{newSpeller()} }

func (t *term) run(s *shard, sg *suggestion) ([]Entry, error) {
	f, err := s.field(sg.field)
	if err != nil {
		return nil, err
	}
	analyzer, err := s.analyzer(sg, f)
	if err != nil {
		return nil, err
	}
	tokens, err := s.analyze(analyzer, *sg.text)
	if err != nil {
		return nil, err
	}
	words, offsets := lexicon.Open(s.Reader, f.Name), analysis.Offsets{Text: *sg.text}
	entries := make([]Entry, len(tokens.List))
	for i := 0; i < len(entries) && s.Context.Err() == nil; i++ {
		token := tokens.List[i]
		word, start := string(tokens.Term(token)), offsets.Of(token.Start)
		entries[i] = Entry{Text: word, Offset: start, Length: offsets.Of(token.End) - start}
		entries[i].Options = t.similar(words, words.ShardDocs(), word, sg.shardSize)
	}
	return entries, nil
}

func (t *term) reduce(options []Option) []Option { return t.sorted(combine(options)) }

// speller finds the terms of a field that are a few edits from a word.
type speller struct {
	mode, sort, distance        string
	accuracy                    float32
	maxEdits, maxInspections    int
	prefixLength, minWordLength int
	maxTermFreq, minDocFreq     float32 // below 1, a share of all documents
}

func newSpeller() speller {
	return speller{
		mode: "missing", sort: "score", distance: "internal", accuracy: 0.5,
		maxEdits: 2, maxInspections: 5, prefixLength: 1, minWordLength: 4, maxTermFreq: 0.01,
	}
}

func (sp *speller) members(r *parse.Reader) parse.Options {
	return parse.Options{
		parse.Var("suggest_mode", r.String, &sp.mode),
		parse.Var("sort", r.String, &sp.sort),
		parse.Var("string_distance", r.String, &sp.distance),
		parse.Var("accuracy", r.Float32, &sp.accuracy),
		parse.Var("max_edits", r.Int, &sp.maxEdits),
		parse.Var("max_inspections", r.Int, &sp.maxInspections),
		parse.Var("max_term_freq", r.Float32, &sp.maxTermFreq),
		parse.Var("min_doc_freq", r.Float32, &sp.minDocFreq),
		parse.Var("prefix_length", r.Int, &sp.prefixLength),
		parse.Var("prefix_len", r.Int, &sp.prefixLength),
		parse.Var("min_word_length", r.Int, &sp.minWordLength),
		parse.Var("min_word_len", r.Int, &sp.minWordLength),
	}
}

func (sp *speller) check() error {
	sp.mode, sp.sort, sp.distance = strings.ToLower(sp.mode), strings.ToLower(sp.sort), strings.ToLower(sp.distance)
	switch {
	case !slices.Contains([]string{"missing", "popular", "always"}, sp.mode):
		return compat.IllegalArgument("Illegal suggest_mode [%s]", sp.mode)
	case sp.sort != "score" && sp.sort != "frequency":
		return compat.IllegalArgument("Illegal suggest sort [%s]", sp.sort)
	case sp.distance != "internal" && similarities[sp.distance] == nil:
		return compat.IllegalArgument("Illegal string_distance [%s]", sp.distance)
	case sp.maxEdits < 1 || sp.maxEdits > automaton.MaxEdits:
		return compat.IllegalArgument("maxEdits must be between 1 and 2")
	case sp.accuracy < 0 || sp.accuracy > 1:
		return compat.IllegalArgument("accuracy must be between 0 and 1")
	case min(sp.maxInspections, sp.prefixLength) < 0 || sp.minWordLength < 1 || min(sp.maxTermFreq, sp.minDocFreq) < 0:
		return compat.IllegalArgument("max_inspections, prefix_length, min_word_length, max_term_freq and min_doc_freq must be positive")
	}
	return nil
}

func (sp *speller) sorted(options []Option) []Option {
	slices.SortFunc(options, func(a, b Option) int {
		if sp.sort == "frequency" && a.Freq != b.Freq {
			return b.Freq - a.Freq
		}
		return byScore(a, b)
	})
	return options
}

// minFrequency returns the document frequency that a correction must exceed, or false if the word needs no correction.
func (sp *speller) minFrequency(own, docs int) (least int, needed bool) {
	if sp.mode == "missing" && own > 0 || sp.maxTermFreq >= 1 && float32(own) > sp.maxTermFreq ||
		own > int(math.Ceil(float64(sp.maxTermFreq*float32(docs)))) {
		return 0, false
	}
	if sp.mode == "popular" {
		least = own
	}
	if sp.minDocFreq >= 1 {
		return max(least, int(sp.minDocFreq)), true
	}
	return max(least, int(sp.minDocFreq*float32(docs))-1), true
}

// similar returns the best corrections of a word. docs is the number of documents in the shard.
func (sp *speller) similar(words *lexicon.Lexicon, docs int, word string, count int) []Option {
	length := utf8.RuneCountInString(word)
	least, needed := sp.minFrequency(words.DocFreq([]byte(word)), docs)
	if !needed || length < sp.minWordLength {
		return nil
	}
	var found []Option
	initial := []byte(string([]rune(word)[0]))
	machine := automaton.NewLevenshtein(word, sp.maxEdits, sp.prefixLength, true)
	for e := range words.Matching(machine, nil) {
		// As in Lucene, a term that is two edits away must keep the first character.
		if edits := machine.Distance(e.State); edits == 1 || edits == 2 && bytes.HasPrefix(e.Term(), initial) {
			score := 1 - float32(edits)/float32(min(length, utf8.RuneCount(e.Term())))
			found = append(found, Option{Text: string(e.Term()), Score: score, Freq: e.DocFreq()})
		}
	}
	found = combine(found)
	slices.SortFunc(found, func(a, b Option) int { return cmp.Or(cmp.Compare(b.Score, a.Score), strings.Compare(a.Text, b.Text)) })
	if similarity := similarities[sp.distance]; similarity != nil {
		for i := range found {
			found[i].Score = similarity([]rune(word), []rune(found[i].Text))
		}
	}
	found = slices.DeleteFunc(found, func(o Option) bool { return o.Freq <= least || o.Score < sp.accuracy })
	found = sp.sorted(found[:min(len(found), count*sp.maxInspections)])
	return found[:min(len(found), count)]
}
