#include "funcdata.h"
#include "textflag.h"

// Another thread may have written the code. The barrier discards whatever
// this one has fetched from those addresses, which may have held another kernel.
#define CALL_ENTRY \
	MOVD entry+0(FP), R0   \
	MOVD memory+8(FP), R26 \
	ISB  $15               \
	CALL (R0)

// func call(entry, memory unsafe.Pointer)
TEXT ·call(SB), NOSPLIT, $0-16
	NO_LOCAL_POINTERS
	CALL_ENTRY
	RET

// func callLong(entry, memory unsafe.Pointer)
TEXT ·callLong(SB), NOSPLIT, $0-16
	NO_LOCAL_POINTERS
	CALL runtime·entersyscall(SB)
	CALL_ENTRY
	CALL runtime·exitsyscall(SB)
	RET

// YIELD takes no time on most cores, and this takes about as long as x86's PAUSE.

// func pause()
TEXT ·pause(SB), NOSPLIT, $0-0
	ISB $15
	RET
