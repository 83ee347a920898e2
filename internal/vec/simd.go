//go:build amd64 || arm64

package vec

// Each of these has an AVX2 and a NEON version, and may be called only if hasSIMD.

//go:noescape
func expSIMD(dst, x []float64)

//go:noescape
func logSIMD(dst, x []float64)

//go:noescape
func log1pSIMD(dst, x []float64)

//go:noescape
func oddsSIMD(dst, x []float64)

//go:noescape
func log1pUnitSIMD(dst, x []float64)

//go:noescape
func tailsSIMD(p, q, logP, logQ, x []float64)

//go:noescape
func addSIMD(dst, x, y []float64)

//go:noescape
func subSIMD(dst, x, y []float64)

//go:noescape
func mulSIMD(dst, x, y []float64)

//go:noescape
func divSIMD(dst, x, y []float64)

//go:noescape
func maxSIMD(dst, x, y []float64)

//go:noescape
func minSIMD(dst, x, y []float64)

//go:noescape
func addMulSIMD(dst, x, y []float64)

//go:noescape
func subMulSIMD(dst, x, y []float64)

//go:noescape
func invSqrtSIMD(dst, x []float64)

//go:noescape
func fillSIMD(dst []float64, a float64)

//go:noescape
func shiftSIMD(dst []float64, a float64, x []float64)

//go:noescape
func scaleSIMD(dst []float64, a float64, x []float64)

//go:noescape
func axpyToSIMD(dst, y []float64, a float64, x []float64)

//go:noescape
func dotSIMD(x, y []float64) float64

//go:noescape
func sumSIMD(x []float64) float64

//go:noescape
func gatherAddSIMD(dst, table []float64, index []int32)

//go:noescape
func scatterAddSIMD(x, table []float64, index []int32)

//go:noescape
func gatherAddMul4SIMD(dst, x *[4][]float64, table []float64, index []int32)

//go:noescape
func scatterAddMul4SIMD(x, y *[4][]float64, table []float64, index []int32)

//go:noescape
func axpy4SIMD(dst []float64, a *[4]float64, x *[4][]float64)

//go:noescape
func dot4SIMD(x []float64, dots *[4]float64, y *[4][]float64)

//go:noescape
func poissonLogSIMD(logP, score, count, logExposure, logRate []float64)

//go:noescape
func normalSIMD(logP, muScore, scaleScore, weight, mean, squares, mu, logScale, precision []float64)

//go:noescape
func smallerOddsSIMD(dst, x []float64)

//go:noescape
func binomialLogitSIMD(logP, score, logQ, successes, failures, x []float64)

//go:noescape
func logisticTailsSIMD(logP, lowerTail, upperTail, lower, upper []float64)

//go:noescape
func logAddExpSIMD(dst, xScore, yScore, weight, x, y []float64)

//go:noescape
func softmaxMaxSIMD(largest, total, statistic, eta []float64)

//go:noescape
func softmaxOddsSIMD(odds, sum, logP, statistic, eta, largest []float64)

//go:noescape
func softmaxNormalizeSIMD(rate, logP, total, sum []float64)

//go:noescape
func softmaxScoreSIMD(odds, statistic, rate []float64)

//go:noescape
func lookupSIMD(a, b, c, d, table, index []float64)

//go:noescape
func selectAdjacentSIMD(dst, x, y, index []float64, xIndex, yIndex float64)

//go:noescape
func subtractProductsSIMD(dst, x *float64, columns *int32, values *float64, rows []sparseRow, firstEntry int)
