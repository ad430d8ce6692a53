#include "textflag.h"

// func hashCallers() uintptr
TEXT ·hashCallers(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ BP, AX
	XORL DX, DX

frame:
	IMUL3Q $31, DX, DX
	ADDQ   8(AX), DX
	MOVQ   (AX), AX
	TESTQ  AX, AX // a goroutine starts with no frame pointer
	JNZ    frame
	MOVQ   DX, ret+0(FP)
	RET
