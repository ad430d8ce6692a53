// Package diskcache keeps compiled kernels between runs. Any number of processes
// may share a folder. A damaged entry or a folder that cannot be written is a
// miss, never an error.
package diskcache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io/fs"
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

func (c Cache) path(k Key) string { return filepath.Join(c.Dir, hex.EncodeToString(k[:])) }

// An entry starts with a hash of its key and its data.
func checksum(k Key, data []byte) []byte {
	sum := KeyOf(k[:], data)
	return sum[:]
}

// Get returns an entry's data.
func (c Cache) Get(k Key) (data []byte, ok bool) {
	if c.Dir == "" {
		return nil, false
	}
	file, err := os.ReadFile(c.path(k))
	if err != nil || len(file) < sha256.Size || !bytes.Equal(file[:sha256.Size], checksum(k, file[sha256.Size:])) {
		return nil, false
	}
	os.Chtimes(c.path(k), time.Time{}, time.Now())
	return file[sha256.Size:], true
}

// Put stores an entry if it can. Others see all of it or none.
func (c Cache) Put(k Key, data []byte) {
	// Entries are code that will run, so they are the user's alone.
	if c.Dir == "" || os.MkdirAll(c.Dir, 0o700) != nil {
		return
	}
	f, err := os.CreateTemp(c.Dir, filepath.Base(c.path(k))+".*")
	if err != nil {
		return
	}
	_, err = f.Write(append(checksum(k, data), data...))
	if closeErr := f.Close(); err != nil || closeErr != nil || os.Rename(f.Name(), c.path(k)) != nil {
		os.Remove(f.Name())
		return
	}
	c.trim()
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
