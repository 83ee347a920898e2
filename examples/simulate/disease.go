package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// simulateDisease makes case counts by age in a grid of districts and on one island. The risk has a peak in the
// north-west, and district C3 reports no data.
func simulateDisease(rng *rand.Rand) tables {
	const width, unreported, smokingSlope, noiseSD = 8, "C3", 0.02, 0.1
	nameDistrict := func(row, column int) string { return fmt.Sprintf("%c%d", 'A'+row, column+1) }
	t := tables{}
	t.add("cases.csv", "district", "age", "smoking", "population", "cases")
	t.add("neighbours.csv", "district", "neighbour")
	t.add("standard.csv", "district", "age", "smoking", "population")
	addDistrict := func(name string, logRisk float64) {
		smoking, size := 10+rng.IntN(21), 500*math.Exp(3*rng.Float64())
		logRisk += smokingSlope*float64(smoking-20) + noiseSD*rng.NormFloat64()
		t.add("standard.csv", name, 65, 20, 1000)
		for age := 5; age < 90 && name != unreported; age += 10 {
			x := float64(age)
			population := int(size * (1.2 - x/100))
			rate := math.Exp(-6.5 + 1.5*math.Exp(-x/12) + 2.5/(1+math.Exp((60-x)/8)) + logRisk)
			t.add("cases.csv", name, age, smoking, population, distuv.Poisson{Lambda: rate * float64(population), Src: rng}.Rand())
		}
	}
	for row := range width {
		for column := range width {
			distance := math.Hypot(float64(row-2), float64(column-2))
			addDistrict(nameDistrict(row, column), math.Exp(-distance*distance/10))
			if row > 0 {
				t.add("neighbours.csv", nameDistrict(row-1, column), nameDistrict(row, column))
			}
			if column > 0 {
				t.add("neighbours.csv", nameDistrict(row, column-1), nameDistrict(row, column))
			}
		}
	}
	addDistrict("Isle", 0.2)
	t.add("neighbours.csv", "Isle", "")
	return t
}
