#include "textflag.h"
#include "constants.h"
#include "loop_arm64.h"
#include "explog_arm64.h"

// The loops of likelihood.go, which expect their odds in the same outputs as those of likelihood_amd64.s.

// SELECTODDS sets ifNegative to odds and ifPositive to one where x is negative, and the reverse elsewhere. It uses V15.
#define SELECTODDS(x, odds, one, ifNegative, ifPositive) \
	VSSHR $63, x.D2, V15.D2; \
	COPY(one, ifNegative); \
	COPY(odds, ifPositive); \
	REPLACE(V15, odds, ifNegative); \
	REPLACE(V15, one, ifPositive)

#define POISSON_LOG(load, store) \
	load(R4, F8); \
	load(R3, F0); \
	VFADD V8.D2, V0.D2, V0.D2; \
	EXP; \
	load(R2, F1); \
	VFNEG V0.D2, V2.D2; \
	VFMLA V1.D2, V8.D2, V2.D2; \
	VFSUB V0.D2, V1.D2, V1.D2; \
	store(F2, R0); \
	store(F1, R1)

TEXT ·poissonLogSIMD(SB), NOSPLIT, $0-120
	MOVD logP_base+0(FP), R0
	MOVD logP_len+8(FP), R9
	MOVD score_base+24(FP), R1
	MOVD count_base+48(FP), R2
	MOVD logExposure_base+72(FP), R3
	MOVD logRate_base+96(FP), R4
	LOADEXP
	LOOP(POISSON_LOG)

#define NORMAL(load, store) \
	load(R4, F0); \
	load(R6, F1); \
	load(R3, F2); \
	load(R8, F3); \
	load(R5, F4); \
	load(R7, F5); \
	VFSUB V1.D2, V0.D2, V0.D2; \
	VFMUL V2.D2, V0.D2, V1.D2; \
	VFMUL V3.D2, V1.D2, V1.D2; \
	VFMUL V3.D2, V4.D2, V4.D2; \
	VFMLA V0.D2, V1.D2, V4.D2; \
	VFMUL V2.D2, V5.D2, V5.D2; \
	VFMLA V15.D2, V4.D2, V5.D2; \
	VFNEG V5.D2, V5.D2; \
	VFSUB V2.D2, V4.D2, V4.D2; \
	store(F5, R0); \
	store(F1, R1); \
	store(F4, R2)

TEXT ·normalSIMD(SB), NOSPLIT, $0-216
	MOVD  logP_base+0(FP), R0
	MOVD  logP_len+8(FP), R9
	MOVD  muScore_base+24(FP), R1
	MOVD  scaleScore_base+48(FP), R2
	MOVD  weight_base+72(FP), R3
	MOVD  mean_base+96(FP), R4
	MOVD  squares_base+120(FP), R5
	MOVD  mu_base+144(FP), R6
	MOVD  logScale_base+168(FP), R7
	MOVD  precision_base+192(FP), R8
	FMOVQ half<>(SB), F15
	LOOP(NORMAL)

TEXT ·smallerOddsSIMD(SB), NOSPLIT, $0-48
	JMP ·oddsSIMD(SB)

#define BINOMIAL_LOGIT(load, store) \
	load(R1, F10); \
	COPY(V10, V0); \
	LOG1P; \
	load(R5, F2); \
	load(R3, F3); \
	load(R4, F4); \
	SELECTODDS(V2, V10, V17, V6, V5); \
	VFMUL V3.D2, V5.D2, V5.D2; \
	VFMLS V4.D2, V6.D2, V5.D2; \
	VFDIV V9.D2, V5.D2, V5.D2; \
	store(F5, R1); \
	VFNEG V2.D2, V5.D2; \
	VFMIN V16.D2, V5.D2, V5.D2; \
	VFMIN V16.D2, V2.D2, V2.D2; \
	VFSUB V0.D2, V5.D2, V5.D2; \
	VFSUB V0.D2, V2.D2, V2.D2; \
	store(F5, R2); \
	VFMUL V3.D2, V2.D2, V2.D2; \
	VFMLA V4.D2, V5.D2, V2.D2; \
	store(F2, R0)

TEXT ·binomialLogitSIMD(SB), NOSPLIT, $0-144
	MOVD logP_base+0(FP), R0
	MOVD logP_len+8(FP), R9
	MOVD score_base+24(FP), R1
	MOVD logQ_base+48(FP), R2
	MOVD successes_base+72(FP), R3
	MOVD failures_base+96(FP), R4
	MOVD x_base+120(FP), R5
	LOADLOG
	LOOP(BINOMIAL_LOGIT)

#define LOGISTIC_TAILS(load, store) \
	load(R1, F10); \
	load(R2, F11); \
	VFADD V10.D2, V11.D2, V0.D2; \
	VFMLA V10.D2, V11.D2, V0.D2; \
	LOG1P; \
	load(R3, F3); \
	load(R4, F4); \
	SELECTODDS(V3, V10, V17, V5, V1); \
	SELECTODDS(V4, V11, V17, V1, V6); \
	VFADD V17.D2, V10.D2, V10.D2; \
	VFADD V17.D2, V11.D2, V11.D2; \
	VFDIV V10.D2, V5.D2, V5.D2; \
	VFDIV V11.D2, V6.D2, V6.D2; \
	store(F5, R1); \
	store(F6, R2); \
	VFMAX V16.D2, V3.D2, V3.D2; \
	VFMIN V16.D2, V4.D2, V4.D2; \
	VFSUB V3.D2, V4.D2, V4.D2; \
	VFSUB V0.D2, V4.D2, V4.D2; \
	store(F4, R0)

