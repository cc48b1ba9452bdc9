package differential

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

// TestAnalysis compares tokens. It needs no index, so it is not one of the families.
func TestAnalysis(t *testing.T) {
	ours, theirs := nodetest.Start(t).Client, nodetest.NewClient(t, strings.TrimPrefix(*peerURL, "http://"))
	if *peerURL == "" {
		theirs = ours
	}
	for name, body := range map[string]func(*generator) string{
		"custom": customAnalysis, "paths": pathAnalysis, "delimiters": delimiterAnalysis, "languages": languageAnalysis,
		"stemmers": ruledLanguageAnalysis,
	} {
		t.Run(name, func(t *testing.T) {
			g, differing := &generator{Rand: rand.New(rand.NewPCG(*seed, 0))}, 0
			for range *requests {
				request := body(g)
				a, b := ours.Do("POST", "/_analyze", request), theirs.Do("POST", "/_analyze", request)
				if got, want := tokensOf(a), tokensOf(b); a.Status != http.StatusOK || !slices.Equal(got, want) {
					differing++
					if differing <= *shown {
						t.Errorf("%s\nours:   %s\ntheirs: %s", request, missingFrom(want, got), missingFrom(got, want))
					}
				}
			}
			t.Logf("%d requests: %d differ", *requests, differing)
		})
	}
}

// tokensOf sorts the tokens, since the order of those at one position means nothing.
func tokensOf(reply nodetest.Reply) (tokens []string) {
	var response struct {
		Tokens []struct {
			Token, Type              string
			Start                    int `json:"start_offset"`
			End                      int `json:"end_offset"`
			Position, PositionLength int
		}
	}
	if err := json.Unmarshal([]byte(reply.Body), &response); err != nil || reply.Status != http.StatusOK {
		return []string{reply.Body}
	}
	for _, t := range response.Tokens {
		tokens = append(tokens, fmt.Sprintf("%02d+%d:%q[%d-%d]%s", t.Position, max(t.PositionLength, 1), t.Token, t.Start, t.End, t.Type))
	}
	slices.Sort(tokens)
	return tokens
}

func missingFrom(others, tokens []string) []string {
	return slices.DeleteFunc(slices.Clone(tokens), func(token string) bool { return slices.Contains(others, token) })
}

var analysisWords = strings.Fields(`the a of The quick brown fox foxes running dogs new york New York ny city usa united states wi-fi Wi-Fi
	PowerShot500 SD-500-x O'Neil's l'avion john's café Übergröße naïve I.B.M. AT&T 3.14 1,000 42 2024-01-02 x_y /usr/local/bin a.b.c
	bob@example.com https://example.com/a?b=1 www.example.org 東京都 ひらがな カタカナ ｶﾞｷﾞ 한국어 ΟΔΟΣ ٣٤ -- <b>bold</b> <p>para</p> &amp; &eacute;t
	<br/> <!--note--> donaudampfschiff`)

func (g *generator) sentence(words []string) string {
	return quote(strings.Join(g.several(1, 7, func() string { return pick(g, words...) }), pick(g, " ", " ", " ", ", ", "  ")))
}

func (g *generator) toggles(names string) string {
	var members []string
	for name := range strings.FieldsSeq(names) {
		members = append(members, g.sometimes(name, "true", "false"))
	}
	return strings.Trim(object(members...), "{}")
}

func typed(name string, members ...string) string {
	return object(append(members, member("type", quote(name)))...)
}

// customAnalysis gives only one text to a filter that adds tokens: some of Lucene's
// lose the gap at the end of a text, which taut keeps.
func customAnalysis(g *generator) string {
	filters, texts := g.several(0, 2, g.termFilter), []string{g.sentence(analysisWords)}
	if g.IntN(3) > 0 {
		filters = append(filters, g.structureFilter())
	} else {
		texts = append(texts, g.sentence(analysisWords))
	}
	charFilters := g.several(0, g.IntN(2), g.charFilter)
	return object(member("char_filter", array(charFilters...)), member("tokenizer", g.tokenizer()), member("filter", array(filters...)),
		member("text", array(texts...)))
}

func (g *generator) charFilter() string {
	return pick(g, `"html_strip"`, typed("html_strip", `"escaped_tags":["b"]`),
		typed("mapping", `"mappings":["&=>and","fox=>f","-=>","é=>ee","\\u0020a=>_"]`),
		typed("pattern_replace", pick(g, `"pattern":"(\\d+)-(?=\\d)","replacement":"$1_"`, `"pattern":"[aeiou]"`,
			`"pattern":"o(?<x>.)","replacement":"${x}"`)))
}

