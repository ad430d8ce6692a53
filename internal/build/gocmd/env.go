package gocmd

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// Env is the part of the go command's environment that matters here.
type Env struct {
	GOARCH, GOOS, GOVERSION, GOEXPERIMENT, GOFLAGS string
	GOCACHE, GOMODCACHE, GOMOD, GOWORK, GOTMPDIR   string
	CGO_CFLAGS, CGO_CPPFLAGS                       string

	// Overlay is the user's own -overlay, with absolute paths.
	Overlay map[string]string `json:"-"`
}

// ReadEnv sets c.Env, and applies GOFLAGS.
func (c *Command) ReadEnv(ctx context.Context) error {
	out, err := c.output(ctx, "env", "-json", "GOARCH", "GOOS", "GOVERSION", "GOEXPERIMENT", "GOFLAGS",
		"GOCACHE", "GOMODCACHE", "GOMOD", "GOWORK", "GOTMPDIR", "CGO_CFLAGS", "CGO_CPPFLAGS")
	if err != nil {
		return err
	}
	if err := json.Unmarshal(out, &c.Env); err != nil {
		return fmt.Errorf("go env: %w", err)
	}
	c.mergeGOFLAGS()
	c.Env.Overlay = map[string]string{}
	if name := c.flags["overlay"]; name != "" {
		var overlay struct{ Replace map[string]string }
		data, err := os.ReadFile(c.Abs(name))
		if err == nil {
			err = json.Unmarshal(data, &overlay)
		}
		if err != nil {
			return fmt.Errorf("-overlay=%s: %w", name, err)
		}
		for from, to := range overlay.Replace {
			if to != "" {
				to = c.Abs(to)
			}
			c.Env.Overlay[c.Abs(from)] = to
		}
	}
	return nil
}

// Abs resolves a path as the go command would.
func (c *Command) Abs(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, path)
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// ReadFile reads a file through the user's overlay.
func (c *Command) ReadFile(name string) ([]byte, error) {
	if actual, ok := c.Env.Overlay[name]; ok {
		name = actual
	}
	return os.ReadFile(name)
}

// ShortPath names a file below the working directory as the go command's messages do.
func ShortPath(name string) string {
	if dir, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(dir, name); err == nil && filepath.IsLocal(rel) {
			return "." + string(filepath.Separator) + rel
		}
	}
	return name
}
