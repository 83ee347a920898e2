package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestOrderLoopsAgreeWithPlainLoops(t *testing.T) {
	eachPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for length := range 70 {
			x, product := make([]float64, length), 1.0
			for i := range x {
				x[i] = float64(rng.IntN(7) - 3) // with ties at the limits
				product *= 1 - 0.1*x[i]
			}
			if got := MultiplyComplements(x, 0.1); !(math.Abs(got/product-1) < 1e-13) {
				t.Errorf("length %d: the product is %v, expected %v", length, got, product)
			}
			if length > 3 {
				x[3] = math.NaN()
			}
			for _, limits := range [][2]float64{{-1, 2}, {-9, 9}, {1, 1}} {
				var indices []uint32
				count := 0
				for i, v := range x {
					if v < limits[1] {
						count++
					}
					if v < limits[1] && v >= limits[0] {
						indices = append(indices, uint32(i))
					}
				}
				buffer := make([]uint32, length+1)
				if got := FindInRange(buffer, x, limits[0], limits[1]); !slices.Equal(got, indices) || buffer[length] != 0 {
					t.Errorf("%v in %v: got %v in the buffer %v, expected %v", x, limits, got, buffer, indices)
				}
				if got := CountBelow(x, limits[1]); got != count {
					t.Errorf("%v below %v: got %d, expected %d", x, limits[1], got, count)
				}
			}
		}
	})
}
