package compat

import "testing"

func TestDecimalFormat(t *testing.T) {
	for _, c := range []struct {
		pattern string
		x       float64
		want    string
	}{
		{"0.0#", 0.04, "0.04"},
		{"#.0", 0.25, ".2"},
		{"#.##", 0.5, "0.5"},
		{"#", 0.4, "0"},
		{"000", 7, "007"},
		{"#,##0.00", -1234567.125, "-1,234,567.12"},
		{"$#,##0.00;($#)", -3, "($3.00)"},
		{"0.0%", 0.256, "25.6%"},
		{"Value is ##0.0", 50, "Value is 50.0"},
		{"'#'0 o''clock", 5, "#5 o'clock"},
		{"0.###E0", 1234, "1.234E3"},
		{"00.##E00", 0.00123, "12.3E-04"},
		{"##0.#####E0", 12345, "12.345E3"},
	} {
		f, err := ParseDecimalFormat(c.pattern)
		if err != nil {
			t.Fatal(err)
		}
		if got := string(f.Append(nil, c.x)); got != c.want {
			t.Errorf("%s of %v: got %s, want %s", c.pattern, c.x, got, c.want)
		}
	}
	for _, pattern := range []string{"0.0.0", "0#", "#,", "'0", "0E"} {
		if _, err := ParseDecimalFormat(pattern); err == nil {
			t.Errorf("%s was accepted", pattern)
		}
	}
}

func FuzzDecimalFormat(f *testing.F) {
	f.Add("a#,##0.0#E0%;(0)", 1.5)
	f.Fuzz(func(t *testing.T, pattern string, x float64) {
		if format, err := ParseDecimalFormat(pattern); err == nil &&
			(len(format.Append(nil, x)) == 0 || len(format.AppendInt(nil, int64(x))) == 0) {
			t.Error("nothing was printed")
		}
	})
}
