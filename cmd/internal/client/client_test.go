package client

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestCredentialsAndTrust(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user+":"+password != "ada:secret" && r.Header.Get("Authorization") != "ApiKey key" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	fingerprint := fmt.Sprintf("%X", sha256.Sum256(server.Certificate().Raw))
	for _, c := range []struct {
		url    string
		access Access
		want   string
	}{
		{server.URL, Access{User: "ada", Password: "secret", CACert: file}, "<nil>"},
		{server.URL, Access{APIKey: "key", Fingerprint: fingerprint}, "<nil>"},
		{strings.Replace(server.URL, "//", "//ada:secret@", 1), Access{CACert: file}, "<nil>"},
		{strings.Replace(server.URL, "//", "//eve:secret@", 1), Access{CACert: file}, "wants a valid user"},
		{server.URL, Access{APIKey: "key"}, "unknown authority"},
		{server.URL, Access{APIKey: "key", Fingerprint: "00"}, "that fingerprint"},
	} {
		client, err := New(c.url, c.access)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(client.Get(t.Context(), "/", nil)); !strings.Contains(got, c.want) || strings.Contains(got, "secret") {
			t.Errorf("%+v: got %s, want %s", c.access, got, c.want)
		}
	}
}

func TestBulkSendsAgainOnlyWhatWasTurnedAway(t *testing.T) {
	var bodies []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies = append(bodies, string(body))
		switch len(bodies) {
		case 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case 2:
			fmt.Fprint(w, `{"items":[{"index":{"status":400,"error":{"reason":"bad"}}},{"index":{"status":429,`+
				`"error":{"reason":"busy"}}}]}`)
		default:
			fmt.Fprint(w, `{"items":[{"index":{"status":201}}]}`)
		}
	}))
	defer server.Close()
	client, _ := New(server.URL, Access{})
	refusals, err := client.Bulk(t.Context(), "i", "", []Item{{[]byte("a"), []byte("1")}, {[]byte("b"), []byte("2")}})
	if err != nil || refusals[0].Reason != "bad" || refusals[1] != nil ||
		!slices.Equal(bodies, []string{"a\n1\nb\n2\n", "a\n1\nb\n2\n", "b\n2\n"}) {
		t.Errorf("got %v, %v after %q", refusals, err, bodies)
	}
}
