package parse

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestSyntaxErrorsAreInWords(t *testing.T) {
	for text, want := range map[string]string{
		"{\"a\":1\n \"b\":2}": `[2:2] Invalid JSON: a comma is missing before '"'`,
		`[1 2]`:               "[1:4] Invalid JSON: a comma is missing before '2'",
		`{"a":1,}`:            "there is a comma too many before '}'",
		`[1, ]`:               "there is a comma too many before ']'",
		`{"a" 1}`:             "a colon is missing",
		`{"a":}`:              "a value is missing before '}'",
		`{a:1}`:               "a key in double quotes is missing before 'a'",
		`{'a':1}`:             "straight double quotes",
		`{"a":“b”}`:           "straight double quotes",
		`{"a":True}`:          "a value must be",
		`{"a":nil}`:           "a value must be",
		`{"a":[1}`:            "an array is not closed",
		`[{"a":1]`:            "an object is not closed",
		`{"a":007}`:           "may not start with a zero",
		`{"a":1.}`:            "a number lacks a digit",
		`{"a":"C:\dir"}`:      `\d is no escape`,
		`{"a":"\u12g4"}`:      "four hexadecimal digits",
		"{\"a\":\"b\n}":       "closing quote",
		"{\"a\":\"b\tc\"}":    `must be written as \u0009`,
		`{"a":1 /* b}`:        "a comment is not closed",
		`{"a":tr`:             "Unexpected end of file",
		`{"a":[1`:             "Unexpected end of file",
	} {
		if err := Read([]byte(text), (*Reader).Skip); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestBlankCommentsAgainstPattern(t *testing.T) {
	stringOrComment := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//[^\r\n]*|(?s:/\*.*?\*/)`)
	pieces := []string{`"a"`, `"//"`, `"\\"`, `"\"/*"`, `"*/"`, "1", ",", "\n", "\r\n", " ", "// \" /*\n", "/**/", "/*/ \"\n// */"}
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		var text []byte
		for range random.IntN(10) {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		want := stringOrComment.ReplaceAllFunc(bytes.Clone(text), func(match []byte) []byte {
			if match[0] == '/' {
				blank(match)
			}
			return match
		})
		got := bytes.Clone(text)
		BlankComments(got)
		if !bytes.Equal(got, want) {
			t.Fatalf("%q became %q, want %q", text, got, want)
		}
	}
}

func FuzzBlankComments(f *testing.F) {
	f.Add([]byte(`{"a":"\"//" /* b */} // c`))
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, blankIn := range []func([]byte){BlankComments, BlankCommentsInLines} {
			got := bytes.Clone(text)
			blankIn(got)
			if json.Valid(text) && !bytes.Equal(got, text) {
				t.Errorf("%q became %q", text, got)
			}
		}
	})
}
