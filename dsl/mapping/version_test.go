package mapping

import (
	"bytes"
	"testing"
)

func FuzzVersionTermsKeepTheirText(f *testing.F) {
	for _, seed := range []string{"", "1", "1.0.0-rc.1+b.7", "1.-", "01.2", "1+", "\x05", "1.0.0-0a.00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if back := AppendVersionText(nil, AppendVersion(nil, text)); !bytes.Equal(back, text) {
			t.Errorf("%q came back as %q", text, back)
		}
	})
}
