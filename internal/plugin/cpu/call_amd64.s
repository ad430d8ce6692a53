#include "funcdata.h"
#include "textflag.h"

// BP is restored before the runtime is called again, since that may follow it.

// func call(entry, memory unsafe.Pointer)
TEXT ·call(SB), NOSPLIT, $8-16
	NO_LOCAL_POINTERS
	MOVQ BP, 0(SP)
	MOVQ entry+0(FP), AX
	MOVQ memory+8(FP), BP
	CALL AX
	MOVQ 0(SP), BP
	RET

// func callLong(entry, memory unsafe.Pointer)
TEXT ·callLong(SB), NOSPLIT, $8-16
	NO_LOCAL_POINTERS
	CALL runtime·entersyscall(SB)
	MOVQ BP, 0(SP)
	MOVQ entry+0(FP), AX
	MOVQ memory+8(FP), BP
	CALL AX
	MOVQ 0(SP), BP
	CALL runtime·exitsyscall(SB)
	RET

// func pause()
TEXT ·pause(SB), NOSPLIT, $0-0
	PAUSE
	RET

// func cpuid(leaf uint32) (a, b, c, d uint32)
TEXT ·cpuid(SB), NOSPLIT, $0-24
	MOVL leaf+0(FP), AX
	XORL CX, CX
	CPUID
	MOVL AX, a+8(FP)
	MOVL BX, b+12(FP)
	MOVL CX, c+16(FP)
	MOVL DX, d+20(FP)
	RET
