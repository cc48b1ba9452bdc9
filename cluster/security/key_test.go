package security

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/compat/settings"
)

func TestDamagedKeyIsTheSameOrIsNamed(t *testing.T) {
	data := t.TempDir()
	values := settings.Values{settings.PathData.Name: settings.Text(data), settings.PathConf.Name: settings.Text(t.TempDir())}
	want, err := OpenClusterKey(values)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(folder(data), ClusterKeyFile)
	sound, _ := os.ReadFile(path)
	for at := range sound {
		flipped := slices.Clone(sound)
		flipped[at] ^= 1 << (at % 8)
		for _, damaged := range [][]byte{flipped, sound[:at]} {
			if err := os.WriteFile(path, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			got, err := OpenClusterKey(values)
			if err == nil && !bytes.Equal(got.authority.Leaf.RawTBSCertificate, want.authority.Leaf.RawTBSCertificate) {
				t.Fatalf("damage at byte %d gave another certificate", at)
			}
			if checked := CheckOwnKey(data); (checked == nil) != (err == nil) {
				t.Fatalf("damage at byte %d gave %v, and the check %v", at, err, checked)
			}
			if left, _ := os.ReadFile(path); err != nil && !strings.Contains(err.Error(), path) || !bytes.Equal(left, damaged) {
				t.Fatalf("damage at byte %d gave %v, or the file was replaced", at, err)
			}
		}
	}
}
