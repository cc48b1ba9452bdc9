package host

import (
	"os"
	"path/filepath"
	"slices"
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
		CPU: processTime(), Virtual: after(status, "VmSize:") << 10, Resident: after(status, "VmRSS:") << 10,
		Threads:   after(status, "Threads:"),
		OpenFiles: int64(len(files)), MaxFiles: MaxFiles(),
	}
}

// KernelVersion returns the release of the running kernel.
func KernelVersion() string { return strings.Join(words("/proc/sys/kernel/osrelease"), " ") }

// MountOf returns where the file system that holds an absolute path is mounted, and its type.
func MountOf(path string) (mount, kind string) {
	const columns = 6
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	longest := -1
	for entry := range slices.Chunk(words("/proc/self/mounts"), columns) {
		if len(entry) == columns && len(entry[1]) >= longest && strings.HasPrefix(path+"/", strings.TrimSuffix(entry[1], "/")+"/") {
			mount, kind, longest = entry[1]+" ("+entry[0]+")", entry[2], len(entry[1])
		}
	}
	return mount, kind
}
