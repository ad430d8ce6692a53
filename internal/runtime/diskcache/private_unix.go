//go:build unix

package diskcache

import (
	"io/fs"
	"os"
	"syscall"
)

// isPrivate reports whether no other user can write a file or a folder.
func isPrivate(_ string, info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && info.Mode().Perm()&0o022 == 0
}
