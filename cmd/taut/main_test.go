package main

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func parse(t *testing.T, line string) (*commands, *kong.Context) {
	t.Helper()
	all := new(commands)
	parsed, err := kong.Must(all).Parse(strings.Fields(line))
	if err != nil {
		t.Fatal(err)
	}
	return all, parsed
}

func TestServingIsTheDefault(t *testing.T) {
	for _, line := range []string{"", "-E http.port=1 -v", "-v"} {
		args := strings.Fields(line)
		if parsed, err := kong.Must(grammar(args)).Parse(args); err != nil || parsed.Command() != "serve" {
			t.Errorf("%q does not serve: %v", line, err)
		}
	}
}

func TestEachServerHasItsOwnCredentials(t *testing.T) {
	t.Setenv("USER", "login")
	t.Setenv("TAUT_PASSWORD", "ours")
	t.Setenv("TAUT_FROM_PASSWORD", "theirs")
	all, _ := parse(t, "migrate --from a --from-user ada logs-*")
	from, to := all.Migrate.Source, all.Migrate.Target.Access
	if got := fmt.Sprint([]string{from.User, from.Password, to.User, to.Password}); got != "[ada theirs  ours]" {
		t.Error(got)
	}
}

func TestATakenPortComesWithAdvice(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	all, parsed := parse(t, fmt.Sprintf("-E transport.port=0 -E http.port=%d", taken.Addr().(*net.TCPAddr).Port))
	all.Serve.Settings = append(all.Serve.Settings, "path.data="+t.TempDir())
	if err := parsed.Run(); !strings.Contains(fmt.Sprint(err), "-E http.port=9201") {
		t.Error(err)
	}
}
