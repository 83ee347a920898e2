//go:build !amd64 && !arm64

package vec

// These are never called; they let the callers compile.

func expSIMD(_, _ []float64)                                                         {}
func logSIMD(_, _ []float64)                                                         {}
func log1pSIMD(_, _ []float64)                                                       {}
func oddsSIMD(_, _ []float64)                                                        {}
func tailsSIMD(_, _, _, _, _ []float64)                                              {}
func addSIMD(_, _, _ []float64)                                                      {}
func subSIMD(_, _, _ []float64)                                                      {}
func mulSIMD(_, _, _ []float64)                                                      {}
func divSIMD(_, _, _ []float64)                                                      {}
func maxSIMD(_, _, _ []float64)                                                      {}
func minSIMD(_, _, _ []float64)                                                      {}
func subMulSIMD(_, _, _ []float64)                                                   {}
func invSqrtSIMD(_, _ []float64)                                                     {}
func addMulSIMD(_, _, _ []float64)                                                   {}
func fillSIMD(_ []float64, _ float64)                                                {}
func shiftSIMD(_ []float64, _ float64, _ []float64)                                  {}
func scaleSIMD(_ []float64, _ float64, _ []float64)                                  {}
func axpyToSIMD(_, _ []float64, _ float64, _ []float64)                              {}
func dotSIMD(_, _ []float64) float64                                                 { return 0 }
func sumSIMD(_ []float64) float64                                                    { return 0 }
func gatherAddSIMD(_, _ []float64, _ []int32)                                        {}
func scatterAddSIMD(_, _ []float64, _ []int32)                                       {}
func gatherAddMul4SIMD(_, _ *[4][]float64, _ []float64, _ []int32)                   {}
func scatterAddMul4SIMD(_, _ *[4][]float64, _ []float64, _ []int32)                  {}
func axpy4SIMD(_ []float64, _ *[4]float64, _ *[4][]float64)                          {}
func dot4SIMD(_ []float64, _ *[4]float64, _ *[4][]float64)                           {}
func log1pUnitSIMD(_, _ []float64)                                                   {}
func poissonLogSIMD(_, _, _, _, _ []float64)                                         {}
func normalSIMD(_, _, _, _, _, _, _, _, _ []float64)                                 {}
func smallerOddsSIMD(_, _ []float64)                                                 {}
func binomialLogitSIMD(_, _, _, _, _, _ []float64)                                   {}
func logisticTailsSIMD(_, _, _, _, _ []float64)                                      {}
func logAddExpSIMD(_, _, _, _, _, _ []float64)                                       {}
func softmaxMaxSIMD(_, _, _, _ []float64)                                            {}
func softmaxOddsSIMD(_, _, _, _, _, _ []float64)                                     {}
func softmaxNormalizeSIMD(_, _, _, _ []float64)                                      {}
func softmaxScoreSIMD(_, _, _ []float64)                                             {}
func lookupSIMD(_, _, _, _, _, _ []float64)                                          {}
func selectAdjacentSIMD(_, _, _, _ []float64, _, _ float64)                          {}
func subtractProductsSIMD(_, _ *float64, _ *int32, _ *float64, _ []sparseRow, _ int) {}
