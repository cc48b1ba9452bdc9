package mustache

import "testing"

func TestValuesStayText(t *testing.T) {
	template, err := Parse(`{"q":"{{q}}"}{{> mustache.go}}`)
	if err != nil {
		t.Fatal(err)
	}
	got, err := template.Render(map[string]string{"q": `a"} <\`})
	if want := `{"q":"a\"} <\\"}`; got != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