func (g *generator) tokenizer() string {
	classes := g.sometimes("token_chars", `["letter"]`, `["letter","digit"]`, `["punctuation","symbol","digit"]`)
	return pick(g, `"standard"`, `"standard"`, `"standard"`, `"whitespace"`, `"whitespace"`, `"whitespace"`, `"letter"`,
		`"lowercase"`, `"keyword"`,
		`"classic"`, `"uax_url_email"`, typed("whitespace", `"max_token_length":5`),
		typed("ngram", `"min_gram":3,"max_gram":4`, classes), typed("edge_ngram", member("max_gram", g.number(1, 6)), classes),
		typed("char_group", `"tokenize_on_chars":["whitespace","-","punctuation"]`),
		typed("pattern", pick(g, ``, `"pattern":"\\s*,\\s*"`, `"pattern":"(\\p{Lu})(\\w++)","group":2`,
			`"pattern":"(?<=[\\p{L}&&[^\\p{Lu}]])(?=\\p{Lu})|\\p{Punct}"`)),
		typed(pick(g, "simple_pattern", "simple_pattern_split"), `"pattern":"[a-f]+|[0-9]{2}"`))
}

// pathAnalysis joins the paths into one token, because Lucene 10 no longer stacks them as Elasticsearch 8 does.
func pathAnalysis(g *generator) string {
	tokenizer := typed("path_hierarchy", g.sometimes("delimiter", `" "`, `"."`), g.sometimes("replacement", `"|"`),
		g.sometimes("skip", "1", "2"),
		g.toggles("reverse"))
	return object(member("tokenizer", tokenizer), `"filter":["fingerprint"]`, member("text", g.sentence(analysisWords)))
}

// termFilter changes or drops tokens, but does not add any.
func (g *generator) termFilter() string {
	return pick(g, pick(g, quoted(
		"lowercase lowercase uppercase asciifolding stop porter_stem reverse trim apostrophe classic elision decimal_digit cjk_width")...),
		pick(g, `"lowercase"`, `"stop"`, typed("length", `"min":2,"max":6`), typed("truncate", `"length":4`),
			typed("stop", `"stopwords":["the","york","_french_"]`, g.toggles("ignore_case remove_trailing")),
			typed("keep_types", `"types":["<NUM>","<IDEOGRAPHIC>"],"mode":"exclude"`),
			typed("keyword_marker", pick(g, `"keywords":["foxes"]`, `"keywords_pattern":"r.*"`)),
			typed("stemmer_override", `"rules":["dogs, foxes => beast"]`),
			typed("pattern_replace", `"pattern":"[on]","replacement":"$0$0"`, g.toggles("all"))))
}

func (g *generator) structureFilter() string {
	const rules = `"lenient":true,"synonyms":["ny, new york, new york city","usa, united states","fox => dog, wolf hound","quick brown ` +
		`=> fast","dogs, hounds"]`
	return pick(g,
		typed("synonym", rules, g.toggles("expand")), typed("synonym_graph", rules, g.toggles("expand")),
		typed("synonym_graph", rules)+`,"flatten_graph"`,
		typed("shingle", g.sometimes("max_shingle_size", "3"), g.toggles("output_unigrams output_unigrams_if_no_shingles")),
		typed(pick(g, "ngram", "edge_ngram"), `"min_gram":2,"max_gram":3`, g.toggles("preserve_original")),
		typed("common_grams", `"common_words":["the","a","of","new"]`, g.toggles("query_mode ignore_case")),
		typed("cjk_bigram", g.toggles("output_unigrams"), g.sometimes("ignored_scripts", `["hangul"]`)),
		typed("pattern_capture", `"patterns":["(\\p{Lu}\\p{Ll}+)","(\\d+)"]`, g.toggles("preserve_original")),
		typed("dictionary_decompounder", `"word_list":["donau","dampf","dampfschiff","run"]`, g.toggles("only_longest_match")),
		typed("multiplexer", `"filters":["uppercase","lowercase, porter_stem"]`, g.toggles("preserve_original")),
		pick(g, `"fingerprint"`, `"keyword_repeat","porter_stem","remove_duplicates"`, typed("asciifolding", `"preserve_original":true`)))
}

