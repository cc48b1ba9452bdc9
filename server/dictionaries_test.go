package server_test

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/taut-search/taut/server/nodetest"
)

func TestDictionariesInTheConfigFolder(t *testing.T) {
	folder := t.TempDir()
	err := os.CopyFS(folder, fstest.MapFS{
		"hunspell/xx/x.aff": {Data: []byte("SET ISO8859-1\r\nPFX U Y 1\r\nPFX U 0 un .\r\n" +
			"SFX S Y 2\r\nSFX S y ies [^aeiou]y\r\nSFX S 0 s [^y]\r\nSFX A Y 1\r\nSFX A 0 able/S .\r\n")},
		"hunspell/xx/x.dic":        {Data: []byte("5\r\npony/S\r\nCaf\xE9/S\r\ndrink/AU\r\ndrinkable/S\r\nfeet st:foot\r\n")},
		"hunspell/xx/settings.yml": {Data: []byte("ignore_case: true")},
		"hyphens.xml": {Data: []byte(`<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE hyphenation-info SYSTEM "hyphenation.dtd">` +
			"<hyphenation-info><classes>aA bB e f h i k l r s t u \xFC</classes><patterns>s1t 1t\xFC e1t</patterns></hyphenation-info>")},
	})
	if err != nil {
		t.Fatal(err)
	}
	config := nodetest.Configure(t, "path.conf="+folder)
	n := nodetest.StartWith(t, config)
	expect := func(filter, text, terms string) {
		t.Helper()
		n.Do("POST", "/_analyze", `{"tokenizer":"standard","filter":[`+filter+`],"text":"`+text+`"}`).Expect(200, "tokens.*.token", terms)
	}
	expect(`{"type":"hunspell","locale":"xx"}`, "ponies CAFÉS undrinkables feet ponys", "pony,café,drink,foot,ponys")
	expect(`{"type":"hunspell","language":"xx"}`, "drinkables", "drinkable,drink")
	expect(`{"type":"hunspell","lang":"xx","longest_only":true}`, "drinkables", "drinkable")
	expect(`{"type":"hyphenation_decompounder","hyphenation_patterns_path":"hyphens.xml","word_list":["haus","tür","aus","arbeit"]}`,
		"haustür arbeitstür", "haustür,haus,tür,arbeitstür,arbeit,tür")
	for _, locale := range []string{"yy", "../.."} {
		n.Do("PUT", "/i", searchesWith(`{"type":"hunspell","locale":"`+locale+`"}`)).ExpectError(400, illegal, "Could not find hunspell")
	}

	n.Must("PUT", "/i", searchesWith(`{"type":"hunspell","locale":"xx"}`))
	n.Must("PUT", "/i/_doc/1?refresh", `{"t":"pony"}`)
	n.Stop()
	if err := os.RemoveAll(folder + "/hunspell"); err != nil {
		t.Fatal(err)
	}
	n = nodetest.StartWith(t, config)
	n.Must("GET", "/_cluster/health?wait_for_status=yellow", "")
	expectPhrase(n, "ponies", "1")
}

func TestCollationKeywords(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/i", `{"mappings":{"properties":{"name":{"type":"keyword","fields":{
		"sv":{"type":"icu_collation_keyword","language":"sv","numeric":true},
		"de":{"type":"icu_collation_keyword","index":false,"language":"de","country":"DE","variant":"@collation=phonebook"},
		"loose":{"type":"icu_collation_keyword","strength":"primary"}}}}}}`)
	for _, name := range []string{"Zebra", "Äpfel", "affe", "b10", "b9"} {
		n.Must("POST", "/i/_doc?refresh", `{"name":"`+name+`"}`)
	}
	n.Do("GET", "/i/_search?sort=name.sv", "").Expect(200, "hits.hits.*._source.name", "affe,b9,b10,Zebra,Äpfel")
	n.Do("GET", "/i/_search?sort=name.de", "").Expect(200, "hits.hits.*._source.name", "Äpfel,affe,b10,b9,Zebra")
	n.Do("POST", "/i/_count", `{"query":{"term":{"name.loose":"apfel"}}}`).Expect(200, "count", "1")
	n.Do("POST", "/i/_count", `{"query":{"range":{"name.sv":{"gt":"y"}}}}`).Expect(200, "count", "2")
	n.Do("POST", "/i/_count", `{"query":{"prefix":{"name.sv":"a"}}}`).Expect(400)
}
