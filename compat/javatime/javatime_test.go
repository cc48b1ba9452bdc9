package javatime

import (
	"math/rand/v2"
	"testing"
	"time"
)

func show(millis int64, zone *time.Location) string { return string(Default.Append(nil, millis, zone)) }

func mustZone(t *testing.T, id string) *time.Location {
	zone, err := Zone(id)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestParse(t *testing.T) {
	for _, c := range []struct{ format, text, want string }{
		{Default.spec, "2024", "2024-01-01T00:00:00.000Z"},
		{Default.spec, "2024-02-29T10:11:12,123456+0530", "2024-02-29T04:41:12.123Z"},
		{Default.spec, "2024-07-01T10Europe/Paris", "2024-07-01T08:00:00.000Z"},
		{Default.spec, "1700000000000", "2023-11-14T22:13:20.000Z"},
		{Default.spec, "2023-02-29", ""},
		{Default.spec, "2024-1-1", ""},
		{Default.spec, "2024-01-01 10:00:00", ""},
		{"date_optional_time", "2024-1-1T1:2", "2024-01-01T01:02:00.000Z"},
		{"epoch_second", "-1.5", "1969-12-31T23:59:58.500Z"},
		{"yyyyMMddHHmmssSSS", "20240102030405006", "2024-01-02T03:04:05.006Z"},
		{"dd/MMM/yyyy:HH:mm:ss Z", "10/Oct/2000:13:55:36 -0700", "2000-10-10T20:55:36.000Z"},
		{"EEEE, MMMM d ''yy[ h:mm a]", "Friday, March 1 '24 12:30 AM", "2024-03-01T00:30:00.000Z"},
		{"EEE MMM dd HH:mm:ss zzz yyyy", "Wed Jul 01 10:00:00 PDT 2020", "2020-07-01T17:00:00.000Z"},
		{"yyyy-MM-dd HH:mm z", "2020-07-01 10:00 CEST", "2020-07-01T08:00:00.000Z"},
		{"yyyy-MM-dd HH:mm z", "2020-07-01 10:00 EST", "2020-07-01T14:00:00.000Z"},
		{"yyyy-MM-dd hh:mm:ss", "2020-01-02 11:05:15", "2020-01-02T00:00:00.000Z"},
		{"yyyy-MM-dd KK:mmXXX", "2020-01-02 11:05+02:00", "2020-01-01T22:00:00.000Z"},
		{"yyyy-MM-dd hh:mm:ss", "2020-01-02 13:05:15", ""},
		{"yyyy-MM-dd mm:ss", "2020-01-02 05:15", "2020-01-02T00:00:00.000Z"},
		{"yyyy-MM-dd HH ss", "2020-01-02 05 15", "2020-01-02T00:00:00.000Z"},
		{"yyyy-MM-dd HH:mm.SSS", "2020-01-02 01:02.333", "2020-01-02T00:00:00.000Z"},
		{"yyyy-MM-dd h a", "2020-01-02 3 PM", "2020-01-02T15:00:00.000Z"},
		{"week_date", "2020-W53-7", "2021-01-03T00:00:00.000Z"},
		{"ordinal_date", "2023-366", ""},
	} {
		got := ""
		if millis, err := MustCompile(c.format).Parse(c.text); err == nil {
			got = show(millis, time.UTC)
		}
		if got != c.want {
			t.Errorf("%s as %s: got %q, want %q", c.text, c.format, got, c.want)
		}
	}
}

func TestFormatDropsPartialTime(t *testing.T) {
	millis, err := MustCompile("yyyy-MM-dd hh:mm").Parse("2020-01-02 11:05")
	if got := show(millis, time.UTC); err != nil || got != "2020-01-02T00:00:00.000Z" {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzFormatter(f *testing.F) {
	for _, predefined := range Predefined() {
		f.Add(predefined.Source(), "2021-02-03T10:00:01.5+01:00[Europe/Paris]", uint8(0))
	}
	f.Add("yy-D ppH zzzz{value m 1 2}", "21-40  1 Pacific Daylight Time7", uint8(2))
	f.Fuzz(func(_ *testing.T, source, text string, style uint8) { // it must not panic
		formatter, err := NewFormatter(source, "")
		if err != nil {
			return
		}
		formatter.Resolver = ResolverStyle(style % 3)
		date, _ := formatter.Parse(text)
		_, _ = formatter.Append(nil, date)
		_, _ = formatter.Append(nil, Temporal{Time: time.Unix(1e9, 5).In(Offset(-3723)), Parts: ^Parts(0)})
	})
}

func TestNamedFormatsReadWhatTheyPrint(t *testing.T) {
	const instant = 1609632000123
	for name := range namedPatterns {
		f := MustCompile("strict_" + name)
		text := string(f.Append(nil, instant, time.UTC))
		millis, err := f.Parse(text)
		if again := string(f.Append(nil, millis, time.UTC)); err != nil || again != text {
			t.Errorf("%s: %s became %s, %v", name, text, again, err)
		}
	}
}

func TestMath(t *testing.T) {
	now := time.Date(2024, 3, 31, 12, 0, 0, 0, time.UTC)
	paris := mustZone(t, "Europe/Paris")
	for _, c := range []struct {
		text string
		up   bool
		want string
	}{
		{"now-1d", false, "2024-03-30T14:00:00.000+01:00"},
		{"now-24h", false, "2024-03-30T13:00:00.000+01:00"},
		{"now-1M/d", true, "2024-02-29T23:59:59.999+01:00"},
		{"now/w", false, "2024-03-25T00:00:00.000+01:00"},
		{"2024-03-31T02:30", false, "2024-03-31T03:30:00.000+02:00"},
		{"2024-05", true, "2024-05-01T23:59:59.999+02:00"},
		{"2024-05-05||+1y/M", true, "2025-05-31T23:59:59.999+02:00"},
	} {
		if millis, err := Default.ParseMath(c.text, now, paris, c.up); err != nil || show(millis, paris) != c.want {
			t.Errorf("%s: got %s, %v, want %s", c.text, show(millis, paris), err, c.want)
		}
	}
}

func TestSpansLieInOneBucket(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, id := range []string{"UTC", "+05:45", "America/New_York", "Australia/Lord_Howe", "America/Sao_Paulo", "Pacific/Apia"} {
		zone := mustZone(t, id)
		for range 2000 {
			r := Rounding{Unit: Unit(rng.IntN(int(Year) + 1)), Interval: 1 + rng.Int64N(2*dayMillis), Zone: zone}
			at := rng.Int64N(3e12)
			if end := periodAt(at, zone).end; end < 4e12 {
				at = end + rng.Int64N(dayMillis) - dayMillis/2
			}
			key, first, last := r.Span(at)
			if key > at || first > at || last < at || r.Round(first) != key || r.Round(last) != key || r.Round(key) != key ||
				r.Next(key) <= key {
				t.Fatalf("%+v at %s: key %s, span %s to %s", r, show(at, zone), show(key, zone), show(first, zone), show(last, zone))
			}
		}
	}
}

func FuzzFormat(f *testing.F) {
	f.Add("yyyy-MM-dd['T'HH:mmXXX]", "2024-01-01T10:00Z")
	f.Add("epoch_second", "2024-02-30T23:59:59.999Z")
	f.Add("date", "2024-02-29T23:59:59Z")
	f.Add("date", "now+1y/d")
	f.Fuzz(func(t *testing.T, spec, text string) {
		if format, err := Compile(spec); err == nil {
			millis, _ := format.ParseMath(text, time.Unix(0, 0), time.UTC, true)
			format.Append(nil, millis, time.UTC)
		}
		fast := Default.layouts[0].(iso)
		got, gotOK := fast.parse(text, time.UTC, false)
		want, wantOK := fast.pattern.parse(text, time.UTC, false)
		if gotOK != wantOK || gotOK && (got.millis != want.millis || got.nanos != want.nanos) {
			t.Fatalf("the fast path read %v, %v; the pattern %v, %v", got, gotOK, want, wantOK)
		}
		if at := time.UnixMilli(got.millis).UTC(); string(fast.append(nil, at)) != string(fast.pattern.append(nil, at)) {
			t.Fatalf("the fast path prints %v differently", at)
		}
	})
}

func TestShortGMTOffsetsKeepTheirSign(t *testing.T) {
	for zone, want := range map[string]string{"-00:30": "GMT-0:30", "-03:30": "GMT-3:30", "+05:45": "GMT+5:45", "-08:00": "GMT-8"} {
		if got := string(MustCompile("O").Append(nil, 0, mustZone(t, zone))); got != want {
			t.Errorf("%s: got %q, want %q", zone, got, want)
		}
	}
}
