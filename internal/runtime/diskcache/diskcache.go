// Package diskcache keeps compiled kernels between runs. Any number of processes
// may share a folder. A damaged entry or a folder that cannot be written is a
// miss, never an error. Entries are code that will run, so a folder or a file
// that another user could write is a miss too.
package diskcache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// Cache is a folder of entries. With no Dir it holds nothing.
type Cache struct {
	Dir   string
	Limit int64 // of bytes; the entries that were used longest ago make room
}

// Default is the cache that SICKLE_CACHE names, or else one in the user's cache folder.
func Default() Cache {
	dir := os.Getenv("SICKLE_CACHE")
	if dir == "off" {
		return Cache{}
	}
	if dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return Cache{}
		}
		dir = filepath.Join(user, "sickle")
	}
	return Cache{Dir: filepath.Join(dir, "kernels"), Limit: 256 << 20}
}

// Key names an entry.
type Key [sha256.Size]byte

// KeyOf hashes all that an entry depends on.
func KeyOf(parts ...[]byte) Key {
	h := sha256.New()
	for _, p := range parts {
		h.Write(binary.AppendUvarint(nil, uint64(len(p))))
		h.Write(p)
	}
	return Key(h.Sum(nil))
}

func (k Key) fileName() string { return hex.EncodeToString(k[:]) }

// open returns the folder, or nil. What it has checked stays in use, even if its path comes to name another.
func (c Cache) open() *os.Root {
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return nil
	}
	if info, err := root.Stat("."); err != nil || !isPrivate(c.Dir, info) {
		root.Close()
		return nil
	}
	return root
}

// An entry starts with a hash of its key and its data.
func checksum(k Key, data []byte) []byte {
	sum := KeyOf(k[:], data)
	return sum[:]
}

// Get returns an entry's data.
func (c Cache) Get(k Key) (data []byte, ok bool) {
	root := c.open()
	if root == nil {
		return nil, false
	}
	defer root.Close()
	info, err := root.Lstat(k.fileName())
	if err != nil || !info.Mode().IsRegular() || !isPrivate(c.Dir, info) || info.Size() > c.Limit {
		return nil, false
	}
	file, err := root.ReadFile(k.fileName())
	if err != nil || len(file) < sha256.Size || !bytes.Equal(file[:sha256.Size], checksum(k, file[sha256.Size:])) {
		return nil, false
	}
	root.Chtimes(k.fileName(), time.Time{}, time.Now())
	return file[sha256.Size:], true
}

// Put stores an entry if it can. Others see all of it or none.
func (c Cache) Put(k Key, data []byte) {
	if c.Dir == "" || os.MkdirAll(c.Dir, 0o700) != nil {
		return
	}
	root := c.open()
	if root == nil {
		return
	}
	defer root.Close()
	draft := fmt.Sprint(k.fileName(), ".", rand.Uint64())
	if root.WriteFile(draft, append(checksum(k, data), data...), 0o600) != nil || root.Rename(draft, k.fileName()) != nil {
		root.Remove(draft)
		return
	}
	// Trimming looks at every entry, so it comes once for about each sixteenth of the limit that is written.
	if rand.Int64N(c.Limit/16+1) <= int64(len(data)) {
		c.trim()
	}
}

// ownFile matches entries, and what a process that died left of one.
var ownFile = regexp.MustCompile(`^[0-9a-f]{64}(\.[0-9]+)?$`)

func (c Cache) trim() {
	entries, _ := os.ReadDir(c.Dir)
	var files []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil && ownFile.MatchString(e.Name()) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var kept int64
	for _, f := range files {
		if kept += f.Size(); kept > c.Limit {
			os.Remove(filepath.Join(c.Dir, f.Name()))
		}
	}
}
