// Package v has a dot in its path, which the linker escapes.
package v

type T struct{ hidden int }

type Unnamed = struct{ hidden int }
