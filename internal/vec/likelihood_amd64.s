#include "textflag.h"
#include "loop_amd64.h"

// The loops of likelihood.go. A loop's slices are in DI, SI, DX and R8 to R13, in the order of its arguments.
// The polynomials are those of kernels/real.cl, from kernels/polynomials.py.

#define CONST(name, value) \
	DATA  name<>+0(SB)/8, value; \
	DATA  name<>+8(SB)/8, value; \
	DATA  name<>+16(SB)/8, value; \
	DATA  name<>+24(SB)/8, value; \
	GLOBL name<>(SB), RODATA|NOPTR, $32

CONST(one, $1.0)
CONST(minusHalf, $-0.5)
CONST(signBit, $0x8000000000000000)
CONST(exponentBits, $0x7ff0000000000000)
CONST(smallestNormal, $0x0010000000000000)
CONST(sqrtHalfToOne, $0x00095f619980c433) // the bits of 1 less those of sqrt(1/2)
CONST(twoTo52, $0x4330000000000000)
CONST(twoTo52AndBias, $0x43300000000003ff)
CONST(ln2, $0.6931471805599453)
CONST(ln2Low, $2.3190468138462996e-17) // log 2 less ln2
CONST(log2e, $1.4426950408889634)
CONST(expLowest, $-709.0)
CONST(expHighest, $710.0)
CONST(rounder, $0x43380000000003ff) // 1.5 * 2^52 + 1023: adding it leaves the biased exponent in the low bits

// (exp(r) - 1)/r in powers of r.
CONST(exp0, $1.0000000000000013)
CONST(exp1, $0.5000000000000001)
CONST(exp2, $0.16666666666615615)
CONST(exp3, $0.041666666666624136)
CONST(exp4, $0.008333333367327151)
CONST(exp5, $0.001388888891720967)
CONST(exp6, $0.00019841190623382567)
CONST(exp7, $2.4801521302241082e-05)
CONST(exp8, $2.763265216957956e-06)
CONST(exp9, $2.762008545501842e-07)

// 2 atanh(s)/s in powers of s².
CONST(log0, $2.0000000000000004)
CONST(log1, $0.6666666666655285)
CONST(log2, $0.4000000006177097)
CONST(log3, $0.28571416016316087)
CONST(log4, $0.22223434896606797)
CONST(log5, $0.18121922828201514)
CONST(log6, $0.16837803381159233)

// LOOP loads the constants that stay in Y8 to Y14, and runs BODY on every element.
#define LOOP(BODY) \
	VMOVUPD signBit<>(SB), Y8; \
	VMOVUPD expLowest<>(SB), Y9; \
	VMOVUPD rounder<>(SB), Y10; \
	VMOVUPD log2e<>(SB), Y11; \
	VMOVUPD ln2<>(SB), Y12; \
	VMOVUPD one<>(SB), Y13; \
	VXORPD  Y14, Y14, Y14; \
	FINISH(BODY(LOAD, STORE), BODY(LOADSOME, STORESOME))

// EXP maps Y0, which is at most 710, to exp(Y0). It uses Y1 to Y4.
#define EXP \
	VMAXPD       Y0, Y9, Y0; \
	VMOVAPD      Y10, Y1; \
	VFMADD231PD  Y11, Y0, Y1; \
	VSUBPD       Y10, Y1, Y2; \
	VFNMADD231PD Y12, Y2, Y0; \
	VFNMADD231PD ln2Low<>(SB), Y2, Y0; \
	VMULPD       Y0, Y0, Y2; \
	VMOVUPD      exp8<>(SB), Y3; \
	VMOVUPD      exp9<>(SB), Y4; \
	VFMADD213PD  exp6<>(SB), Y2, Y3; \
	VFMADD213PD  exp7<>(SB), Y2, Y4; \
	VFMADD213PD  exp4<>(SB), Y2, Y3; \
	VFMADD213PD  exp5<>(SB), Y2, Y4; \
	VFMADD213PD  exp2<>(SB), Y2, Y3; \
	VFMADD213PD  exp3<>(SB), Y2, Y4; \
	VFMADD213PD  exp0<>(SB), Y2, Y3; \
	VFMADD213PD  exp1<>(SB), Y2, Y4; \
	VFMADD231PD  Y4, Y0, Y3; \
	VFMADD213PD  Y13, Y3, Y0; \
	VPSLLQ       $52, Y1, Y1; \
	VMULPD       Y1, Y0, Y0

