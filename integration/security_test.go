package integration

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	es8 "github.com/elastic/go-elasticsearch/v8"
	es9 "github.com/elastic/go-elasticsearch/v9"
)

// indented returns the next lines that a command sets off, which are those to copy.
func indented(t *testing.T, lines *bufio.Scanner, count int) (found []string) {
	for len(found) < count {
		if !lines.Scan() {
			t.Fatal("the output ended after ", found)
		} else if text, ok := strings.CutPrefix(lines.Text(), "  "); ok {
			found = append(found, text)
		}
	}
	return found
}

// startSecured runs a node for the first time, and returns what it shows.
func startSecured(t *testing.T, data string) (url, password, fingerprint string) {
	config, port := t.TempDir(), freePorts(1)[0]
	if output, err := exec.Command(binary, "new-cluster-key", filepath.Join(config, "cluster.key")).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	node := exec.Command(binary, "-Expack.security.enabled=true", "-Epath.data="+data, "-Epath.conf="+config,
		fmt.Sprint("-Ehttp.port=", port), "-Etransport.port=0")
	node.Env, node.Stderr = []string{}, t.Output()
	stdout, _ := node.StdoutPipe()
	if err := node.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = node.Process.Kill(), node.Wait() })
	shown := indented(t, bufio.NewScanner(stdout), 2)
	return fmt.Sprint("https://localhost:", port), shown[0], shown[1]
}

func TestProgramsOverTLS(t *testing.T) {
	if *programs == "" {
		t.Skip("make clients installs and runs these")
	}
	data := t.TempDir()
	url, password, fingerprint := startSecured(t, data)
	access := []string{url, password, fingerprint, filepath.Join(data, "security", "http_ca.crt")}
	for _, major := range []string{"8", "9"} {
		t.Run("node"+major, func(t *testing.T) {
			runScript(t, "node", append([]string{"programs/secure_test.cjs", "client" + major}, access...)...)
		})
		t.Run("python"+major, func(t *testing.T) {
			runScript(t, filepath.Join(*programs, "python"+major, "bin/python"), append([]string{"programs/secure_test.py"}, access...)...)
		})
	}
}

func TestOfficialClientsOverTLS(t *testing.T) {
	ctx, data := context.Background(), t.TempDir()
	url, password, fingerprint := startSecured(t, data)
	addresses := []string{url}

	byPassword := func(password, fingerprint string) (*es8.TypedClient, error) {
		client, err := es8.NewTypedClient(es8.Config{
			Addresses: addresses, Username: "elastic", Password: password, CertificateFingerprint: fingerprint,
		})
		if err == nil {
			_, err = client.Info().Do(ctx)
		}
		return client, err
	}
	if _, err := byPassword(password, strings.Repeat("0", len(fingerprint))); err == nil {
		t.Error("a wrong fingerprint was taken")
	}
	v8, err := byPassword(password, fingerprint)
	if err != nil {
		t.Fatal(err)
	}
	key, err := v8.Security.CreateApiKey().Name("k").Do(ctx)
	if err != nil {
		t.Fatal(err)
	}
	authority, _ := os.ReadFile(filepath.Join(data, "security", "http_ca.crt"))
	//nolint:staticcheck // as most programs do
	v9, err := es9.NewTypedClient(es9.Config{Addresses: addresses, APIKey: key.Encoded, CACert: authority})
	if err != nil {
		t.Fatal(err)
	}
	if me, err := v9.Security.Authenticate().Do(ctx); err != nil || me.AuthenticationType != "api_key" {
		t.Fatal(me, err)
	}

	output, err := exec.Command(binary, "reset-password", "-Epath.data="+data).Output()
	if err != nil {
		t.Fatal(err)
	}
	fresh := indented(t, bufio.NewScanner(strings.NewReader(string(output))), 1)[0]
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Second) {
		if _, err := byPassword(fresh, fingerprint); err == nil {
			break
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}
