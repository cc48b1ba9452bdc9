// Package progress shows a count that grows, between a command's messages.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/mattn/go-isatty"
)

// The progress line is rewritten often on a terminal, and appended seldom to a log.
const terminalInterval, logInterval = 100 * time.Millisecond, 5 * time.Second

// Meter prints progress and messages. It is safe for concurrent use: mu guards the counts, and
// keeps lines from interleaving.
type Meter struct {
	out      io.Writer
	terminal bool

	mu                 sync.Mutex
	label              string
	first, done, total int64
	started, shown     time.Time
}

// New returns a meter that writes to out.
func New(out io.Writer) *Meter {
	file, ok := out.(*os.File)
	return &Meter{out: out, terminal: ok && isatty.IsTerminal(file.Fd())}
}

// Start begins a count of documents at done. The total is 0 if it is not known.
func (m *Meter) Start(label string, done, total int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.label = label
	m.first = done
	m.done = done
	m.total = total
	m.started = time.Now()
	m.shown = time.Now()
}

// Add counts documents.
func (m *Meter) Add(n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += int64(n)
	if waited := time.Since(m.shown); waited < terminalInterval || !m.terminal && waited < logInterval {
		return
	}
	m.shown = time.Now()
	count := fmt.Sprint(m.done)
	if m.total > 0 {
		count += fmt.Sprint(" of ", m.total)
	}
	m.write(fmt.Sprintf("%s: %s documents, %.0f a second", m.label, count, float64(m.done-m.first)/time.Since(m.started).Seconds()),
		!m.terminal)
}

// Printf writes a message that the progress line does not overwrite.
func (m *Meter) Printf(format string, args ...any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.write(fmt.Sprintf(format, args...), true)
}

func (m *Meter) write(line string, stays bool) {
	// Messages quote documents, so control characters are removed to protect the terminal.
	line = strings.Join(strings.FieldsFunc(line, unicode.IsControl), " ")
	if m.terminal {
		line = "\r\x1b[K" + line
	}
	if stays {
		line += "\n"
	}
	_, _ = io.WriteString(m.out, line)
}
