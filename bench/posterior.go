package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
)

// A marginal is the summary of one variable.
type marginal struct{ mean, sd, mcse float64 }

// readMarginals reads a fit's summary.csv. NA becomes NaN.
func readMarginals(path string) (marginals []marginal, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader := csv.NewReader(file)
	header, err := reader.Read()
	if err != nil {
		return nil, err
	}
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return marginals, nil
		} else if err != nil {
			return nil, err
		}
		parseColumn := func(name string) float64 {
			value, err := strconv.ParseFloat(row[slices.Index(header, name)], 64)
			if err != nil {
				return math.NaN()
			}
			return value
		}
		marginals = append(marginals, marginal{parseColumn("mean"), parseColumn("sd"), parseColumn("mcse_mean")})
	}
}

// comparePosteriors describes how far two fits of one model are apart, and reports whether Monte Carlo error explains that.
func comparePosteriors(got, expected []marginal) (description string, isConsistent bool) {
	if len(got) != len(expected) {
		return fmt.Sprintf("%d variables, not %d", len(got), len(expected)), false
	}
	var squares, maxZ float64
	var ratios []float64
	for i, e := range expected {
		if e.sd == 0 && got[i].mean == e.mean { // a constant has no MCSE
			continue
		}
		z := math.Abs(got[i].mean-e.mean) / math.Hypot(got[i].mcse, e.mcse)
		squares, maxZ, ratios = squares+z*z, max(maxZ, z), append(ratios, got[i].sd/e.sd)
	}
	if len(ratios) == 0 {
		return "only constants", true
	}
	// The limits allow for correlated variables, and for the maximum over a million of them.
	const rmsLimit, maxLimit, sdTolerance = 2, 7, 0.1
	rms, ratio := math.Sqrt(squares/float64(len(ratios))), median(ratios)
	return fmt.Sprintf("%.2f MCSE (RMS), %.1f at most, median sd ratio %.2f", rms, maxZ, ratio),
		rms <= rmsLimit && maxZ <= maxLimit && math.Abs(ratio-1) <= sdTolerance
}
