// Package offload is imported by the code that the sickle command generates,
// and by nothing else. It binds func values to their device code, and links
// the device plugins into the program.
//
// Its API serves the command of the same [Protocol], and is not for programs.
package offload

import (
	"github.com/sickle/sickle/internal/abi"
	_ "github.com/sickle/sickle/internal/devlib" // the command compiles kernels against its source
)

// Protocol tells whether a command and this library fit. The command reads it,
// and refuses to build unless it equals its own.
const Protocol = abi.Protocol

// Contents is a program's device code, and the package variables that it names.
type Contents = abi.Contents

// Entry says where a function's code is.
type Entry = abi.Entry

// Global is a package variable that device code names.
type Global = abi.Global
