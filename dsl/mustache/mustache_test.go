package mustache

import (
	"strings"
	"testing"
)

const params = `{"s":"a\"b","n":2,"no":false,"l":["x\"","y z"],"o":{"k":[{"v":1},{"v":2}]},"d.e":3}`

func fill(source string) string {
	t, err := Parse(source, "")
	if err != nil {
		return err.Error()
	}
	text, err := t.Fill([]byte(params))
	if err != nil {
		return err.Error()
	}
	return string(text)
}

var cases = map[string]string{
	`{{s}} {{{s}}} {{& s }} {{none}}{{! note }}.`:       `a\"b a"b a"b .`,
	`{{o.k.1.v}} {{d.e}} {{l.size}}`:                    `2 3 2`,
	`{{#o.k}}{{v}}/{{n}},{{/o.k}}{{#l}}<{{.}}>{{/l}}`:   `1/2,2/2,<x\"><y z>`,
	`{{#no}}a{{/no}}{{^no}}b{{/no}}{{^none}}c{{/none}}`: `bc`,
	`{{#toJson}}o{{/toJson}} {{#toJson}}s{{/toJson}}`:   `{"k":[{"v":1},{"v":2}]} a\"b`,
	`{{#join delimiter='||'}}l{{/join delimiter='||'}}`: `x\"||y z`,
	`{{#url}}/{{#join}}l{{/join}}{{/url}}`:              `%2Fx%5C%22%2Cy+z`,
	`{{=( )=}}{{(n)}}`:                                  `{{2}}`,
	`{{#l}}`:                                            `script_exception: Failed to close 'l' tag`,
	`{{>file}}`: `script_exception: Cannot expand 'file' because partial templates ` +
		`are not supported`,
	strings.Repeat(`{{#l}}`, 60) + strings.Repeat(`{{/l}}`, 60): `painless_error: The script took more than 30000000 steps.`,
	strings.Repeat(`{{#l}}....`, 19) + strings.Repeat(`{{/l}}`,
		19): `illegal_argument_exception: Mustache script result size limit exceeded: the limit is [1048576] bytes`,
}

func TestTemplates(t *testing.T) {
	for source, want := range cases {
		if got := fill(source); got != want {
			t.Errorf("%.60s gives %.200s, not %s", source, got, want)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	for source := range cases {
		f.Add(source[:min(len(source), 80)])
	}
	f.Fuzz(func(t *testing.T, source string) {
		if got := fill(source); !strings.Contains(source, "{{") && len(source) < 1000 && got != source {
			t.Errorf("plain text became %q", got)
		}
	})
}
