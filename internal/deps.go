//go:build pending

package internal

import (
	_ "github.com/ebitengine/purego"
	_ "github.com/google/go-cmp/cmp"
	_ "github.com/rogpeppe/go-internal/testscript"
	_ "golang.org/x/mod/modfile"
	_ "golang.org/x/sys/unix"
	_ "golang.org/x/tools/go/packages"
)