// NEAREST_POWER sets Y2 to the power of 2 within a factor of sqrt 2 of the positive, normal Y1.
#define NEAREST_POWER \
	VPADDQ sqrtHalfToOne<>(SB), Y1, Y2; \
	VPAND  exponentBits<>(SB), Y2, Y2

// LOG_SERIES sets Y0 to log u, given that power of u in Y2 and Y0 = (u - Y2)/(u + Y2). It uses Y2 to Y6.
#define LOG_SERIES \
	VPSRLQ      $52, Y2, Y2; \
	VPOR        twoTo52<>(SB), Y2, Y2; \
	VSUBPD      twoTo52AndBias<>(SB), Y2, Y2; \
	VMULPD      Y12, Y2, Y2; \
	VMULPD      Y0, Y0, Y3; \
	VMULPD      Y3, Y3, Y4; \
	VMOVUPD     log6<>(SB), Y5; \
	VMOVUPD     log5<>(SB), Y6; \
	VFMADD213PD log4<>(SB), Y4, Y5; \
	VFMADD213PD log3<>(SB), Y4, Y6; \
	VFMADD213PD log2<>(SB), Y4, Y5; \
	VFMADD213PD log1<>(SB), Y4, Y6; \
	VFMADD213PD log0<>(SB), Y4, Y5; \
	VFMADD231PD Y6, Y3, Y5; \
	VFMADD213PD Y2, Y5, Y0

// LOG1P maps Y0, from 0 to 3, to log(1 + Y0), and sets Y1 to 1/(1 + Y0). It uses Y2 to Y6.
#define LOG1P \
	VADDPD Y13, Y0, Y1; \
	NEAREST_POWER; \
	VSUBPD Y2, Y13, Y3; \
	VADDPD Y3, Y0, Y0; \
	VADDPD Y2, Y1, Y3; \
	VDIVPD Y3, Y0, Y0; \
	VDIVPD Y1, Y13, Y1; \
	LOG_SERIES

#define POISSON_LOG(load, store) \
	load(R9, Y5); \
	load(R8, Y0); \
	VADDPD      Y5, Y0, Y0; \
	VMOVUPD     expHighest<>(SB), Y1; \
	VMINPD      Y0, Y1, Y0; \
	EXP; \
	load(DX, Y1); \
	VFMSUB213PD Y0, Y1, Y5; \
	VSUBPD      Y0, Y1, Y1; \
	store(Y5, DI); \
	store(Y1, SI)

TEXT ·poissonLogSIMD(SB), NOSPLIT, $0-120
	MOVQ logP_base+0(FP), DI
	MOVQ logP_len+8(FP), CX
	MOVQ score_base+24(FP), SI
	MOVQ count_base+48(FP), DX
	MOVQ logExposure_base+72(FP), R8
	MOVQ logRate_base+96(FP), R9
	LOOP(POISSON_LOG)

#define NORMAL(load, store) \
	load(R9, Y0); \
	load(R11, Y1); \
	load(R8, Y2); \
	load(R13, Y3); \
	load(R10, Y4); \
	load(R12, Y5); \
	VSUBPD      Y1, Y0, Y0; \
	VMULPD      Y2, Y0, Y1; \
	VMULPD      Y3, Y1, Y1; \
	VMULPD      Y3, Y4, Y4; \
	VFMADD231PD Y0, Y1, Y4; \
	VMULPD      Y2, Y5, Y5; \
	VFMSUB231PD minusHalf<>(SB), Y4, Y5; \
	VSUBPD      Y2, Y4, Y4; \
	store(Y5, DI); \
	store(Y1, SI); \
	store(Y4, DX)

TEXT ·normalSIMD(SB), NOSPLIT, $0-216
	MOVQ logP_base+0(FP), DI
	MOVQ logP_len+8(FP), CX
	MOVQ muScore_base+24(FP), SI
	MOVQ scaleScore_base+48(FP), DX
	MOVQ weight_base+72(FP), R8
	MOVQ mean_base+96(FP), R9
	MOVQ squares_base+120(FP), R10
	MOVQ mu_base+144(FP), R11
	MOVQ logScale_base+168(FP), R12
	MOVQ precision_base+192(FP), R13
	LOOP(NORMAL)