// delimiterAnalysis keeps terms in line with the text. Where they are not, Lucene's offsets are guesses.
// So are the positions of its older filter when that joins parts which it does not emit.
func delimiterAnalysis(g *generator) string {
	options := g.toggles(
		"catenate_words catenate_numbers catenate_all split_on_case_change split_on_numerics stem_english_possessive preserve_original")
	filter := pick(g, typed("word_delimiter", options),
		typed("word_delimiter_graph", options, g.toggles("generate_word_parts generate_number_parts adjust_offsets")))
	return object(member("tokenizer", pick(g, quoted("whitespace standard keyword")...)),
		member("filter", array(pick(g, `"stop"`, `"uppercase"`), filter)),
		member("text", g.sentence(analysisWords)))
}

// vocabularies hold some words of each language, and the stemmers that it has beside its analyzer's.
var vocabularies = []struct{ analyzer, stemmers, words string }{
	{
		"english", "porter2 minimal_english",
		"the ponies caresses agreed relational generously dying skies John's analogies sensibility controlling eed bus toes",
	},
	{
		"french", "french minimal_french",
		"l'avion qu'il chevaux régionales finissaient heureusement les chanteuses créatrice journaux aimées investissement",
	},
	{"german", "german minimal_german", "die Häuser Straße aufeinander Studentinnen schönsten Bücher abschließen Kenntnisse Tischen"},
	{"spanish", "spanish", "los niños corrían rápidamente luces ingleses canciones naciones árboles país"},
	{"italian", "italian", "dell'arte ragazzi abbandonata amiche velocemente gli città parlavano"},
	{
		"portuguese", "portuguese minimal_portuguese portuguese_rslp",
		"os corações papéis meninas rapidamente quilométricas falávamos bons casinha lençóis",
	},
	{
		"brazilian", "brazilian",
		"boataria Brasília quintessência químicas bobalhões bocadinho falávamos felicidade entregue lógicas primeira boiando",
	},
	{"galician", "minimal_galician", "corresponderá elefantes cans barrís camiñando rapidamente pequeniño nacións"},
	{"dutch", "dutch", "de lidstaten fiets kind lichamelijke ophouden vossen mogelijkheden"},
	{"russian", "light_russian", "вместе с книгами красивая бегущий программирование длинный знаниями ёлки"},
	{"swedish", "light_swedish", "och jaktkarlarne flickorna starkaste bilens möjligheten huset"},
	{"danish", "danish", "og undersøgelse hestene kærlighedens venligst"},
	{
		"norwegian", "norwegian light_norwegian minimal_norwegian light_nynorsk minimal_nynorsk",
		"og havnedistriktene bilens kjærligheten fineste",
	},
	{"finnish", "finnish", "ja edeltäjiinsä taloissa kirjojen suurimmat"},
	{"hungarian", "hungarian", "és babakocsi házakban könyveket emberekkel"},
	{"turkish", "turkish", "ve ağacı İstanbul'da KIRMIZI kitapları evlerimizden"},
	{"irish", "irish", "siopadóireacht nAthair b'fhearr n-athair bhfuil"},
	{"czech", "czech", "pokud mluvíme angličtí hradech kuřatům městech domů otcův ženami dům"},
	{"bulgarian", "bulgarian", "градове градът вестници пътища промени красивият театър песента бряг"},
	{"latvian", "latvian", "tirgiem lāčiem zaļajiem upju sirdīs pulksteņu kokam un"},
	{"indonesian", "indonesian", "peledakan bukunya mempermainkan menyapu belajar bekerja kesehatan dimakan penulis bukukah yang"},
	{"arabic", "arabic", "كبيرة الكتاب والمعلمون في مدرستها أحمد"},
	{"hindi", "hindi", "हिन्दी लडकियों किताबें और खाऊंगा"},
	{"bengali", "bengali", "বাড়ী করেছিলাম মেয়েদের বিশ্ব ব্যবহার দুঃখ ছেলেগুলো"},
	{"sorani", "sorani", "پیاوە پیاوەکان کتێبێک دەرگاکە"},
	{"cjk", "porter", "多くの 東京都 ｶﾞｷﾞ the Ｔｅｓｔ 한국어 一"},
}

func languageAnalysis(g *generator) string {
	v := pick(g, vocabularies...)
	text := member("text", g.sentence(strings.Fields(v.words)))
	if g.IntN(2) == 0 {
		return object(member("analyzer", quote(v.analyzer)), text)
	}
	return object(`"tokenizer":"standard"`, member("filter",
		array(`"lowercase"`, typed("stemmer", member("language", pick(g, quoted(v.stemmers)...))))), text)
}
