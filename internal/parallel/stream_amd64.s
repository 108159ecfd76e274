#include "textflag.h"

// func streamLines(destination, source *byte, lineCount int)
TEXT ·streamLines(SB), NOSPLIT, $0-24
	MOVQ destination+0(FP), DI
	MOVQ source+8(FP), SI
	MOVQ lineCount+16(FP), CX

loop:
	MOVOU  (SI), X0
	MOVOU  16(SI), X1
	MOVOU  32(SI), X2
	MOVOU  48(SI), X3
	MOVNTO X0, (DI)
	MOVNTO X1, 16(DI)
	MOVNTO X2, 32(DI)
	MOVNTO X3, 48(DI)
	ADDQ   $64, SI
	ADDQ   $64, DI
	DECQ   CX
	JNZ    loop
	SFENCE
	RET
