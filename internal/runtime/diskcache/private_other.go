//go:build !unix

package diskcache

import (
	"io/fs"
	"os"
	"path/filepath"
)

// isPrivate reports whether a folder is in the user's profile, which Windows keeps other users out of.
func isPrivate(dir string, _ fs.FileInfo) bool {
	home, homeErr := os.UserHomeDir()
	dir, dirErr := filepath.Abs(dir)
	within, err := filepath.Rel(home, dir)
	return homeErr == nil && dirErr == nil && err == nil && filepath.IsLocal(within)
}
