package differential

import (
	"cmp"
	"encoding/json"
	"html"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/taut-search/taut/server/nodetest"
)

func knownOfHighlights() []knownDifference {
	const clause = `"highlight_query":\{"`
	return []knownDifference{
		{
			"of a word and a shingle at one position of a phrase, Lucene marks one, by the layout of its heap",
			clause + `(match_phrase|multi_match":[^}]*"type":"phrase|(simple_)?query_string":[^}]*\\")`, marksWholeShingles,
		},
		{
			"of a word and a shingle that a span_multi finds at one position, Lucene marks one, by the layout of its heap",
			clause + `span_near".*"span_multi"`, marksWholeShingles,
		},
		{
			"the peer marks the words of intervals and of a span_not also where they do not match",
			clause + `(intervals"|span_not"|span_.*"span_not")`, both(marksLess, marksWhatIsFound),
		},
		{
			"beside a phrase or spans, the peer marks nothing for intervals and terms_set",
			clause + `bool".*\{"(intervals|terms_set)":\{"`, marksEachClause(`^\{"(intervals|terms_set)"`),
		},
		{
			"beside a phrase or spans, the peer marks the patterns of intervals, and not their words",
			clause + `bool".*\{"intervals":\{".*\{"(wildcard|prefix|fuzzy|regexp)":`, marksOnlyPatterns,
		},
		{
			"beside a phrase or spans, the peer marks nothing for a terms query of one term",
			clause + `bool".*\{"terms":\{"`, both(listsOneTerm, marksEachClause(`^\{"terms"`)),
		},
		{"the peer marks nothing for more_like_this", clause + `more_like_this"`, marksLikedWords},
		{"the peer's span fragmenter carries a phrase over from the last text", `"match_phrase".*"fragmenter":"span"`, sameValueByValue},
		{"the peer does not encode the plain highlighter's excerpt", `"plain".*"html".*"no_match_size"`, excerptsUnencoded},
		{"Java misplaces a sentence's end when it looks from within it", `"fvh".*"boundary_scanner":"sentence"`, sentenceMisread},
		{"Java ends a word at its hyphen when it looks from there", `"fvh".*"boundary_scanner":"word"`, cutAtHyphen},
	}
}

// fragmentsOf returns the fragments of each hit that has any, by its id. A request highlights one field.
func fragmentsOf(r nodetest.Reply) map[string][]string {
	var hits []struct {
		ID        string `json:"_id"`
		Highlight map[string][]string
	}
	_ = json.Unmarshal([]byte(r.Get("hits.hits")), &hits) // a refusal has none
	fragments := map[string][]string{}
	for _, hit := range hits {
		for _, inField := range hit.Highlight {
			fragments[hit.ID] = inField
		}
	}
	return fragments
}

// markedWord is a word of a value of a hit, which is at least partly marked.
type markedWord struct {
	id, value string
	position  int
}

type marks map[markedWord]bool

func marksOf(r nodetest.Reply) marks {
	found := marks{}
	for id, fragments := range fragmentsOf(r) {
		for _, fragment := range fragments {
			value, open := strings.NewReplacer("<em>", "", "</em>", "").Replace(fragment), false
			for position, word := range strings.Fields(fragment) {
				if open || strings.Contains(word, "<em>") {
					found[markedWord{id, value, position}] = true
					open = strings.LastIndex(word, "<em>") >= strings.LastIndex(word, "</em>")
				}
			}
		}
	}
	return found
}

func (m marks) within(others marks) bool {
	for word := range m {
		if !others[word] {
			return false
		}
	}
	return true
}

// highlightedField returns the name of the one field that a request highlights.
func (d dispute) highlightedField() string {
	return regexp.MustCompile(`"fields":\{"(\w+)"`).FindStringSubmatch(d.request.Body)[1]
}

// marksLess holds if taut marks nothing that the peer does not.
func marksLess(d dispute) bool {
	ours, theirs := marksOf(d.ours), marksOf(d.theirs)
	return len(ours) < len(theirs) && ours.within(theirs) && d.sameWithout("highlight")
}

