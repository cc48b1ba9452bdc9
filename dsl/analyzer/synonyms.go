package analyzer

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/analysis"
)

// These bound a filter's memory, and the time to build it: n equivalent words make n² pairs.
const (
	maxSynonymPairs      = 2_000_000
	maxSynonymsPerPhrase = 500
)

func synonyms(o *options, graph bool) filter {
	f := filter{inRules: skipsRules, updateable: o.flag("updateable", false)}
	template := synonymParser{expand: o.flag("expand", true), lenient: o.flag("lenient", f.updateable)}
	lines, given := o.entries("synonyms")
	if o.has("synonyms_set") {
		lines, given = o.registry.config.Lists[o.prefix+"synonyms_set"]
		if !f.updateable {
			o.fail("Can't apply [synonyms_set]! Loading synonyms from index is supported only for search time synonyms!")
		} else if !given && !template.lenient {
			o.fail("synonyms set [%s] not found", o.text("synonyms_set", ""))
		}
	} else if !given {
		o.fail("synonym requires either `synonyms`, `synonyms_set` or `synonyms_path` to be configured")
	}
	lines = splitLines(lines)
	if o.choice("format", "solr", "wordnet") == "wordnet" {
		lines = fromWordNet(lines)
	}
	f.after = func(before *chain) (_ analysis.Filter, err error) {
		p := template
		if p.analyzer, err = before.forRules(); err != nil {
			return nil, err
		}
		for i, line := range lines {
			if err := p.addRule(line); err != nil {
				if o.has("synonyms_path") {
					err = o.invalidEntry("synonyms", i)
				}
				return nil, compat.IllegalArgument("failed to build synonyms").
					CausedBy(compat.ParseFailed("Invalid synonym rule at line %d", i+1).CausedBy(err))
			}
		}
		if graph {
			return p.synonyms.Graph, nil
		}
		return p.synonyms.Stack, nil
	}
	return f
}

// splitLines gives each line of an entry that has several, such as a pasted file, an entry of its own.
func splitLines(entries []string) (lines []string) {
	for _, entry := range entries {
		if strings.ContainsAny(entry, "\r\n") {
			lines = append(lines, Lines([]byte(entry))...)
		} else {
			lines = append(lines, entry)
		}
	}
	return lines
}

// forRules returns the analyzer for the rules of a synonym filter that follows the chain.
func (c *chain) forRules() (*analysis.Analyzer, error) {
	a := c.analyzer()
	a.Filters = nil
	for _, f := range c.filters {
		switch f.inRules {
		case appliesToRules:
			a.Filters = append(a.Filters, f.apply)
		case normalizesRules:
			a.Filters = append(a.Filters, f.normalize)
		case barsRules:
			return nil, compat.IllegalArgument("Token filter [%s] cannot be used to parse synonyms", f.name)
		}
	}
	return a, nil
}

// CheckSynonymRule refuses a rule that no analyzer could use.
func CheckSynonymRule(rule string) error {
	if compat.Trim(rule) == "" {
		return compat.IllegalArgument("[synonyms] field can't be empty")
	}
	p := synonymParser{analyzer: &analysis.Analyzer{Tokenizer: analysis.WhitespaceTokenizer}}
	return p.addRule(rule)
}

type synonymParser struct {
	expand, lenient bool
	analyzer        *analysis.Analyzer
	tokens          analysis.Tokens
	synonyms        analysis.Synonyms
	pairs           int
}

// addRule reads "a, b, c", whose phrases are equivalent, or "a, b => c, d", which replaces some by others.
func (p *synonymParser) addRule(rule string) error {
	if rule == "" || rule[0] == '#' {
		return nil
	}
	sides := splitEscaped(rule, "=>")
	if len(sides) > 2 || len(sides) == 0 {
		return compat.IllegalArgument("more than one explicit mapping specified on the same line")
	}
	from, err := p.phrases(sides[0])
	to, alike := from, len(sides) == 1 && p.expand
	if len(sides) == 2 && err == nil {
		to, err = p.phrases(sides[1])
	} else if !alike {
		to = from[:min(1, len(from))]
	}
	p.pairs += len(from) * len(to)
	if p.pairs > maxSynonymPairs {
		return compat.IllegalArgument("the rules make more than [%d] pairs of synonyms", maxSynonymPairs)
	}
	for i, phrase := range from {
		for j, synonym := range to {
			if phrase != nil && synonym != nil && (!alike || i != j) && p.synonyms.Add(phrase, synonym, alike) > maxSynonymsPerPhrase {
				return compat.IllegalArgument("the phrase %v has more than [%d] synonyms", phrase, maxSynonymsPerPhrase)
			}
		}
	}
	return err
}

// phrases holds nil for each phrase that a lenient parser skips.
func (p *synonymParser) phrases(side string) (phrases [][]string, err error) {
	for _, text := range splitEscaped(side, ",") {
		words, err := p.analyze(compat.Trim(withoutBackslashes.Replace(text)))
		if err != nil && !p.lenient {
			return nil, err
		}
		phrases = append(phrases, words)
	}
	return phrases, nil
}

var withoutBackslashes = strings.NewReplacer(`\\`, `\`, `\`, "")

func (p *synonymParser) analyze(text string) (words []string, err error) {
	if err := p.analyzer.Analyze(text, &p.tokens); err != nil {
		return nil, compat.IllegalArgument("%v", err)
	}
	for i, token := range p.tokens.List {
		word := string(p.tokens.Term(token))
		if word == "" || int(token.Position) != i {
			return nil, compat.IllegalArgument("term: %s analyzed to a token (%s) that is empty, or has a position increment != 1",
				text, word)
		}
		words = append(words, word)
	}
	if words == nil {
		return nil, compat.IllegalArgument("term: %s was completely eliminated by analyzer", text)
	}
	return words, nil
}

// splitEscaped splits at separators that are not escaped by a backslash, and drops empty parts.
func splitEscaped(text, separator string) (parts []string) {
	start := 0
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if strings.HasPrefix(text[i:], separator) {
			parts, start = append(parts, text[start:i]), i+len(separator)
		}
	}
	return slices.DeleteFunc(append(parts, text[start:]), func(part string) bool { return part == "" })
}

// fromWordNet turns lines such as s(100000001,1,'abstain',v,1,0). into one rule for each synset.
func fromWordNet(lines []string) (rules []string) {
	escape, last := strings.NewReplacer("''", "'", `\`, `\\`, ",", `\,`, "=", `\=`, "#", `\#`), ""
	for _, line := range lines {
		synset, _, _ := strings.Cut(line, ",")
		_, word, _ := strings.Cut(line[:max(0, strings.LastIndexByte(line, '\''))], "'")
		if synset != last || rules == nil {
			rules, last = append(rules, ""), synset
		}
		rules[len(rules)-1] += escape.Replace(word) + ","
	}
	return rules
}
