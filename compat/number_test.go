package compat

import (
	"math"
	"testing"
)

func TestNumbersPrintAsInJava(t *testing.T) {
	for f, want := range map[float64]string{
		0: "0.0", 1: "1.0", -2.5: "-2.5", 0.001: "0.001", 0.0001: "1.0E-4", 9999999: "9999999.0", 1e7: "1.0E7",
		1.7e12: "1.7E12", 1e100: "1.0E100", math.Inf(-1): `"-Infinity"`,
	} {
		if got := string(AppendDouble([]byte("."), f)); got != "."+want {
			t.Errorf("AppendDouble(%v) = %s, want %s", f, got[1:], want)
		}
	}
	if got := string(AppendFloat(nil, 0.2876821)); got != "0.2876821" {
		t.Errorf("AppendFloat = %s", got)
	}
}

func TestParseDecimal(t *testing.T) {
	for text, want := range map[string]Decimal{
		"12": {Whole: 12}, "-1.5": {Whole: -1, Fraction: -1}, "1.50e2": {Whole: 150}, "0e99": {}, ".5": {Fraction: 1},
		"9007199254740993.0": {Whole: 9007199254740993}, "1e-999999": {Fraction: 1},
		"1e999999": {Whole: math.MaxInt64, Overflow: true}, "-9223372036854775809": {Whole: math.MinInt64, Overflow: true},
	} {
		if got, err := ParseDecimal(text); got != want || err != nil {
			t.Errorf("ParseDecimal(%q) = %+v, %v, want %+v", text, got, err, want)
		}
	}
	for _, text := range []string{"", ".", "1e", "1x1", "--1", "1.2.3", "NaN"} {
		if _, err := ParseDecimal(text); err == nil {
			t.Errorf("ParseDecimal(%q) succeeded", text)
		}
	}
}