// marksWholeShingles holds if the field has shingles, and taut marks the peer's words, and beyond them only second words of shingles.
func marksWholeShingles(d dispute) bool {
	ours, theirs := marksOf(d.ours), marksOf(d.theirs)
	for word := range ours {
		if !theirs[word] && !theirs[markedWord{word.id, word.value, word.position - 1}] {
			return false
		}
	}
	return d.index.analyzerOf(d.highlightedField()) == "shingled" && theirs.within(ours) && d.sameWithout("highlight")
}

// foundByPeer returns the documents that match the highlighted query.
func (d dispute) foundByPeer() []string {
	_, query, _ := cutQuery(d.request.Body)
	return slices.Sorted(slices.Values(hitIDs(d.askPeer(object(member("query", query), `"size":100,"_source":false`)))))
}

// marksWhatIsFound holds if taut marks something in just the documents that match.
func marksWhatIsFound(d dispute) bool {
	return slices.Equal(slices.Sorted(maps.Keys(fragmentsOf(d.ours))), d.foundByPeer())
}

// marksEachClause holds if taut marks what it does for each of two clauses alone, on which the servers agree,
// and the peer marks what it does for the clause that it does not lose. The pattern finds the one that it loses.
func marksEachClause(pattern string) evidence {
	return func(d dispute) bool {
		before, query, after := cutQuery(d.request.Body)
		all, lost, kept := marks{}, 0, false
		for i := range 2 {
			clause := nodetest.Reply{Body: query}.Get("bool.should." + strconv.Itoa(i))
			alone := d.again(before + clause + after)
			if !alone.agreed() {
				return false
			}
			maps.Copy(all, marksOf(alone.ours))
			if regexp.MustCompile(pattern).MatchString(clause) {
				lost++
			} else {
				kept = difference(alone.theirs, d.theirs) == ""
			}
		}
		return lost == 1 && kept && maps.Equal(all, marksOf(d.ours)) && d.sameWithout("highlight")
	}
}

// marksOnlyPatterns holds if taut marks what it does for each of two clauses alone, on which the servers agree,
// and the peer marks what it does for each alone once the intervals have lost their words.
func marksOnlyPatterns(d dispute) bool {
	before, query, after := cutQuery(d.request.Body)
	ours, theirs, lost := marks{}, marks{}, 0
	for i := range 2 {
		clause := nodetest.Reply{Body: query}.Get("bool.should." + strconv.Itoa(i))
		alone := d.again(before + clause + after)
		if !alone.agreed() {
			return false
		}
		if strings.HasPrefix(clause, `{"intervals"`) {
			alone.theirs = d.askPeer(before + replaced(clause, `"query":"[^"]*"`, `"query":"absent"`) + after)
			lost++
		}
		maps.Copy(ours, marksOf(alone.ours))
		maps.Copy(theirs, marksOf(alone.theirs))
	}
	return lost == 1 && maps.Equal(ours, marksOf(d.ours)) && maps.Equal(theirs, marksOf(d.theirs)) && d.sameWithout("highlight")
}

// listsOneTerm holds if a terms query on the highlighted field has one term, however often it is given.
func listsOneTerm(d dispute) bool {
	list := regexp.MustCompile(`"terms":\{"` + d.highlightedField() + `":\[(.*?)\]`).FindStringSubmatch(d.request.Body)
	return list != nil && len(slices.Compact(strings.Split(list[1], ","))) == 1
}

// marksLikedWords holds if the peer marks nothing, and taut marks every document that matches, and only words of the liked text.
func marksLikedWords(d dispute) bool {
	before, query, after := cutQuery(d.request.Body)
	options, field := nodetest.Reply{Body: query}, d.highlightedField()
	liked, analyzer := options.Get("more_like_this.like"), ""
	if id := options.Get("more_like_this.like._id"); id != "" { // a document's words are those that were indexed
		liked = strings.Join(d.index.textsOf(id, field), " ")
		analyzer = member("analyzer", quote(d.index.analyzerOf(field)))
	}
	everyWord := d.askPeer(before + named("match", member(field, object(member("query", quote(liked)), analyzer,
		`"auto_generate_synonyms_phrase_query":false`))) + after)
	ours := fragmentsOf(d.ours)
	return len(fragmentsOf(d.theirs)) == 0 && d.sameWithout("highlight") && marksOf(d.ours).within(marksOf(everyWord)) &&
		!slices.ContainsFunc(d.foundByPeer(), func(id string) bool { return ours[id] == nil })
}

