package ir

// Failure says what recover makes of a check that fails. It is the Imm of an [OpCheck].
type Failure = int64

const (
	RuntimeError Failure = iota // a runtime.Error, which the linker describes in the [PanicState]
	Thrown                      // the value that the code before the check has put there
	Fatal                       // nothing: it is one of Sickle's own limits, and no deferred call runs
)

// PanicState is where an item keeps the panic that is on its way to a landing pad. These
// are the offsets of the struct that package devlib declares.
type PanicState = int64

const (
	PanicFormat     PanicState = 0  // a string: that of [StyleBounds], with at most two verbs; empty for a thrown value
	PanicOperands   PanicState = 16 // two ints
	PanicUnsigned   PanicState = 32 // a bool, for the first of them
	PanicValue      PanicState = 40 // an interface: the thrown value
	PanicCallee     PanicState = 56 // the ID of the deferred function that is being called, or 0
	PanicRecord     PanicState = 64 // the panic that it may recover
	PanicStateBytes            = 72
)
