//go:build unix

#include "textflag.h"

#define ISH $11 // the barrier's domain: every core
#define SY $15

// func cacheType() uint64
TEXT ·cacheType(SB), NOSPLIT, $0-8
	MRS  CTR_EL0, R0
	MOVD R0, ret+0(FP)
	RET

// func cleanData(start, end, line uintptr)
TEXT ·cleanData(SB), NOSPLIT, $0-24
	MOVD start+0(FP), R0
	MOVD end+8(FP), R1
	MOVD line+16(FP), R2

next:
	DC  CVAU, R0
	ADD R2, R0
	CMP R1, R0
	BLO next
	RET

// Some of Apple's cores need a barrier after every few lines, so each line gets one.

// func invalidateInstructions(start, end, line uintptr)
TEXT ·invalidateInstructions(SB), NOSPLIT, $0-24
	MOVD start+0(FP), R0
	MOVD end+8(FP), R1
	MOVD line+16(FP), R2

next:
	DSB  ISH
	CMP  R1, R0
	BHS  done
	WORD $0xD50B7520 // IC IVAU, R0
	ADD  R2, R0
	B    next

done:
	ISB SY
	RET
