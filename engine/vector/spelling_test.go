package vector

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// checkList compares Parse with strconv, and returns the size of the spelling.
func checkList(t *testing.T, text string) int {
	t.Helper()
	var list List
	isList := list.Parse([]byte(text), true)
	var numbers []json.RawMessage
	if text != strings.TrimSpace(text) || json.Unmarshal([]byte(text), &numbers) != nil || numbers == nil {
		return 0 // a caller has refused it
	}
	for i, number := range numbers {
		want, err := strconv.ParseFloat(string(number), 32)
		if err != nil && !math.IsInf(want, 0) {
			if isList {
				t.Fatalf("%s was taken for numbers", text)
			}
			return 0
		}
		if i >= len(list.Values) || math.Float32bits(list.Values[i]) != math.Float32bits(float32(want)) {
			t.Fatalf("%s was read as %v", text, list.Values)
		}
	}
	if !isList || len(list.Values) != len(numbers) {
		t.Fatalf("%s was read as %v, %v", text, list.Values, isList)
	}
	if len(list.Spelling) > 0 {
		if again := string(AppendSpelled(nil, list.Values, list.Spelling)); again != text {
			t.Fatalf("%s came back as %s", text, again)
		}
	}
	return len(list.Spelling)
}

func TestSpellingGivesTheTextBack(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	styles := []struct {
		name      string
		print     func(float64) string
		mostBytes float64 // for a number
	}{
		{"float32", func(v float64) string { return strconv.FormatFloat(float64(float32(v)), 'f', -1, 32) }, 1.1},
		{"widened", func(v float64) string { return strconv.FormatFloat(float64(float32(v)), 'f', -1, 64) }, 1.1},
		{"rounded", func(v float64) string { return strconv.FormatFloat(v, 'f', 4, 64) }, 1.5},
		{"integer", func(v float64) string { return strconv.Itoa(int(v * 1000)) }, 1.1},
		{"float64", func(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }, 7},
		{"any", func(v float64) string {
			return strconv.FormatFloat(v*math.Pow10(random.IntN(80)-40), "feg"[random.IntN(3)], random.IntN(30)-1, 64)
		}, 60},
		{"halfway", func(v float64) string {
			low := float32(v)
			return strconv.FormatFloat((float64(low)+float64(math.Nextafter32(low, 1)))/2, 'f', 10+random.IntN(12), 64)
		}, 60},
	}
	for _, style := range styles {
		for _, separator := range []string{",", ", ", ",\r\n\t", " , "} {
			numbers := make([]string, 5000)
			for i := range numbers {
				numbers[i] = style.print(random.NormFloat64() / 20)
			}
			size := checkList(t, "["+strings.ReplaceAll(separator, ",", "")+strings.Join(numbers, separator)+" ]")
			if perNumber := float64(size) / 5000; size == 0 || perNumber > style.mostBytes {
				t.Errorf("%s takes %.2f bytes a number", style.name, perNumber)
			}
		}
	}
}

func FuzzList(f *testing.F) {
	for _, seed := range []string{
		"[]", "[ ]", "[1]", "[-0,-0.0,0,0.000]", "[1e400,1E-400]", "[1, 2,3]", "[1,[2]]", `[1,"2"]`, "[1,null]", "[1,true]", "[,]", "[-]",
		"[16777217,9223372036854775807,99999999999999999999.5]", "[0.000000000000000000000000001,0.99999999999999999]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkList(t, text) })
}
