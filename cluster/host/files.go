package host

import (
	"io"
	"os"
	"path/filepath"
)

// ReadInside reads up to limit bytes of a file, whose path, by dots or by links, may not leave the folder.
func ReadInside(folder, path string, limit int64) (data []byte, err error) {
	if filepath.IsAbs(path) {
		if folder, err = filepath.Abs(folder); err == nil {
			path, err = filepath.Rel(folder, path)
		}
		if err != nil {
			return nil, err
		}
	}
	file, err := os.OpenInRoot(folder, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
