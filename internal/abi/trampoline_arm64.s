#include "go_asm.h"
#include "textflag.h"

// Go's internal ABI passes the closure in R26, and leaves R16 for scratch.
TEXT ·trampoline(SB), NOSPLIT|NOFRAME, $0-0
	MOVD Header_inner(R26), R26
	MOVD (R26), R16
	JMP  (R16)

DATA ·trampolineAddress(SB)/8, $·trampoline(SB)
GLOBL ·trampolineAddress(SB), NOPTR, $8
