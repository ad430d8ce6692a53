package ptx

import (
	"bytes"
	"regexp"
	"slices"
)

// OverlapSM is the oldest compute capability that has programmatic dependent launch.
const OverlapSM = 90

// olderHeader matches those that lack griddepcontrol.
var olderHeader = regexp.MustCompile(`^\.version [67]\.\d\n\.target sm_[78]\d\n`)

// awaitPredecessor ends in an exit that is never taken. Loads of read-only memory are ordered
// with nothing, so only a branch that cannot be decided earlier keeps them below the wait.
const awaitPredecessor = `	{
	.reg .b64 %now;
	.reg .pred %never;
	griddepcontrol.wait;
	mov.u64 %now, %clock64;
	setp.eq.s64 %never, %now, -1;
	@%never exit;
	}
`

// Overlapping returns a generated module with a kernel that itself waits for the one before it
// in the stream. Its launch may then overlap the end of that, on a device from [OverlapSM] on.
func Overlapping(module []byte) []byte {
	module = olderHeader.ReplaceAll(module, []byte(".version 7.8\n.target sm_90\n"))
	const opening = "\n{\n"
	entry := bytes.Index(module, []byte("\n.visible .entry "))
	body := entry + bytes.Index(module[entry:], []byte(opening)) + len(opening)
	return slices.Concat(module[:body], []byte(awaitPredecessor), module[body:])
}
