#include "textflag.h"
#include "constants.h"
#include "loop_amd64.h"

// LOADEXP keeps the constants that EXP needs in a register in Y8 to Y14.
#define LOADEXP \
	VMOVUPD expHighest<>(SB), Y8; \
	VMOVUPD expLowest<>(SB), Y9; \
	VMOVUPD rounder<>(SB), Y10; \
	VMOVUPD exp3<>(SB), Y11; \
	VMOVUPD exp5<>(SB), Y12; \
	VMOVUPD exp7<>(SB), Y13; \
	VMOVUPD exp9<>(SB), Y14

// EXP maps Y0 <= expHighest to exp(Y0) = 2^k exp(r), with |r| <= log(2)/2. The loop is limited by latency, so the
// polynomial is in Estrin's form. 2^k is two factors, so that overflow and subnormals round as they should. Where the
// result is 0 one factor is cleared, since some processors are slow to underflow. It uses Y1 to Y7.
#define EXP \
	VCMPPD       $1, Y0, Y9, Y5; \
	VMAXPD       Y0, Y9, Y0; \
	VMOVAPD      Y10, Y1; \
	VFMADD231PD  log2e<>(SB), Y0, Y1; \
	VSUBPD       Y10, Y1, Y2; \
	VFNMADD231PD ln2High<>(SB), Y2, Y0; \
	VFNMADD231PD ln2Low<>(SB), Y2, Y0; \
	VPSRLQ       $1, Y1, Y2; \
	VPSUBQ       Y2, Y1, Y1; \
	VPSLLQ       $52, Y2, Y2; \
	VPSLLQ       $52, Y1, Y1; \
	VANDPD       Y5, Y1, Y1; \
	VMULPD       Y0, Y0, Y3; \
	VMOVUPD      exp11<>(SB), Y4; \
	VFMADD213PD  exp10<>(SB), Y0, Y4; \
	VMOVAPD      Y14, Y5; \
	VFMADD213PD  exp8<>(SB), Y0, Y5; \
	VMOVAPD      Y13, Y6; \
	VFMADD213PD  exp6<>(SB), Y0, Y6; \
	VMULPD       Y3, Y3, Y7; \
	VFMADD231PD  Y3, Y5, Y6; \
	VFMADD231PD  Y7, Y4, Y6; \
	VMOVAPD      Y12, Y4; \
	VFMADD213PD  exp4<>(SB), Y0, Y4; \
	VMOVAPD      Y11, Y5; \
	VFMADD213PD  exp2<>(SB), Y0, Y5; \
	VFMADD231PD  Y3, Y4, Y5; \
	VFMADD231PD  Y7, Y6, Y5; \
	VFMADD231PD  Y3, Y5, Y0; \
	VFMADD213PD  Y2, Y2, Y0; \
	VMULPD       Y1, Y0, Y0

