package analyzer

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/analysis"
)

// Response is the answer of _analyze.
type Response struct {
	Tokens *[]Token `json:"tokens,omitempty"`
	Detail *Detail  `json:"detail,omitempty"`
}

// Detail shows the output of each part.
type Detail struct {
	Custom       bool            `json:"custom_analyzer"`
	Analyzer     *Stage          `json:"analyzer,omitempty"`
	CharFilters  *[]FilteredText `json:"charfilters,omitempty"`
	Tokenizer    *Stage          `json:"tokenizer,omitempty"`
	TokenFilters *[]Stage        `json:"tokenfilters,omitempty"`
}

// FilteredText is what a character filter made of the texts.
type FilteredText struct {
	Name  string   `json:"name"`
	Texts []string `json:"filtered_text"`
}

// Stage is the tokens after some part.
type Stage struct {
	Name   string  `json:"name"`
	Tokens []Token `json:"tokens"`
}

// Token counts its offsets in UTF-16 code units. The fields after Position are for explain.
type Token struct {
	Token          string `json:"token"`
	Start          int    `json:"start_offset"`
	End            int    `json:"end_offset"`
	Type           string `json:"type"`
	Position       int    `json:"position"`
	Bytes          string `json:"bytes,omitempty"`
	Keyword        *bool  `json:"keyword,omitempty"`
	Payload        string `json:"payload,omitempty"`
	PositionLength uint32 `json:"positionLength,omitempty"`
	Frequency      int    `json:"termFrequency,omitempty"`
}

// shown returns a component's name without the suffix that makes an inline definition's name unique.
func shown(name string) string {
	if strings.HasPrefix(name, inlinePrefix) {
		name, _, _ = strings.Cut(name, "#")
	}
	return name
}

// Run analyses the texts, unless they make more than limit tokens.
func (q *Request) Run(a *Analyzer, limit int) (Response, error) {
	tokens, err := q.tokens(a.Analyzer, a.PositionGap, limit)
	switch {
	case err != nil || !q.explain:
		return Response{Tokens: &tokens}, err
	case a.chain == nil:
		return Response{Detail: &Detail{Analyzer: &Stage{cmp.Or(a.name, q.Field), tokens}}}, nil
	}
	var stages []Stage
	for i := range len(a.Filters) + 1 {
		partial, stage := *a.Analyzer, Stage{Name: shown(a.chain.tokenizerName)}
		partial.Filters = a.Filters[:i]
		if i > 0 {
			stage.Name = shown(a.chain.filters[i-1].name)
		}
		if stage.Tokens, err = q.tokens(&partial, a.PositionGap, limit); err != nil {
			return Response{}, err
		}
		stages = append(stages, stage)
	}
	filtered, err := q.filteredTexts(a.chain)
	return Response{Detail: &Detail{Custom: true, CharFilters: &filtered, Tokenizer: &stages[0], TokenFilters: new(stages[1:])}}, err
}

const (
	bytesPerToken = 80 // in the lists of an analysis, which grow
	textCopies    = 4  // of what is shown: the string, and its JSON in buffers that grow
)

// reserve pays for so many more bytes.
func (q *Request) reserve(bytes int) error {
	if q.Memory == nil {
		return nil
	}
	return q.Memory.Reserve(bytes)
}

func (q *Request) filteredTexts(c *chain) ([]FilteredText, error) {
	stages, texts := []FilteredText{}, q.texts
	for _, f := range c.charFilters {
		texts = slices.Clone(texts)
		for i, text := range texts {
			texts[i] = f.apply.Apply(text).Text()
			if err := q.reserve(textCopies * len(texts[i])); err != nil {
				return nil, err
			}
		}
		stages = append(stages, FilteredText{shown(f.name), texts})
	}
	return stages, nil
}

func (q *Request) tokens(a *analysis.Analyzer, gap, limit int) ([]Token, error) {
	var refusal error
	reserved := 0
	out := analysis.Tokens{Reserve: func(count int) error {
		refusal = q.reserve(bytesPerToken * max(0, count-reserved))
		reserved = max(reserved, count)
		return refusal
	}}
	list, position, offset := []Token{}, 0, 0
	for _, text := range q.texts {
		if err := a.Analyze(text, &out); err != nil {
			return nil, cmp.Or[error](refusal, compat.IllegalArgument("%v", err))
		}
		if len(list)+len(out.List) > limit {
			return nil, compat.Errorf(http.StatusBadRequest, "illegal_state_exception",
				"The number of tokens produced by calling _analyze has exceeded "+
					"the allowed maximum of [%d]. This limit can be set by changing the [index.analyze.max_token_count] index "+
					"level setting.",
				limit)
		}
		if err := q.reserve(q.shownBytes(&out)); err != nil {
			return nil, err
		}
		starts, ends := analysis.Offsets{Text: text}, analysis.Offsets{Text: text}
		list = slices.Grow(list, len(out.List))
		for _, token := range out.List {
			shown := Token{
				Token: string(out.Term(token)), Start: offset + starts.Of(token.Start), End: offset + ends.Of(token.End),
				Type: token.Type.String(), Position: position + int(token.Position),
			}
			q.describe(&shown, &out, token)
			list = append(list, shown)
		}
		position, offset = position+int(out.Positions)+gap, offset+analysis.Length(text)+1
	}
	return list, nil
}

// shownBytes estimates what tokens take in the response.
func (q *Request) shownBytes(out *analysis.Tokens) int {
	const besideTerm = 128
	termCopies := 1
	if q.explain {
		termCopies += 3 // in hexadecimal
	}
	size := 0
	for _, token := range out.List {
		size += besideTerm + termCopies*len(out.Term(token))
	}
	return textCopies * size
}

func (q *Request) describe(shown *Token, out *analysis.Tokens, token analysis.Token) {
	wanted := func(attribute string) bool {
		return q.explain && (len(q.attributes) == 0 || slices.ContainsFunc(q.attributes, func(a string) bool {
			return strings.EqualFold(a, attribute)
		}))
	}
	if token.PositionLength > 1 || wanted("positionLength") {
		shown.PositionLength = token.PositionLength
	}
	if wanted("bytes") {
		shown.Bytes = fmt.Sprintf("[% x]", out.Term(token))
	}
	if wanted("keyword") {
		shown.Keyword = new(token.Keyword)
	}
	if payload := out.Payload(token); payload != nil && wanted("payload") {
		shown.Payload = fmt.Sprintf("[% x]", payload)
	}
	if wanted("termFrequency") {
		shown.Frequency = 1
	}
}
