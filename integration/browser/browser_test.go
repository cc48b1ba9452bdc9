package browser

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"

	"github.com/taut-search/taut/server/nodetest"
)

// patience ends a test that would hang. No test waits for a time to pass.
const patience = time.Minute

var stopChromium = func() {}

func TestMain(m *testing.M) {
	m.Run()
	stopChromium()
}

var chromium = sync.OnceValues(func() (*rod.Browser, error) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return nil, err
	}
	process := launcher.New().Bin(path).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update").
		Set("blink-settings", "primaryHoverType=2") // as with a mouse
	address, err := process.Launch()
	if err != nil {
		return nil, err
	}
	browser := rod.New().ControlURL(address).NoDefaultDevice()
	stopChromium = func() {
		if browser.Close() != nil {
			process.Kill()
		}
		process.Cleanup()
	}
	return browser, browser.Connect()
})

// tab is the console of one node, with storage of its own. Its test fails if the page
// throws, breaks its content security policy, or asks anything of another origin.
type tab struct {
	*rod.Page
	t    *testing.T
	node *nodetest.Node

	mu   sync.Mutex
	sent []string // the method and URL of each request
}

func open(t *testing.T, node *nodetest.Node, fragment string) *tab {
	t.Helper()
	browser, err := chromium()
	if errors.Is(err, exec.ErrNotFound) {
		t.Skip("the console's tests need chromium on PATH")
	} else if err != nil {
		t.Fatal(err)
	}
	private := browser.MustIncognito()
	page := private.MustPage().WithPanic(func(cause any) { t.Fatal(cause) })
	b := &tab{Page: page.Timeout(5 * patience), t: t, node: node}
	b.MustEvalOnNewDocument(`addEventListener('securitypolicyviolation', (e) => console.error(e.violatedDirective, e.sample))`)
	watch, watched := page.Context(t.Context()).EachEvent(
		func(e *proto.RuntimeExceptionThrown) {
			t.Error("the page threw ", e.ExceptionDetails.Exception.Description)
		},
		func(e *proto.RuntimeConsoleAPICalled) { t.Error("the page logged ", e.Args[0].Value) },
		func(e *proto.NetworkRequestWillBeSent) { b.record(e.Request) },
	), make(chan struct{})
	go func() {
		defer close(watched)
		watch()
	}()
	t.Cleanup(func() {
		<-watched
		_ = private.Close()
	})
	b.MustSetViewport(1280, 800, 1, false)
	b.MustNavigate(node.URL + "/_console#" + fragment)
	b.see("main > *, .signin")
	return b
}

func (b *tab) record(request *proto.NetworkRequest) {
	path, own := strings.CutPrefix(request.URL, b.node.URL+"/")
	if !own && !strings.HasPrefix(request.URL, "data:") { // the browser's own icons
		b.t.Error("the page asked for ", request.URL)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sent = append(b.sent, request.Method+" /"+path)
}

func (b *tab) requests() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.Join(b.sent, "\n")
}

func (b *tab) visit(fragment string) {
	b.MustEval(`(fragment) => new Promise((done) => {
		addEventListener('hashchange', () => done());
		location.hash = fragment;
	})`, fragment)
}

// await repeats a function of the page until its result holds each of the wanted texts.
func (b *tab) await(function, argument string, wanted ...string) string {
	b.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(15 * time.Millisecond) {
		var got string
		result, err := b.Eval(function, argument)
		found := err == nil && !result.Value.Nil()
		if found {
			got = result.Value.Str()
		}
		for _, want := range wanted {
			found = found && strings.Contains(got, want)
		}
		if found {
			return got
		} else if time.Now().After(deadline) {
			b.t.Fatalf("%s is %q (%v), want %q, on this page:\n%.3000s", argument, got, err, wanted,
				b.MustEval(`() => document.body.innerText`).Str())
		}
	}
}

// see waits for elements to exist and to hold the texts. It returns theirs, parted by "|".
func (b *tab) see(selector string, wanted ...string) string {
	b.t.Helper()
	return b.await(`(selector) => {
		const all = [...document.querySelectorAll(selector)];
		return all.length ? all.map((e) => e.matches('input, textarea, select') ? e.value : e.textContent).join('|') : null;
	}`, selector, wanted...)
}

// hits waits for Discover to have found so many documents.
func (b *tab) hits(count string) {
	b.t.Helper()
	b.await(`(selector) => '=' + document.querySelector(selector)?.textContent.replaceAll(',', '')`, `[aria-busy=false] h1`,
		"="+count+" document")
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.see(selector)
	b.see("body:not(:has([aria-busy=true]))") // or the element may yet be replaced
	b.MustElement(selector).MustClick()
}

// enter replaces a control's text.
func (b *tab) enter(selector, text string) {
	b.t.Helper()
	b.see(selector)
	b.MustElement(selector).MustSelectAllText()
	b.MustInsertText(text)
}

func (b *tab) press(keys ...input.Key) { b.Keyboard.MustType(keys...) }

func (b *tab) pressWith(modifier input.Key, keys ...input.Key) {
	b.KeyActions().Press(modifier).Type(keys...).MustDo()
}

// tabTo presses Tab until an element has the focus.
func (b *tab) tabTo(selector string) {
	b.t.Helper()
	b.see(selector)
	for range 200 {
		if b.MustEval(`(selector) => document.activeElement.matches(selector)`, selector).Bool() {
			return
		}
		b.press(input.Tab)
	}
	b.t.Fatal("Tab never reaches ", selector)
}

// withSample starts a node that has the README's sample in the index logs.
func withSample(t *testing.T) *nodetest.Node {
	text, _ := os.ReadFile("../../docs/sample.csv")
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil || len(rows) == 0 {
		t.Fatal("no sample: ", err)
	}
	var bulk strings.Builder
	for _, row := range rows[1:] {
		var fields []string
		for i, cell := range row {
			if _, err := strconv.Atoi(cell); err != nil {
				cell = quote(cell)
			}
			fields = append(fields, quote(rows[0][i])+":"+cell)
		}
		bulk.WriteString("{\"index\":{}}\n{" + strings.Join(fields, ",") + "}\n")
	}
	node := nodetest.Start(t, "cluster.name=shop", "node.name=n1")
	node.Must("POST", "/logs/_bulk?refresh", bulk.String()).Expect(200, "errors", "false")
	return node
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
