package lang

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/taut-search/taut/engine/analysis"
)

// rslpStep is one pass of an RSLP stemmer: the first of its rules that fits is applied.
type rslpStep struct {
	shortest   int
	wholeWords bool     // exceptions are words, and not endings
	endings    []string // if any, a word must have one
	rules      []rslpRule
}

type rslpRule struct {
	suffix, replacement string
	leastStem           int
	exceptions          []string
}

// readRSLP reads steps of the form
//
//	{ "name", shortest, wholeWords, {"ending", ...},
//	  {"suffix", leastStem, "replacement", {"exception", ...}}, ... };
func readRSLP(language string) map[string]*rslpStep {
	text, _ := data.ReadFile("data/" + language + ".rslp") // it is embedded
	values, steps := regexp.MustCompile(`"[^"]*"|\d+`), map[string]*rslpStep{}
	var step *rslpStep
	for line := range strings.Lines(string(text)) {
		fields := values.FindAllString(line, -1)
		line = strings.TrimSpace(line)
		if len(fields) < 2 || line[0] == '#' {
			continue
		}
		header := len(fields) > 2 && fields[2][0] != '"'
		for i := range fields {
			fields[i] = strings.Trim(fields[i], `"`)
		}
		number, _ := strconv.Atoi(fields[1])
		if header {
			step = &rslpStep{shortest: number, wholeWords: fields[2] == "1", endings: fields[3:]}
			steps[fields[0]] = step
			continue
		}
		fields = append(fields, make([]string, max(0, 3-len(fields)))...)
		step.rules = append(step.rules, rslpRule{suffix: fields[0], replacement: fields[2], leastStem: number, exceptions: fields[3:]})
	}
	return steps
}

func (s *rslpStep) apply(word string) string {
	endsIn := func(ending string) bool { return strings.HasSuffix(word, ending) }
	if length(word) < s.shortest || len(s.endings) > 0 && !slices.ContainsFunc(s.endings, endsIn) {
		return word
	}
	for _, rule := range s.rules {
		stem, found := strings.CutSuffix(word, rule.suffix)
		if found && length(stem) >= rule.leastStem && !slices.Contains(rule.exceptions, word) &&
			(s.wholeWords || !slices.ContainsFunc(rule.exceptions, endsIn)) {
			return stem + rule.replacement
		}
	}
	return word
}

var withoutIberianMarks = replacing("àáâãäåçèéêëìíîïñòóôõöùúûüýÿ", "aaaaaaceeeeiiiinooooouuuuyy")

var withoutGalicianMarks = replacing("áéêíóú", "aeeiou")

// rslp returns the stemmer for Galician or Portuguese. A minimal one only strips plurals.
func rslp(language string, minimal bool) analysis.Mapper {
	load := sync.OnceValue(func() map[string]*rslpStep { return readRSLP(language) })
	return ofText(func(word string) string {
		steps := load()
		shortens := func(step string) bool {
			before := length(word)
			word = steps[step].apply(word)
			return length(word) != before
		}
		shortens("Plural")
		if minimal {
			return word
		}
		if language == "portuguese" {
			word = steps["Augmentative"].apply(steps["Feminine"].apply(steps["Adverb"].apply(word)))
			if !shortens("Noun") && !shortens("Verb") {
				shortens("Vowel")
			}
			return strings.Map(withoutIberianMarks, word)
		}
		word = steps["Adverb"].apply(steps["Unification"].apply(word))
		for more := true; more; {
			more = shortens("Augmentative")
		}
		if !shortens("Noun") {
			shortens("Verb")
		}
		return strings.Map(withoutGalicianMarks, steps["Vowel"].apply(word))
	})
}
