// Package host reads the machine's memory and load from Linux's /proc and
// cgroup files. Where those are missing, it reports zero or nil.
package host

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Memory is the machine's, or the container's if that has less. Sizes are in bytes.
type Memory struct{ Total, Used int64 }

// ReadMemory returns the memory as it is now.
func ReadMemory() Memory {
	info := words("/proc/meminfo")
	kilobytes := func(key string) int64 {
		if i := slices.Index(info, key); i >= 0 {
			return number(info, i+1) << 10
		}
		return 0
	}
	m := Memory{kilobytes("MemTotal:"), kilobytes("MemTotal:") - kilobytes("MemAvailable:")}
	for _, files := range [][2]string{{"memory.max", "memory.current"}, {"memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes"}} {
		if limit := number(words("/sys/fs/cgroup/"+files[0]), 0); limit > 0 && limit < m.Total {
			m = Memory{limit, number(words("/sys/fs/cgroup/"+files[1]), 0)}
		}
	}
	return m
}

// Load returns the load averages over 1, 5 and 15 minutes.
func Load() []string {
	if averages := words("/proc/loadavg"); len(averages) >= 3 {
		return averages[:3]
	}
	return nil
}

// CPUMeter measures how busy the machine is. The zero value is ready.
type CPUMeter struct {
	mu          sync.Mutex
	idle, total int64
}

// Percent covers the time since the last call, or at first since boot.
func (m *CPUMeter) Percent() int {
	const idleColumn, waitColumn, lastColumn = 4, 5, 8
	m.mu.Lock()
	defer m.mu.Unlock()
	ticks := words("/proc/stat")
	idle, total := number(ticks, idleColumn)+number(ticks, waitColumn), int64(0)
	for column := 1; column <= lastColumn; column++ {
		total += number(ticks, column)
	}
	elapsed, idled := total-m.total, idle-m.idle
	m.idle, m.total = idle, total
	return int(100 * (elapsed - idled) / max(elapsed, 1))
}

func words(path string) []string {
	text, _ := os.ReadFile(path) // a missing file has no words
	return strings.Fields(string(text))
}

// number is 0 where there is none, as for a limit of "max".
func number(words []string, i int) (n int64) {
	if i < len(words) {
		n, _ = strconv.ParseInt(words[i], 10, 64)
	}
	return n
}
