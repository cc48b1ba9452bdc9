package model

import (
	"fmt"
	"net/http"
)

// analysis is in the settings of every index.
var analysis = object{
	"analyzer": object{
		"sounds":   object{"tokenizer": "standard", "filter": []string{"phonetic"}},
		"stems":    object{"tokenizer": "standard", "filter": []string{"kstem"}},
		"folded":   object{"tokenizer": "icu_tokenizer", "filter": []string{"icu_folding"}},
		"meanings": object{"tokenizer": "standard", "filter": []string{"meanings"}},
		"roots":    object{"tokenizer": "standard", "filter": []string{"roots"}},
		"parts":    object{"tokenizer": "standard", "filter": []string{"parts"}},
	},
	"filter": object{
		"meanings": object{"type": "synonym", "synonyms_path": meaningsFile},
		"roots":    object{"type": "hunspell", "locale": "xx"},
		"parts": object{
			"type": "hyphenation_decompounder", "hyphenation_patterns_path": "hyphens.xml",
			"word_list": []string{"haus", "eis", "gras", "reis"},
		},
	},
}

func (h *history) writeDictionaries() {
	h.writeConfigFile("hunspell/xx/xx.aff", []byte("SET UTF-8\nSFX S Y 2\nSFX S y ies y\nSFX S 0 s [^y]\n"))
	h.writeConfigFile("hunspell/xx/xx.dic", []byte("4\npony/S\ncat/S\nlady/S\ndog/S\n"))
	h.writeConfigFile("hyphens.xml", []byte("<hyphenation-info><classes>a e g h i k o p r s t u</classes>"+
		"<patterns>s1t</patterns></hyphenation-info>"))
}

// Each value of these fields is indexed in one spelling, and sought in another.
var respelledTypes = []*fieldType{
	respelled("sounds", [valueCount]string{"Smith", "Philip", "Catherine", "Knight"}, "Smyth", "Fillip", "Kathryn", "Night"),
	respelled("stems", [valueCount]string{"ponies", "walked", "boxes", "jumped"}, "pony", "walk", "box", "jump"),
	respelled("folded", [valueCount]string{"Résumé", "ＷＩＤＥ", "Straße", "ﬁn"}, "resume", "wide", "strasse", "FIN"),
	respelled("roots", [valueCount]string{"ponies", "cats", "ladies", "dogs"}, "pony", "cat", "lady", "dog"),
	respelled("parts", [valueCount]string{"haustor", "eistee", "grastopf", "reistorte"}, "haus", "eis", "gras", "reis"),
	respelled("thai", [valueCount]string{"แมวนอน", "รถใหญ่", "บ้านสวย", "ปลาตาย"}, "แมว", "รถ", "บ้าน", "ปลา"),
}

func respelled(analyzer string, indexed [valueCount]string, sought ...string) *fieldType {
	return &fieldType{
		mapping: object{"type": "text", "analyzer": analyzer}, analyzed: true,
		spell: func(value int) any { return indexed[value] }, sought: sought,
	}
}

// wordFor returns what finds a value in an analyzed field.
func (t *fieldType) wordFor(value int) any {
	if t.sought != nil {
		return t.sought[value]
	}
	return word(value)
}

// meaningsFile says which word "it" stands for. An index reads it when it is created and when it is opened.
const meaningsFile = "meanings.txt"

func (h *history) changeWordFile(*index) {
	h.meaning = h.newName("word")[len("word-"):]
	h.note("the word file now means %s", h.meaning)
	h.writeConfigFile(meaningsFile, fmt.Appendf(nil, "it => %s\n", h.meaning))
}

func (h *history) checkWordFile(ix *index) {
	h.Helper()
	for _, m := range h.machines {
		reply := h.doOn(m, "GET", "/"+ix.name+"/_analyze", object{"analyzer": "meanings", "text": "it"})
		reply.Expect(http.StatusOK, "tokens.*.token", ix.meaning)
	}
}
