package policy

import (
	"bytes"
	"testing"
)

func FuzzStoredPolicyReadsBack(f *testing.F) {
	f.Add(`{"policy":{"_meta":{},"phases":{"delete":{"min_age":"9d","actions":{"delete":{}}},"hot":{"actions":{"rollover":{"max_docs":1,` +
		`"min_size":"1b"}}}}}}`)
	f.Add(`{"policy":{"phases":{"warm":{"actions":{"allocate":{"include":{"a":"b"}},"shrink":{"number_of_shards":1},` +
		`"set_priority":{"priority":null}}}}}}`)
	f.Fuzz(func(t *testing.T, body string) {
		p, err := Parse("p", []byte(body))
		if err != nil {
			return
		}
		stored, _ := p.Encode()
		again, err := Decode("p", stored)
		if err != nil {
			t.Fatalf("%s: %v", stored, err)
		} else if twice, _ := again.Encode(); !bytes.Equal(twice, stored) {
			t.Fatalf("%s became %s", stored, twice)
		}
	})
}

func TestAutomaticAgeFollowsRetention(t *testing.T) {
	for period, want := range map[string]string{"1d": "1h", "25h": "1d", "14d": "1d", "90d": "7d", "91d": "30d", "": "30d"} {
		conditions := (&Retention{Enabled: true, Period: period}).Rollover(nil)
		if got := conditions[len(conditions)-1]; got.Name != "max_age" || got.Text != want {
			t.Errorf("a retention of %q rolls over at %v, want %s", period, got, want)
		}
	}
}
