package launch

import "github.com/sickle/sickle/internal/ir"

// The layout of what kernels report. An entry is a site's number, in a word of
// 8 bytes, a word for each of the site's operands that is not fixed, and then
// the bytes of its strings. A string's word is its length.
const (
	// A panic record is the ticket, the item's three indexes, and one entry.
	// After the ticket is a word that the host sets to it, to stop the launch.
	RecordBytes = 512
	RecordStop  = 4
	RecordItem  = 8
	RecordEntry = 32
	// Output is the number of bytes asked for, and entries padded to 8 bytes.
	// The first that did not fit, if it starts inside, has the number LostSite.
	OutputBytes  = 1 << 20
	OutputHeader = 8
	LostSite     = -1
)

// Site is a check or a print that remains in a variant.
type Site struct {
	Pos *ir.Pos
	Msg ir.Message
	// Operands has one item for each string, and otherwise for each operand of the message.
	Operands []Operand
	// StringBytes is where each string is cut short.
	StringBytes int64
}

// Operand is a part of a message.
type Operand struct {
	IsString bool
	Fixed    bool // it is Word or Text, and not in the entry
	Word     int64
	Text     string
}
