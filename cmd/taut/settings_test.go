package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSourcesOfSettings(t *testing.T) {
	file := filepath.Join(t.TempDir(), "taut.yml")
	if err := os.WriteFile(file, []byte("http.port: 1\nnode:\n  name: file\npath.data: file\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	environment := []string{"HOME=/", "java.home=/", "node.name=env", "TAUT_SETTING_HTTP_PORT=2", "TAUT_SETTING_DISCOVERY_SEED__HOSTS=a,b"}
	values, err := readSettings(file, environment, []string{"http.port=3"})
	const want = `{"discovery.seed_hosts":"a,b","http.port":"3","node.name":"env","path.data":"file"}`
	if got := string(values.AppendJSON(nil, true)); got != want {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := readSettings("", nil, []string{"http.port"}); err == nil {
		t.Error("a flag without a value was accepted")
	}
}
