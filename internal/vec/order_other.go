//go:build !amd64

package vec

func countBelowPrefix([]float64, float64) (count, whole int) { return 0, 0 }

func findInRangePrefix(_ []uint32, _ []float64, _, _ float64) (count, whole int) { return 0, 0 }

func multiplyComplementsPrefix([]float64, float64) (product float64, whole int) { return 1, 0 }
