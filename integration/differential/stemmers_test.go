package differential

import "strings"

// ruledLanguages holds words for the analyzers and stemmers that taut has from files of rules, or from a dictionary.
var ruledLanguages = [][3]string{
	{"analyzer", "armenian", "արծիվներ գրքերում և կարդացինք մարդկանց"},
	{"analyzer", "basque", "zaldiak mendiari eta etxeetako ikasleentzat minutuko"},
	{"analyzer", "catalan", "llengües l'institut i cantàvem col·leccions geologia"},
	{"analyzer", "estonian", "raamatutele jooksime ja lapsegi õpilaste sõime"},
	{"analyzer", "greek", "Ανθρώπων και γεγονότα αγαπούσαμε παιδιών μεγαλύτερος"},
	{"analyzer", "lithuanian", "vaikams medžiai ir mokytojui ąžuolų gyvenime"},
	{"analyzer", "thai", "ภาษาไทย การที่ได้ต้องแสดงว่างานดี Thai ๑๒๓"},
	{"snowball", "Serbian", "абдицирао đubrište i mlijeko knjigama učenicima"}, // the peer lacks the analyzer
	{"snowball", "Greek", "Ανθρώπων γεγονότα αγαπούσαμε παιδάκια εθνικισμός μαμάδες μεγαλύτερος"},
	{"snowball", "Hindi", "लड़कियाँ किताबें खाता करता जाएंगे"},
	{"snowball", "Indonesian", "memenjarakan menyapu bukunya pelajaran bekerja keadilan"},
	{"snowball", "Nepali", "किताबहरूमा गरेको घरबाट गर्नेछन् मानिसलाई"},
	{"snowball", "Yiddish", "געגאַנגען אַרויסגעשריבן קינדער געבראַכטע שיינקייט אָפּצוגעבן"},
	{"stemmer", "light_english", "ponies jumped aided running italians happiness heuristically amplification microcoding"},
	{"stemmer", "light_finnish", "edeltäjistään taloissakin kirjojen kaupunkiin"},
	{"stemmer", "light_hungarian", "babaházakból könyveink emberrel városként"},
}

func ruledLanguageAnalysis(g *generator) string {
	language := pick(g, ruledLanguages...)
	text := member("text", g.sentence(strings.Fields(language[2])))
	if language[0] == "analyzer" {
		return object(member("analyzer", quote(language[1])), text)
	}
	return object(`"tokenizer":"standard"`, member("filter", array(typed(language[0], member("language", quote(language[1]))))), text)
}