TEXT ·logisticTailsSIMD(SB), NOSPLIT, $0-120
	MOVD logP_base+0(FP), R0
	MOVD logP_len+8(FP), R9
	MOVD lowerTail_base+24(FP), R1
	MOVD upperTail_base+48(FP), R2
	MOVD lower_base+72(FP), R3
	MOVD upper_base+96(FP), R4
	LOADLOG
	LOOP(LOGISTIC_TAILS)

#define LOG_ADD_EXP(load, store) \
	load(R1, F10); \
	COPY(V10, V0); \
	LOG1P; \
	load(R4, F2); \
	load(R5, F3); \
	load(R3, F4); \
	VFMAX V2.D2, V3.D2, V5.D2; \
	VFADD V5.D2, V0.D2, V0.D2; \
	VFMUL V4.D2, V0.D2, V0.D2; \
	store(F0, R0); \
	VFSUB V3.D2, V2.D2, V2.D2; \
	VFDIV V9.D2, V4.D2, V1.D2; \
	VFMUL V1.D2, V10.D2, V10.D2; \
	SELECTODDS(V2, V10, V1, V5, V6); \
	store(F5, R1); \
	store(F6, R2)

TEXT ·logAddExpSIMD(SB), NOSPLIT, $0-144
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R9
	MOVD xScore_base+24(FP), R1
	MOVD yScore_base+48(FP), R2
	MOVD weight_base+72(FP), R3
	MOVD x_base+96(FP), R4
	MOVD y_base+120(FP), R5
	LOADLOG
	LOOP(LOG_ADD_EXP)

#define SOFTMAX_MAX(load, store) \
	load(R2, F0); \
	load(R3, F1); \
	load(R0, F2); \
	load(R1, F3); \
	VFMIN V15.D2, V0.D2, V4.D2; \
	VFMAX V15.D2, V0.D2, V0.D2; \
	VFADD V4.D2, V1.D2, V1.D2; \
	VFMAX V1.D2, V2.D2, V2.D2; \
	VFADD V0.D2, V3.D2, V3.D2; \
	store(F2, R0); \
	store(F3, R1)

TEXT ·softmaxMaxSIMD(SB), NOSPLIT, $0-96
	MOVD largest_base+0(FP), R0
	MOVD largest_len+8(FP), R9
	MOVD total_base+24(FP), R1
	MOVD statistic_base+48(FP), R2
	MOVD eta_base+72(FP), R3
	CLEAR(V15)
	LOOP(SOFTMAX_MAX)

#define SOFTMAX_ODDS(load, store) \
	load(R4, F0); \
	load(R5, F1); \
	load(R3, F2); \
	load(R2, F3); \
	VFSUB V1.D2, V0.D2, V0.D2; \
	VFMAX V15.D2, V2.D2, V1.D2; \
	VFMIN V15.D2, V2.D2, V2.D2; \
	VFMLA V0.D2, V1.D2, V3.D2; \
	store(F3, R2); \
	VFADD V2.D2, V0.D2, V0.D2; \
	EXP; \
	load(R1, F1); \
	VFADD V0.D2, V1.D2, V1.D2; \
	store(F0, R0); \
	store(F1, R1)

TEXT ·softmaxOddsSIMD(SB), NOSPLIT, $0-144
	MOVD odds_base+0(FP), R0
	MOVD odds_len+8(FP), R9
	MOVD sum_base+24(FP), R1
	MOVD logP_base+48(FP), R2
	MOVD statistic_base+72(FP), R3
	MOVD eta_base+96(FP), R4
	MOVD largest_base+120(FP), R5
	CLEAR(V15)
	LOADEXP
	LOOP(SOFTMAX_ODDS)

#define SOFTMAX_NORMALIZE(load, store) \
	load(R2, F10); \
	load(R3, F1); \
	VFDIV V1.D2, V10.D2, V1.D2; \
	store(F1, R0); \
	VFADD V15.D2, V1.D2, V9.D2; \
	SPLIT(V9); \
	CLEAR(V1); \
	SERIES; \
	EDGES; \
	VFSUB V17.D2, V0.D2, V0.D2; \
	load(R1, F1); \
	VFMLA V10.D2, V0.D2, V1.D2; \
	store(F1, R1)

TEXT ·softmaxNormalizeSIMD(SB), NOSPLIT, $0-96
	MOVD  rate_base+0(FP), R0
	MOVD  rate_len+8(FP), R9
	MOVD  logP_base+24(FP), R1
	MOVD  total_base+48(FP), R2
	MOVD  sum_base+72(FP), R3
	LOADLOG
	FMOVQ smallestNormal<>(SB), F15
	LOOP(SOFTMAX_NORMALIZE)

#define SOFTMAX_SCORE(load, store) \
	load(R1, F0); \
	load(R0, F1); \
	load(R2, F2); \
	VFMAX V15.D2, V0.D2, V0.D2; \
	VFMLS V1.D2, V2.D2, V0.D2; \
	store(F0, R0)

TEXT ·softmaxScoreSIMD(SB), NOSPLIT, $0-72
	MOVD odds_base+0(FP), R0
	MOVD odds_len+8(FP), R9
	MOVD statistic_base+24(FP), R1
	MOVD rate_base+48(FP), R2
	CLEAR(V15)
	LOOP(SOFTMAX_SCORE)
