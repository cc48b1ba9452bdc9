package host

import (
	"os"
	"strings"
	"time"
)

// Process is what the system says of this process. Sizes are in bytes.
type Process struct {
	CPU                 time.Duration
	Virtual, Resident   int64
	Threads             int64
	OpenFiles, MaxFiles int64
}

// ReadProcess returns the figures as they are now.
func ReadProcess() Process {
	status := words("/proc/self/status")
	files, _ := os.ReadDir("/proc/self/fd") // none where it is missing
	return Process{
		CPU: processTime(), Virtual: after(status, "VmSize:") << 10, Resident: after(status, "VmRSS:") << 10, Threads: after(status, "Threads:"),
		OpenFiles: int64(len(files)), MaxFiles: after(words("/proc/self/limits"), "files"),
	}
}

// KernelVersion returns the release of the running kernel.
func KernelVersion() string { return strings.Join(words("/proc/sys/kernel/osrelease"), " ") }
