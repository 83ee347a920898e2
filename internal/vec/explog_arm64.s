#include "textflag.h"
#include "constants.h"
#include "loop_arm64.h"
#include "explog_arm64.h"

TEXT ·expSIMD(SB), NOSPLIT, $0-48
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R9
	MOVD x_base+24(FP), R1
	LOADEXP
	UNARY(EXP)

#define ODDS VFABS V0.D2, V0.D2; VFNEG V0.D2, V0.D2; EXP
TEXT ·oddsSIMD(SB), NOSPLIT, $0-48
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R9
	MOVD x_base+24(FP), R1
	LOADEXP
	UNARY(ODDS)

// LOG first scales a subnormal by 2^52.
#define LOG \
	COPY(V0, V9); \
	VFCMGT V0.D2, V13.D2, V1.D2; \
	VFMUL  V14.D2, V0.D2, V2.D2; \
	REPLACE(V1, V2, V0); \
	SPLIT(V0); \
	VAND   V15.B16, V1.B16, V1.B16; \
	VFSUB  V1.D2, V2.D2, V2.D2; \
	CLEAR(V1); \
	SERIES; \
	EDGES

TEXT ·logSIMD(SB), NOSPLIT, $0-48
	MOVD  dst_base+0(FP), R0
	MOVD  dst_len+8(FP), R9
	MOVD  x_base+24(FP), R1
	LOADLOG
	FMOVQ smallestNormal<>(SB), F13
	FMOVQ twoTo52<>(SB), F14
	FMOVQ fiftyTwo<>(SB), F15
	UNARY(LOG)

TEXT ·log1pSIMD(SB), NOSPLIT, $0-48
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R9
	MOVD x_base+24(FP), R1
	LOADLOG
	UNARY(LOG1P; EDGES)

// LOG1PUNIT maps V0 in [0, 1] to log(1 + V0), as in explog_amd64.s.
#define LOG1PUNIT \
	MULADD(V0, V21, V20, V1); \
	VFDIV V1.D2, V0.D2, V0.D2; \
	VFMUL V0.D2, V0.D2, V1.D2; \
	VFMUL V1.D2, V1.D2, V2.D2; \
	MULADD(V1, V31, V30, V3); \
	MULADD(V1, V29, V28, V4); \
	VFMLA V2.D2, V3.D2, V4.D2; \
	MULADD(V1, V27, V26, V3); \
	VFMLA V2.D2, V4.D2, V3.D2; \
	MULADD(V1, V25, V24, V4); \
	VFMLA V2.D2, V3.D2, V4.D2; \
	MULADD(V1, V23, V22, V3); \
	VFMLA V2.D2, V4.D2, V3.D2; \
	VFMUL V0.D2, V1.D2, V1.D2; \
	VFMLA V3.D2, V1.D2, V0.D2

TEXT ·log1pUnitSIMD(SB), NOSPLIT, $0-48
	MOVD  dst_base+0(FP), R0
	MOVD  dst_len+8(FP), R9
	MOVD  x_base+24(FP), R1
	FMOVQ one<>(SB), F20
	FMOVQ half<>(SB), F21
	FMOVQ unit3<>(SB), F22
	FMOVQ unit5<>(SB), F23
	FMOVQ unit7<>(SB), F24
	FMOVQ unit9<>(SB), F25
	FMOVQ unit11<>(SB), F26
	FMOVQ unit13<>(SB), F27
	FMOVQ unit15<>(SB), F28
	FMOVQ unit17<>(SB), F29
	FMOVQ unit19<>(SB), F30
	FMOVQ unit21<>(SB), F31
	UNARY(LOG1PUNIT)

// TAILS ends Logistic: q holds the odds exp(-|x|) and logQ their log1p. The sign of x picks the larger side.
#define TAILS(load, store) \
	load(R4, F0); \
	load(R1, F1); \
	load(R3, F2); \
	VFADD V17.D2, V1.D2, V3.D2; \
	VFDIV V3.D2, V17.D2, V3.D2; \
	VFMUL V3.D2, V1.D2, V1.D2; \
	VSSHR $63, V0.D2, V4.D2; \
	COPY(V3, V5); \
	REPLACE(V4, V1, V5); \
	REPLACE(V4, V3, V1); \
	store(F5, R0); \
	store(F1, R1); \
	VFNEG V0.D2, V1.D2; \
	VFMIN V16.D2, V0.D2, V0.D2; \
	VFMIN V16.D2, V1.D2, V1.D2; \
	VFSUB V2.D2, V0.D2, V0.D2; \
	VFSUB V2.D2, V1.D2, V1.D2; \
	store(F0, R2); \
	store(F1, R3)

TEXT ·tailsSIMD(SB), NOSPLIT, $0-120
	MOVD  p_base+0(FP), R0
	MOVD  p_len+8(FP), R9
	MOVD  q_base+24(FP), R1
	MOVD  logP_base+48(FP), R2
	MOVD  logQ_base+72(FP), R3
	MOVD  x_base+96(FP), R4
	CLEAR(V16)
	FMOVQ one<>(SB), F17
	LOOP(TAILS)