#define SMALLER_ODDS(load, store) \
	load(SI, Y0); \
	VORPD Y8, Y0, Y0; \
	EXP; \
	store(Y0, DI)

TEXT ·smallerOddsSIMD(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	LOOP(SMALLER_ODDS)

// BINOMIAL_LOGIT reads exp(-|x|) from score.
#define BINOMIAL_LOGIT(load, store) \
	load(SI, Y7); \
	VMOVAPD      Y7, Y0; \
	LOG1P; \
	load(R10, Y2); \
	load(R8, Y3); \
	load(R9, Y4); \
	VBLENDVPD    Y2, Y13, Y7, Y5; \
	VBLENDVPD    Y2, Y7, Y13, Y6; \
	VMULPD       Y3, Y5, Y5; \
	VFNMADD231PD Y4, Y6, Y5; \
	VMULPD       Y1, Y5, Y5; \
	store(Y5, SI); \
	VXORPD       Y8, Y2, Y5; \
	VMINPD       Y5, Y14, Y5; \
	VMINPD       Y2, Y14, Y2; \
	VSUBPD       Y0, Y5, Y5; \
	VSUBPD       Y0, Y2, Y2; \
	store(Y5, DX); \
	VMULPD       Y3, Y2, Y2; \
	VFMADD231PD  Y4, Y5, Y2; \
	store(Y2, DI)

TEXT ·binomialLogitSIMD(SB), NOSPLIT, $0-144
	MOVQ logP_base+0(FP), DI
	MOVQ logP_len+8(FP), CX
	MOVQ score_base+24(FP), SI
	MOVQ logQ_base+48(FP), DX
	MOVQ successes_base+72(FP), R8
	MOVQ failures_base+96(FP), R9
	MOVQ x_base+120(FP), R10
	LOOP(BINOMIAL_LOGIT)

// LOGISTIC_TAILS reads exp(-|lower|) from lowerTail, and exp(-|upper|) from upperTail.
#define LOGISTIC_TAILS(load, store) \
	load(SI, Y7); \
	load(DX, Y1); \
	VADDPD      Y7, Y1, Y0; \
	VFMADD231PD Y7, Y1, Y0; \
	LOG1P; \
	load(DX, Y2); \
	load(R8, Y3); \
	load(R9, Y4); \
	VBLENDVPD   Y3, Y7, Y13, Y5; \
	VBLENDVPD   Y4, Y13, Y2, Y6; \
	VFMADD231PD Y2, Y5, Y5; \
	VFMADD231PD Y7, Y6, Y6; \
	VMULPD      Y1, Y5, Y5; \
	VMULPD      Y1, Y6, Y6; \
	store(Y5, SI); \
	store(Y6, DX); \
	VMAXPD      Y3, Y14, Y3; \
	VMINPD      Y4, Y14, Y4; \
	VSUBPD      Y3, Y4, Y4; \
	VSUBPD      Y0, Y4, Y4; \
	store(Y4, DI)

TEXT ·logisticTailsSIMD(SB), NOSPLIT, $0-120
	MOVQ logP_base+0(FP), DI
	MOVQ logP_len+8(FP), CX
	MOVQ lowerTail_base+24(FP), SI
	MOVQ upperTail_base+48(FP), DX
	MOVQ lower_base+72(FP), R8
	MOVQ upper_base+96(FP), R9
	LOOP(LOGISTIC_TAILS)

// LOG_ADD_EXP reads exp(-|x - y|) from xScore.
#define LOG_ADD_EXP(load, store) \
	load(SI, Y7); \
	VMOVAPD   Y7, Y0; \
	LOG1P; \
	load(R9, Y2); \
	load(R10, Y3); \
	load(R8, Y4); \
	VMAXPD    Y2, Y3, Y5; \
	VADDPD    Y5, Y0, Y0; \
	VMULPD    Y4, Y0, Y0; \
	store(Y0, DI); \
	VSUBPD    Y3, Y2, Y2; \
	VMULPD    Y4, Y1, Y1; \
	VMULPD    Y1, Y7, Y7; \
	VBLENDVPD Y2, Y7, Y1, Y5; \
	VBLENDVPD Y2, Y1, Y7, Y6; \
	store(Y5, SI); \
	store(Y6, DX)

TEXT ·logAddExpSIMD(SB), NOSPLIT, $0-144
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ xScore_base+24(FP), SI
	MOVQ yScore_base+48(FP), DX
	MOVQ weight_base+72(FP), R8
	MOVQ x_base+96(FP), R9
	MOVQ y_base+120(FP), R10
	LOOP(LOG_ADD_EXP)

#define SOFTMAX_MAX(load, store) \
	load(DX, Y0); \
	load(R8, Y1); \
	load(DI, Y2); \
	load(SI, Y3); \
	VMINPD Y0, Y14, Y4; \
	VMAXPD Y0, Y14, Y0; \
	VADDPD Y4, Y1, Y1; \
	VMAXPD Y1, Y2, Y2; \
	VADDPD Y0, Y3, Y3; \
	store(Y2, DI); \
	store(Y3, SI)

TEXT ·softmaxMaxSIMD(SB), NOSPLIT, $0-96
	MOVQ largest_base+0(FP), DI
	MOVQ largest_len+8(FP), CX
	MOVQ total_base+24(FP), SI
	MOVQ statistic_base+48(FP), DX
	MOVQ eta_base+72(FP), R8
	LOOP(SOFTMAX_MAX)

#define SOFTMAX_ODDS(load, store) \
	load(R9, Y0); \
	load(R10, Y1); \
	load(R8, Y2); \
	load(DX, Y3); \
	VSUBPD      Y1, Y0, Y0; \
	VMAXPD      Y2, Y14, Y1; \
	VMINPD      Y2, Y14, Y2; \
	VFMADD231PD Y0, Y1, Y3; \
	store(Y3, DX); \
	VADDPD      Y2, Y0, Y0; \
	EXP; \
	load(SI, Y1); \
	VADDPD      Y0, Y1, Y1; \
	store(Y0, DI); \
	store(Y1, SI)

TEXT ·softmaxOddsSIMD(SB), NOSPLIT, $0-144
	MOVQ odds_base+0(FP), DI
	MOVQ odds_len+8(FP), CX
	MOVQ sum_base+24(FP), SI
	MOVQ logP_base+48(FP), DX
	MOVQ statistic_base+72(FP), R8
	MOVQ eta_base+96(FP), R9
	MOVQ largest_base+120(FP), R10
	LOOP(SOFTMAX_ODDS)

#define SOFTMAX_NORMALIZE(load, store) \
	load(DX, Y7); \
	load(R8, Y1); \
	VDIVPD      Y1, Y7, Y1; \
	store(Y1, DI); \
	VADDPD      smallestNormal<>(SB), Y1, Y1; \
	NEAREST_POWER; \
	VSUBPD      Y2, Y1, Y0; \
	VADDPD      Y2, Y1, Y1; \
	VDIVPD      Y1, Y0, Y0; \
	LOG_SERIES; \
	VSUBPD      Y13, Y0, Y0; \
	load(SI, Y1); \
	VFMADD231PD Y7, Y0, Y1; \
	store(Y1, SI)

TEXT ·softmaxNormalizeSIMD(SB), NOSPLIT, $0-96
	MOVQ rate_base+0(FP), DI
	MOVQ rate_len+8(FP), CX
	MOVQ logP_base+24(FP), SI
	MOVQ total_base+48(FP), DX
	MOVQ sum_base+72(FP), R8
	LOOP(SOFTMAX_NORMALIZE)

#define SOFTMAX_SCORE(load, store) \
	load(SI, Y0); \
	load(DI, Y1); \
	load(DX, Y2); \
	VMAXPD       Y0, Y14, Y0; \
	VFNMADD231PD Y1, Y2, Y0; \
	store(Y0, DI)

TEXT ·softmaxScoreSIMD(SB), NOSPLIT, $0-72
	MOVQ odds_base+0(FP), DI
	MOVQ odds_len+8(FP), CX
	MOVQ statistic_base+24(FP), SI
	MOVQ rate_base+48(FP), DX
	LOOP(SOFTMAX_SCORE)
