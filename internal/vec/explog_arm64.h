// The algorithms of explog_amd64.s. A loop keeps the constants of either exp or log in registers.

#define LOADEXP \
	FMOVQ expHighest<>(SB), F16; \
	FMOVQ expLowest<>(SB), F17; \
	FMOVQ rounder<>(SB), F18; \
	FMOVQ log2e<>(SB), F19; \
	FMOVQ ln2High<>(SB), F20; \
	FMOVQ ln2Low<>(SB), F21; \
	FMOVQ exp2<>(SB), F22; \
	FMOVQ exp3<>(SB), F23; \
	FMOVQ exp4<>(SB), F24; \
	FMOVQ exp5<>(SB), F25; \
	FMOVQ exp6<>(SB), F26; \
	FMOVQ exp7<>(SB), F27; \
	FMOVQ exp8<>(SB), F28; \
	FMOVQ exp9<>(SB), F29; \
	FMOVQ exp10<>(SB), F30; \
	FMOVQ exp11<>(SB), F31

// MULADD sets dst = a * b + c. dst is neither a nor b.
#define MULADD(a, b, c, dst) COPY(c, dst); VFMLA a.D2, b.D2, dst.D2

// EXP maps V0 to exp(V0). It uses V1 to V7.
#define EXP \
	VFMIN V16.D2, V0.D2, V0.D2; \
	VFMAX V17.D2, V0.D2, V0.D2; \
	MULADD(V0, V19, V18, V1); \
	VFSUB V18.D2, V1.D2, V2.D2; \
	VFMLS V20.D2, V2.D2, V0.D2; \
	VFMLS V21.D2, V2.D2, V0.D2; \
	VUSHR $1, V1.D2, V2.D2; \
	VSUB  V2.D2, V1.D2, V1.D2; \
	VSHL  $52, V2.D2, V2.D2; \
	VSHL  $52, V1.D2, V1.D2; \
	VFMUL V0.D2, V0.D2, V3.D2; \
	VFMUL V3.D2, V3.D2, V7.D2; \
	MULADD(V0, V31, V30, V4); \
	MULADD(V0, V29, V28, V5); \
	MULADD(V0, V27, V26, V6); \
	VFMLA V3.D2, V5.D2, V6.D2; \
	VFMLA V7.D2, V4.D2, V6.D2; \
	MULADD(V0, V25, V24, V4); \
	MULADD(V0, V23, V22, V5); \
	VFMLA V3.D2, V4.D2, V5.D2; \
	VFMLA V7.D2, V6.D2, V5.D2; \
	VFMLA V3.D2, V5.D2, V0.D2; \
	VFMLA V0.D2, V2.D2, V2.D2; \
	VFMUL V1.D2, V2.D2, V0.D2

// LOADLOG leaves 0 in V16 and 1 in V17, for any use.
#define LOADLOG \
	CLEAR(V16); \
	FMOVQ one<>(SB), F17; \
	FMOVQ two<>(SB), F18; \
	FMOVQ half<>(SB), F19; \
	FMOVQ ln2High<>(SB), F20; \
	FMOVQ ln2Low<>(SB), F21; \
	FMOVQ sqrtHalf<>(SB), F22; \
	FMOVQ inf<>(SB), F23; \
	FMOVQ minusInf<>(SB), F24; \
	FMOVQ log3<>(SB), F25; \
	FMOVQ log5<>(SB), F26; \
	FMOVQ log7<>(SB), F27; \
	FMOVQ log9<>(SB), F28; \
	FMOVQ log11<>(SB), F29; \
	FMOVQ log13<>(SB), F30; \
	FMOVQ log15<>(SB), F31

// SPLIT writes a positive normal u as 2^k (1 + f), with 1 + f between sqrt(1/2) and sqrt(2): f in V0, k in V2.
#define SPLIT(u) \
	VSUB   V22.D2, u.D2, V2.D2; \
	VSSHR  $52, V2.D2, V2.D2; \
	VSHL   $52, V2.D2, V3.D2; \
	VSUB   V3.D2, u.D2, V0.D2; \
	VSCVTF V2.D2, V2.D2; \
	VFSUB  V17.D2, V0.D2, V0.D2

// SERIES follows SPLIT, and sets V0 to the log plus a small correction V1. It uses V1 to V8.
#define SERIES \
	VFADD V18.D2, V0.D2, V3.D2; \
	VFDIV V3.D2, V0.D2, V3.D2; \
	VFMUL V3.D2, V3.D2, V4.D2; \
	VFMUL V4.D2, V4.D2, V5.D2; \
	MULADD(V4, V30, V29, V6); \
	VFMLA V5.D2, V31.D2, V6.D2; \
	MULADD(V4, V28, V27, V7); \
	VFMLA V5.D2, V6.D2, V7.D2; \
	MULADD(V4, V26, V25, V6); \
	VFMLA V5.D2, V7.D2, V6.D2; \
	VFMUL V19.D2, V0.D2, V5.D2; \
	VFMUL V0.D2, V5.D2, V5.D2; \
	MULADD(V4, V6, V5, V8); \
	VFMLA V21.D2, V2.D2, V1.D2; \
	VFSUB V5.D2, V1.D2, V1.D2; \
	VFMLA V8.D2, V3.D2, V1.D2; \
	VFADD V1.D2, V0.D2, V0.D2; \
	VFMLA V20.D2, V2.D2, V0.D2

// LOG1P maps V0 to log(1 + V0), where that is finite, and leaves 1 + V0 in V9. It uses V1 to V8.
#define LOG1P \
	VFADD V17.D2, V0.D2, V9.D2; \
	VFSUB V17.D2, V9.D2, V1.D2; \
	VFSUB V1.D2, V0.D2, V1.D2; \
	VFDIV V9.D2, V1.D2, V1.D2; \
	SPLIT(V9); \
	SERIES

// EDGES corrects the log in V0 where its argument V9 is 0, infinite, NaN or negative (all bits set is a NaN).
#define EDGES \
	VFCMEQ V16.D2, V9.D2, V1.D2; \
	REPLACE(V1, V24, V0); \
	VFCMEQ V23.D2, V9.D2, V1.D2; \
	REPLACE(V1, V23, V0); \
	VFCMGE V16.D2, V9.D2, V1.D2; \
	VORN   V1.B16, V0.B16, V0.B16
