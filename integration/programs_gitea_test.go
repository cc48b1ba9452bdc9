package integration

import (
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

// giteaConfig switches off everything that would reach another host.
const giteaConfig = `
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]s
DOMAIN = 127.0.0.1
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[indexer]
ISSUE_INDEXER_TYPE = elasticsearch
ISSUE_INDEXER_CONN_STR = %[2]s
REPO_INDEXER_ENABLED = true
REPO_INDEXER_TYPE = elasticsearch
REPO_INDEXER_CONN_STR = %[2]s
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[mirror]
ENABLED = false
[log]
LEVEL = Warn
`

// startGitea returns a client that is signed in as the user ann.
func startGitea(t *testing.T, url string) nodetest.Client {
	dir, address := t.TempDir(), loopbackAddresses(1)[0]
	_, port, _ := net.SplitHostPort(address) // it is well formed
	config := filepath.Join(dir, "app.ini")
	writeFile(t, config, fmt.Sprintf(giteaConfig, port, url))

	var attributes syscall.SysProcAttr
	if os.Geteuid() == 0 { // Gitea refuses to run as root
		const nobody = 65534
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		run(t, command(t, "chown", "-R", fmt.Sprint(nobody), filepath.Dir(dir)))
	}
	gitea := func(args ...string) *exec.Cmd {
		bin := filepath.Join(*programs, "gitea/bin")
		cmd := command(t, filepath.Join(bin, "gitea"), append([]string{"--work-path", dir, "--config", config}, args...)...)
		cmd.Env = []string{"HOME=" + dir, "PATH=" + bin + ":/usr/bin:/bin"}
		cmd.Dir, cmd.SysProcAttr = dir, &attributes
		return cmd
	}
	run(t, gitea("migrate"))
	run(t, gitea("admin", "user", "create", "--username=ann", "--password=correct-horse", "--email=ann@example.com",
		"--must-change-password=false"))
	serve(t, gitea("web"))
	client := nodetest.NewClient(t, address)
	eventually(t, "Gitea", func() bool { return client.Do("GET", "/api/healthz", "").Status == 200 })
	token := client.As("ann", "correct-horse").Must("POST", "/api/v1/users/ann/tokens", `{"name":"test","scopes":["all"]}`).Get("sha1")
	return client.With("token " + token)
}

func checkGitea(t *testing.T, c nodetest.Client) {
	gitea := startGitea(t, c.URL)
	gitea.Must("POST", "/api/v1/user/repos", `{"name":"shop","auto_init":true,"readme":"Default"}`)
	t.Run("issues", func(t *testing.T) { checkGiteaIssues(t, gitea, c) })
	t.Run("code", func(t *testing.T) { checkGiteaCode(t, gitea, c) })
}

func checkGiteaIssues(t *testing.T, gitea, c nodetest.Client) {
	const issues = "/api/v1/repos/ann/shop/issues"
	gitea.Must("POST", issues, `{"title":"Checkout hangs","body":"The basket never empties"}`)
	gitea.Must("POST", issues, `{"title":"Wrong total","body":"The basket forgets the voucher"}`)
	gitea.Must("POST", issues, `{"title":"Slow search","body":"It takes a minute"}`)
	gitea.Must("POST", issues+"/3/comments", `{"body":"Seen in Zürich too"}`)
	gitea.Must("PATCH", issues+"/1", `{"state":"closed"}`)
	for _, want := range []struct{ query, numbers string }{
		{"q=basket&state=all", "2,1"},
		{"q=basket&state=closed", "1"},
		{"q=basket+forg&state=all", "2"}, // Gitea looks for the start of a phrase
		{"q=Z%C3%BCrich", "3"},
	} {
		// Gitea indexes from a queue.
		eventually(t, want.query, func() bool { return gitea.Do("GET", issues+"?"+want.query, "").Get("*.number") == want.numbers })
	}
	c.Must("POST", "/gitea_issues*/_refresh", "")
	c.Do("GET", "/gitea_issues*/_count", "").Expect(200, "count", "3")
}

// giteaResult matches the link to a line in a page of results, which Gitea finds by the offsets of a highlight.
var giteaResult = regexp.MustCompile(`href="/ann/shop/src/commit/\w+/([^"]+#L\d+)"`)

func checkGiteaCode(t *testing.T, gitea, c nodetest.Client) {
	const contents = "/api/v1/repos/ann/shop/contents/"
	add := func(path, text string) (hash string) {
		body := fmt.Sprintf(`{"content":%q}`, base64.StdEncoding.EncodeToString([]byte(text)))
		return gitea.Must("POST", contents+path, body).Get("content.sha")
	}
	expect := func(query, want string) {
		eventually(t, query+" to find "+want, func() bool {
			page := gitea.Do("GET", "/ann/shop/search?"+query, "")
			var lines []string
			for _, match := range giteaResult.FindAllStringSubmatch(page.Body, -1) {
				lines = append(lines, match[1])
			}
			return page.Status == 200 && strings.Join(lines, " ") == want
		})
	}
	add("cart/total.go", "package cart\n\n// Größe\n\nfunc total() int {\n\treturn discount + 1\n}\n")
	hash := add("tools/report.py", "import csv\nprint(discount, invoice)\nexit()\n")
	expect("q=invoice", "tools/report.py#L1 tools/report.py#L2 tools/report.py#L3")
	expect("q=discount&l=Go", "cart/total.go#L5 cart/total.go#L6 cart/total.go#L7")

	gitea.Must("DELETE", contents+"tools/report.py", fmt.Sprintf(`{"sha":%q}`, hash))
	expect("q=discount", "cart/total.go#L5 cart/total.go#L6 cart/total.go#L7")
	c.Must("POST", "/gitea_codes*/_refresh", "")
	c.Do("GET", "/gitea_codes*/_count", "").Expect(200, "count", "2") // with the README
}
