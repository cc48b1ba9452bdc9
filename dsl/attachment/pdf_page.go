package attachment

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// matrix is an affine transformation [a b c d e f], as PDF writes it.
type matrix [6]float64

var identity = matrix{1, 0, 0, 1, 0, 0}

func (m matrix) times(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3], m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}

func (m matrix) moved(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y}.times(m) }

func matrixOf(numbers []pdfObject) (m matrix) {
	if len(numbers) != len(m) {
		return identity
	}
	for i := range m {
		m[i] = numbers[i].number
	}
	return m
}

// pdfGraphics is the part of the graphics state that places text.
type pdfGraphics struct {
	transform                                        matrix
	font                                             *pdfFont
	size, letterSpacing, wordSpacing, scale, leading float64
}

// pdfPage follows the operators of a page. A page holds glyphs at places, and often no spaces or line ends,
// so those are inferred from the distance of each glyph to the one before.
type pdfPage struct {
	*pdfFile
	pdfGraphics
	saved           []pdfGraphics
	operands        []pdfObject
	pen, lineStart  matrix
	lastX, lastY    float64  // where the last glyph ended
	line            []string // the texts of its glyphs, from left to right
	formsInProgress []int32
}

func newPDFPage(f *pdfFile) *pdfPage {
	return &pdfPage{pdfFile: f, pdfGraphics: pdfGraphics{transform: identity, scale: 1}, pen: identity, lineStart: identity}
}

func (p *pdfPage) run(stream, resources pdfObject) {
	const maxOperands = 6
	data := p.decoded(stream)
	l := &pdfLexer{extraction: p.extraction, rest: data}
	for len(l.rest) > 0 {
		switch object := l.next(); {
		case object.is("ID"):
			l.skipImage()
		case object.kind == pdfKeyword:
			p.operate(object.text, resources)
			p.operands = p.operands[:0]
			l.release()
		case object.kind != pdfEnd && len(p.operands) < maxOperands:
			p.operands = append(p.operands, object)
		}
	}
	p.hold(-cap(data))
}

// skipImage passes the data of an image inside a page's content, which ends at the word EI.
func (l *pdfLexer) skipImage() {
	for len(l.rest) > 0 {
		before, after, _ := bytes.Cut(l.rest, []byte("EI"))
		l.take(len(l.rest) - len(after))
		isText := !slices.ContainsFunc(after[:min(len(after), 8)], func(c byte) bool { return c > '~' || c < '\t' })
		if len(before) > 0 && len(after) > 0 && isPDFSpace(after[0]) && isText {
			return
		}
	}
}

func (p *pdfPage) operand(i int) pdfObject {
	if i < len(p.operands) {
		return p.operands[i]
	}
	return pdfObject{}
}

func (p *pdfPage) operate(operator string, resources pdfObject) {
	switch first := p.operand(0); operator {
	case "q":
		if len(p.saved) < 10*maxDepth {
			p.saved = append(p.saved, p.pdfGraphics)
		}
	case "Q":
		if last := len(p.saved) - 1; last >= 0 {
			p.pdfGraphics, p.saved = p.saved[last], p.saved[:last]
		}
	case "cm":
		p.transform = matrixOf(p.operands).times(p.transform)
	case "BT", "Tm":
		p.startLine(matrixOf(p.operands))
	case "TD":
		p.leading = -p.operand(1).number
		fallthrough
	case "Td":
		p.startLine(p.lineStart.moved(first.number, p.operand(1).number))
	case "T*", "'":
		p.startLine(p.lineStart.moved(0, -p.leading))
		p.show(first)
	case `"`:
		p.wordSpacing, p.letterSpacing = first.number, p.operand(1).number
		p.startLine(p.lineStart.moved(0, -p.leading))
		p.show(p.operand(2))
	case "Tj":
		p.show(first)
	case "TJ":
		for _, item := range first.items {
			p.pen = p.pen.moved(-item.number/1000*p.size*p.scale, 0)
			p.show(item)
		}
	case "Tf":
		p.pdfGraphics.font, p.size = p.pdfFile.font(p.get(p.get(resources, "Font"), first.text)), p.operand(1).number
	case "Tc":
		p.letterSpacing = first.number
	case "Tw":
		p.wordSpacing = first.number
	case "Tz":
		p.scale = first.number / 100
	case "TL":
		p.leading = first.number
	case "Do":
		p.runForm(p.get(p.get(resources, "XObject"), first.text), resources)
	}
}

