#include "go_asm.h"
#include "textflag.h"

// Go's internal ABI passes the closure in DX, and leaves R12 for scratch.
TEXT ·trampoline(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ Header_inner(DX), DX
	MOVQ (DX), R12
	JMP  R12

DATA ·trampolineAddress(SB)/8, $·trampoline(SB)
GLOBL ·trampolineAddress(SB), NOPTR, $8
