#include "textflag.h"
#include "loop_arm64.h"

#define APPLY(OP, operand) OP operand.D2, V0.D2, V0.D2

TEXT ·addSIMD(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R9
	MOVD x_base+24(FP), R1
	MOVD y_base+48(FP), R2
	BINARY(APPLY(VFADD, V1))

TEXT ·subSIMD(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R9
	MOVD x_base+24(FP), R1
	MOVD y_base+48(FP), R2
	BINARY(APPLY(VFSUB, V1))

TEXT ·mulSIMD(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R9
	MOVD x_base+24(FP), R1
	MOVD y_base+48(FP), R2
	BINARY(APPLY(VFMUL, V1))

TEXT ·divSIMD(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R9
	MOVD x_base+24(FP), R1
	MOVD y_base+48(FP), R2
	BINARY(APPLY(VFDIV, V1))

TEXT ·maxSIMD(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R9
	MOVD x_base+24(FP), R1
	MOVD y_base+48(FP), R2
	BINARY(APPLY(VFMAX, V1))

TEXT ·minSIMD(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R9
	MOVD x_base+24(FP), R1
	MOVD y_base+48(FP), R2
	BINARY(APPLY(VFMIN, V1))

#define ADDMUL(load, store) load(R1, F0); load(R2, F1); load(R0, F2); VFMLA V0.D2, V1.D2, V2.D2; store(F2, R0)
TEXT ·addMulSIMD(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R9
	MOVD x_base+24(FP), R1
	MOVD y_base+48(FP), R2
	LOOP(ADDMUL)

#define SUBMUL(load, store) load(R1, F0); load(R2, F1); load(R0, F2); VFMLS V0.D2, V1.D2, V2.D2; store(F2, R0)
TEXT ·subMulSIMD(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R9
	MOVD x_base+24(FP), R1
	MOVD y_base+48(FP), R2
	LOOP(SUBMUL)

#define INVSQRT VFSQRT V0.D2, V0.D2; VFDIV V0.D2, V15.D2, V0.D2
TEXT ·invSqrtSIMD(SB), NOSPLIT, $0-48
	MOVD  dst_base+0(FP), R0
	MOVD  dst_len+8(FP), R9
	MOVD  x_base+24(FP), R1
	FMOVD $(1.0), F15
	VDUP  V15.D[0], V15.D2
	UNARY(INVSQRT)

#define FILL(load, store) store(F15, R0)
TEXT ·fillSIMD(SB), NOSPLIT, $0-32
	MOVD  dst_base+0(FP), R0
	MOVD  dst_len+8(FP), R9
	FMOVD a+24(FP), F15
	VDUP  V15.D[0], V15.D2
	LOOP(FILL)

TEXT ·shiftSIMD(SB), NOSPLIT, $0-56
	MOVD  dst_base+0(FP), R0
	MOVD  dst_len+8(FP), R9
	FMOVD a+24(FP), F15
	VDUP  V15.D[0], V15.D2
	MOVD  x_base+32(FP), R1
	UNARY(APPLY(VFADD, V15))

TEXT ·scaleSIMD(SB), NOSPLIT, $0-56
	MOVD  dst_base+0(FP), R0
	MOVD  dst_len+8(FP), R9
	FMOVD a+24(FP), F15
	VDUP  V15.D[0], V15.D2
	MOVD  x_base+32(FP), R1
	UNARY(APPLY(VFMUL, V15))

#define AXPY VFMLA V15.D2, V1.D2, V0.D2
TEXT ·axpyToSIMD(SB), NOSPLIT, $0-80
	MOVD  dst_base+0(FP), R0
	MOVD  dst_len+8(FP), R9
	MOVD  y_base+24(FP), R1
	FMOVD a+48(FP), F15
	VDUP  V15.D[0], V15.D2
	MOVD  x_base+56(FP), R2
	BINARY(AXPY)

// TOTAL adds up STEP in four accumulators, to hide the latency of an addition, and leaves the sum in F0.
#define TOTAL(STEP) \
	START; \
	CLEAR(V0); \
	CLEAR(V1); \
	CLEAR(V2); \
	CLEAR(V3); \
	AND    $~63, R9, R11; \
	CBZ    R11, narrow; \
wide: \
	STEP(LOAD, V0); ADD $16, R10; \
	STEP(LOAD, V1); ADD $16, R10; \
	STEP(LOAD, V2); ADD $16, R10; \
	STEP(LOAD, V3); ADD $16, R10; \
	CMP    R11, R10; \
	BLT    wide; \
narrow: \
	EACH(STEP(LOAD, V0), STEP(LOADONE, V1)); \
	VFADD  V1.D2, V0.D2, V0.D2; \
	VFADD  V3.D2, V2.D2, V2.D2; \
	VFADD  V2.D2, V0.D2, V0.D2; \
	VFADDP V0.D2, V0.D2, V0.D2

#define SUM(load, total) load(R0, F4); VFADD V4.D2, total.D2, total.D2
TEXT ·sumSIMD(SB), NOSPLIT, $0-32
	MOVD  x_base+0(FP), R0
	MOVD  x_len+8(FP), R9
	TOTAL(SUM)
	FMOVD F0, ret+24(FP)
	RET

#define DOT(load, total) load(R0, F4); load(R1, F5); VFMLA V4.D2, V5.D2, total.D2
TEXT ·dotSIMD(SB), NOSPLIT, $0-56
	MOVD  x_base+0(FP), R0
	MOVD  x_len+8(FP), R9
	MOVD  y_base+24(FP), R1
	TOTAL(DOT)
	FMOVD F0, ret+48(FP)
	RET