func (p *pdfPage) startLine(at matrix) { p.pen, p.lineStart = at, at }

// runForm follows a piece of content that pages share.
func (p *pdfPage) runForm(form, resources pdfObject) {
	if p.get(form, "Subtype").text != "Form" || slices.Contains(p.formsInProgress, form.id) || len(p.formsInProgress) == maxDepth {
		return
	}
	if own := p.get(form, "Resources"); own.kind == pdfDictionary {
		resources = own
	}
	const costOfForm = 256
	p.spend(costOfForm)
	outer := p.pdfGraphics
	p.transform = matrixOf(p.list(form, "Matrix")).times(p.transform)
	p.formsInProgress, p.operands = append(p.formsInProgress, form.id), p.operands[:0]
	p.run(form, resources)
	p.formsInProgress, p.pdfGraphics = p.formsInProgress[:len(p.formsInProgress)-1], outer
}

func (p *pdfPage) show(text pdfObject) {
	font := p.pdfGraphics.font
	if text.kind != pdfString || font == nil {
		return
	}
	if font.encoding != nil {
		for _, r := range decode(font.encoding, []byte(text.text)) {
			width := 1.0
			if r < utf8.RuneSelf {
				width = 0.5
			}
			p.draw(string(r), width*p.size, p.letterSpacing)
		}
		return
	}
	for codes := text.text; len(codes) >= font.codeSize; codes = codes[font.codeSize:] {
		code, spacing := codeOf(codes[:font.codeSize]), p.letterSpacing
		width, found := font.widths[code]
		if !found {
			width = font.defaultWidth
		}
		if code == ' ' && font.codeSize == 1 {
			spacing += p.wordSpacing
		}
		p.draw(cmp.Or(font.texts[code], " "), width*p.size, spacing)
	}
}

// These distances are shares of the font's size. The narrowest spaces of justified text are about a fifth.
const (
	wordGap = 0.15
	lineGap = 0.6
)

func (p *pdfPage) draw(text string, width, spacing float64) {
	const costOfGlyph, longestLine = 4, 4096
	p.spend(costOfGlyph + len(text))
	at := p.pen.times(p.transform)
	// The step from the last glyph is measured along the baseline and across it.
	unit := math.Hypot(at[0], at[1])
	size, dx, dy := math.Abs(p.size)*unit, at[4]-p.lastX, at[5]-p.lastY
	along, across := (dx*at[0]+dy*at[1])/unit, (dy*at[0]-dx*at[1])/unit
	switch {
	case len(p.line) == 0:
	case math.Abs(across) > lineGap*size || len(p.line) > longestLine:
		p.endLine()
	case (along > wordGap*size || along < -2*size) && text != " " && p.line[len(p.line)-1] != " ":
		p.line = append(p.line, " ")
	}
	p.line = append(p.line, text)
	// Slight spacing is part of a letter. Some programs use a wide one in place of a space.
	end := at.moved((width+min(spacing, wordGap*math.Abs(p.size)))*p.scale, 0)
	p.lastX, p.lastY, p.pen = end[4], end[5], p.pen.moved((width+spacing)*p.scale, 0)
}

func (p *pdfPage) endLine() {
	if slices.ContainsFunc(p.line, isRightToLeft) {
		toReadingOrder(p.line)
	}
	for _, text := range p.line {
		switch r, _ := utf8.DecodeRuneInString(text); {
		case 0xFB00 <= r && r <= 0xFDFF || 0xFE70 <= r && r <= 0xFEFC: // ligatures, and the shapes of Arabic letters
			p.write(norm.NFKC.String(text))
		case r < ' ':
			p.separate(" ")
		default:
			p.write(text)
		}
	}
	p.separate("\n")
	p.line = p.line[:0]
}

func isRightToLeft(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return r >= 0x590 && unicode.In(r, unicode.Hebrew, unicode.Arabic) && !unicode.IsDigit(r)
}

// toReadingOrder reverses the part of a line that has Hebrew or Arabic, but not the numbers and other words in it.
func toReadingOrder(line []string) {
	line = line[slices.IndexFunc(line, isRightToLeft):]
	for !isRightToLeft(line[len(line)-1]) {
		line = line[:len(line)-1]
	}
	slices.Reverse(line)
	for start := 0; start < len(line); start++ {
		end := start
		for end < len(line) && !isRightToLeft(line[end]) && strings.TrimSpace(line[end]) != "" {
			end++
		}
		slices.Reverse(line[start:end])
		start = end
	}
}