#define CLAMPEDEXP VMINPD Y0, Y8, Y0; EXP
TEXT ·expSIMD(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	LOADEXP
	UNARY(CLAMPEDEXP)

// SPLIT writes a positive normal Y0 as 2^k (1 + f), with 1 + f between sqrt(1/2) and sqrt(2): f in Y0, k in Y2.
#define SPLIT \
	VPADDQ sqrtHalfToOne<>(SB), Y0, Y0; \
	VPSRLQ $52, Y0, Y2; \
	VPOR   twoTo52<>(SB), Y2, Y2; \
	VSUBPD twoTo52AndBias<>(SB), Y2, Y2; \
	VPAND  fraction<>(SB), Y0, Y0; \
	VPADDQ sqrtHalf<>(SB), Y0, Y0; \
	VSUBPD one<>(SB), Y0, Y0

// SERIES follows SPLIT, and sets Y0 to the log plus a small correction Y1. With s = f/(2 + f),
// log(1 + f) = 2 atanh s = f - f²/2 + s (f²/2 + 2s²/3 + 2s⁴/5 + ...). It uses Y1 to Y7.
#define SERIES \
	VADDPD       two<>(SB), Y0, Y3; \
	VDIVPD       Y3, Y0, Y3; \
	VMULPD       Y3, Y3, Y4; \
	VMULPD       Y4, Y4, Y5; \
	VMOVUPD      log15<>(SB), Y6; \
	VMOVUPD      log13<>(SB), Y7; \
	VFMADD213PD  log11<>(SB), Y5, Y6; \
	VFMADD213PD  log7<>(SB), Y5, Y6; \
	VFMADD213PD  log9<>(SB), Y5, Y7; \
	VFMADD213PD  log3<>(SB), Y5, Y6; \
	VFMADD213PD  log5<>(SB), Y5, Y7; \
	VFMADD231PD  Y7, Y4, Y6; \
	VMULPD       half<>(SB), Y0, Y5; \
	VMULPD       Y0, Y5, Y5; \
	VFMADD213PD  Y5, Y4, Y6; \
	VFMADD231PD  ln2Low<>(SB), Y2, Y1; \
	VSUBPD       Y5, Y1, Y1; \
	VFMADD231PD  Y6, Y3, Y1; \
	VADDPD       Y1, Y0, Y0; \
	VFMADD231PD  ln2High<>(SB), Y2, Y0

// EDGES mends the log in Y0 where its argument Y8 is 0, infinite, NaN or negative (all bits set is a NaN).
#define EDGES \
	VCMPPD    $0, zero<>(SB), Y8, Y1; \
	VBLENDVPD Y1, minusInf<>(SB), Y0, Y0; \
	VCMPPD    $0, inf<>(SB), Y8, Y1; \
	VBLENDVPD Y1, Y8, Y0, Y0; \
	VCMPPD    $9, zero<>(SB), Y8, Y1; \
	VORPD     Y1, Y0, Y0

// LOG first scales a subnormal by 2^52.
#define LOG \
	VMOVAPD   Y0, Y8; \
	VCMPPD    $1, smallestNormal<>(SB), Y0, Y1; \
	VMULPD    twoTo52<>(SB), Y0, Y2; \
	VBLENDVPD Y1, Y2, Y0, Y0; \
	SPLIT; \
	VANDPD    fiftyTwo<>(SB), Y1, Y1; \
	VSUBPD    Y1, Y2, Y2; \
	VXORPD    Y1, Y1, Y1; \
	SERIES; \
	EDGES

TEXT ·logSIMD(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	UNARY(LOG)

// LOG1P takes the log of u = 1 + Y0, and adds what u lost to rounding, over u.
#define LOG1P \
	VADDPD  one<>(SB), Y0, Y8; \
	VSUBPD  one<>(SB), Y8, Y1; \
	VSUBPD  Y1, Y0, Y1; \
	VDIVPD  Y8, Y1, Y1; \
	VMOVAPD Y8, Y0; \
	SPLIT; \
	SERIES; \
	EDGES

TEXT ·log1pSIMD(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	UNARY(LOG1P)

#define ODDS VORPD signBit<>(SB), Y0, Y0; EXP
TEXT ·oddsSIMD(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	LOADEXP
	UNARY(ODDS)

// LOG1PUNIT maps Y0 in [0, 1] to log(1 + Y0) = 2 atanh(t/2), with t = Y0/(1 + Y0/2). It needs no range reduction.
#define LOG1PUNIT \
	VMOVUPD     half<>(SB), Y1; \
	VFMADD213PD one<>(SB), Y0, Y1; \
	VDIVPD      Y1, Y0, Y0; \
	VMULPD      Y0, Y0, Y1; \
	VMULPD      Y1, Y1, Y2; \
	VMOVUPD     unit19<>(SB), Y3; \
	VMOVUPD     unit21<>(SB), Y4; \
	VFMADD213PD unit15<>(SB), Y2, Y3; \
	VFMADD213PD unit17<>(SB), Y2, Y4; \
	VFMADD213PD unit11<>(SB), Y2, Y3; \
	VFMADD213PD unit13<>(SB), Y2, Y4; \
	VFMADD213PD unit7<>(SB), Y2, Y3; \
	VFMADD213PD unit9<>(SB), Y2, Y4; \
	VFMADD213PD unit3<>(SB), Y2, Y3; \
	VFMADD213PD unit5<>(SB), Y2, Y4; \
	VFMADD231PD Y4, Y1, Y3; \
	VMULPD      Y0, Y1, Y1; \
	VFMADD231PD Y3, Y1, Y0

TEXT ·log1pUnitSIMD(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	UNARY(LOG1PUNIT)

// TAILS ends Logistic: q holds the odds exp(-|x|) and logQ their log1p. The sign of x picks the larger side.
#define TAILS(load, store) \
	load(R9, Y0); \
	load(SI, Y1); \
	load(R8, Y2); \
	VADDPD    one<>(SB), Y1, Y3; \
	VMOVUPD   one<>(SB), Y4; \
	VDIVPD    Y3, Y4, Y3; \
	VMULPD    Y3, Y1, Y1; \
	VBLENDVPD Y0, Y1, Y3, Y4; \
	VBLENDVPD Y0, Y3, Y1, Y5; \
	store(Y4, DI); \
	store(Y5, SI); \
	VXORPD    signBit<>(SB), Y2, Y3; \
	VORPD     signBit<>(SB), Y0, Y1; \
	VSUBPD    Y2, Y1, Y1; \
	VBLENDVPD Y0, Y1, Y3, Y4; \
	VBLENDVPD Y0, Y3, Y1, Y5; \
	store(Y4, DX); \
	store(Y5, R8)

TEXT ·tailsSIMD(SB), NOSPLIT, $0-120
	MOVQ p_base+0(FP), DI
	MOVQ p_len+8(FP), CX
	MOVQ q_base+24(FP), SI
	MOVQ logP_base+48(FP), DX
	MOVQ logQ_base+72(FP), R8
	MOVQ x_base+96(FP), R9
	FINISH(TAILS(LOAD, STORE), TAILS(LOADSOME, STORESOME))