func sameFragment(ours, theirs string) bool {
	return strings.TrimSpace(ours) == strings.TrimSpace(theirs)
}

// sameValueByValue holds if, where the fragments differ, taut's are those that the peer gives when it is asked for each value alone.
func sameValueByValue(d dispute) bool {
	ours, theirs, field := fragmentsOf(d.ours), fragmentsOf(d.theirs), d.highlightedField()
	apart, valuesOf := index{Mapping: d.index.Mapping}, map[string][]int{}
	for _, id := range hitIDs(d.ours) {
		if slices.EqualFunc(ours[id], theirs[id], sameFragment) {
			continue
		}
		for _, value := range d.index.textsOf(id, field) {
			apart.Documents = append(apart.Documents, object(member(field, quote(value))))
			valuesOf[id] = append(valuesOf[id], len(apart.Documents))
		}
	}
	d.name += "-apart"
	apart.load(d.servers[1], d.name)
	defer d.servers[1].Do("DELETE", d.name, "")
	limit := cmp.Or(nodetest.Reply{Body: d.request.Body}.Get("highlight.number_of_fragments"), "5")
	for id, values := range valuesOf {
		var all []string
		for _, value := range values {
			only := named("ids", member("values", array(quote(strconv.Itoa(value)))))
			alone := d.askPeer("{" + member("post_filter", only) + "," + d.request.Body[1:])
			all = append(all, fragmentsOf(alone)[strconv.Itoa(value)]...)
		}
		isUnknown := func(fragment string) bool { return !slices.Contains(all, fragment) }
		if len(ours[id]) != min(len(all), int(number(limit))) || slices.ContainsFunc(ours[id], isUnknown) {
			return false
		}
	}
	return len(valuesOf) > 0 && d.sameWithout("highlight")
}

// analyzerOf returns the analyzer that a field is indexed with.
func (ix index) analyzerOf(field string) string {
	return cmp.Or(nodetest.Reply{Body: ix.Mapping}.Get("properties."+field+".analyzer"), "standard")
}

// textsOf returns the values of a field of a document.
func (ix index) textsOf(id, field string) (texts []string) {
	value := nodetest.Reply{Body: ix.Documents[int(number(id))-1]}.Get(field)
	if json.Unmarshal([]byte(value), &texts) != nil {
		return []string{value}
	}
	return texts
}

// fragmentsDifferOnly reports whether each of taut's fragments is the same as the peer's, or is excused.
func (d dispute) fragmentsDifferOnly(excused func(ours, theirs string) bool) bool {
	alike := func(ours, theirs string) bool { return sameFragment(ours, theirs) || excused(ours, theirs) }
	return d.sameWithout("highlight") &&
		maps.EqualFunc(fragmentsOf(d.ours), fragmentsOf(d.theirs), func(a, b []string) bool { return slices.EqualFunc(a, b, alike) })
}

func excerptsUnencoded(d dispute) bool {
	return d.fragmentsDifferOnly(func(ours, theirs string) bool {
		return !strings.Contains(theirs, "<em>") && sameFragment(html.UnescapeString(ours), theirs)
	})
}

// sentenceMisread holds if the peer's fragment starts in the punctuation before taut's, or goes on past it
// although the window itself has no more words.
func sentenceMisread(d dispute) bool {
	bare := d.askPeer(strings.Replace(d.request.Body, `"boundary_scanner":"sentence"`, `"boundary_max_scan":0`, 1))
	windows := slices.Concat(slices.Collect(maps.Values(fragmentsOf(bare)))...)
	lastWords := func(text string) string {
		text = strings.TrimRightFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		return text[max(0, len(text)-12):]
	}
	return d.fragmentsDifferOnly(func(ours, theirs string) bool {
		endsAlike := func(window string) bool { return lastWords(window) == lastWords(ours) }
		theirs = strings.TrimLeft(theirs, ".!?) \n")
		return sameFragment(ours, theirs) || strings.HasPrefix(theirs, ours) && slices.ContainsFunc(windows, endsAlike)
	})
}

func cutAtHyphen(d dispute) bool {
	return d.fragmentsDifferOnly(func(ours, theirs string) bool {
		return sameFragment(ours, replaced(replaced(theirs, `^-fi`, "wi-fi"), `wi-$`, "wi-fi"))
	})
}
