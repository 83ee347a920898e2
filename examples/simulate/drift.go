package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distmv"
)

// simulateDrift makes twelve weeks of overdispersed polls in states that move with their region. The last state is never polled.
func simulateDrift(rng *rand.Rand) tables {
	const weekCount, regionSize, correlation, phi = 12, 4, 0.8, 500
	// drawCorrelated returns a shift for each state, of which the fraction correlation of the variance is its region's.
	drawCorrelated := func(sd float64) []support {
		own, regional := shifts(rng, len(states), sd*math.Sqrt(1-correlation)), shifts(rng, len(states)/regionSize, sd*math.Sqrt(correlation))
		for s := range own {
			own[s] = sumSupport(own[s], regional[s/regionSize])
		}
		return own
	}
	national, state, house := support{0, -0.05, -0.6, -1.3}, drawCorrelated(0.3), shifts(rng, len(pollsters), 0.05)
	t := tables{}
	t.add("polls.csv", append([]any{"week", "state", "pollster"}, parties...)...)
	for week := 1; week <= weekCount; week++ {
		for s, step := range drawCorrelated(0.06) {
			state[s] = sumSupport(state[s], step)
		}
		for range 20 {
			s, p := rng.IntN(len(states)-1), rng.IntN(len(pollsters))
			counts := ask(rng, 500+rng.IntN(700), len(parties), drawDirichlet(rng, sumSupport(national, state[s], house[p]), phi))
			t.add("polls.csv", append([]any{week, states[s], pollsters[p]}, counts...)...)
		}
	}
	t.add("states.csv", "week", "state", "pollster")
	t.add("similarity.csv", "state")
	for s, name := range states {
		t.add("states.csv", weekCount+2, name, "election")
		row := []string{name}
		for other := range states {
			switch {
			case other == s:
				row = append(row, "1")
			case other/regionSize == s/regionSize:
				row = append(row, fmt.Sprint(correlation))
			default:
				row = append(row, "0")
			}
		}
		t["similarity.csv"][0] = append(t["similarity.csv"][0], name)
		t["similarity.csv"] = append(t["similarity.csv"], row)
	}
	return t
}

func sumSupport(terms ...support) (sum support) {
	for _, term := range terms {
		for party, value := range term {
			sum[party] += value
		}
	}
	return sum
}

// drawDirichlet returns the log shares of one poll's sampling frame, around those of mean with the precision phi.
func drawDirichlet(rng *rand.Rand, mean support, phi float64) (logShares support) {
	concentrations, total := make([]float64, len(mean)), 0.0
	for _, logOdds := range mean {
		total += math.Exp(logOdds)
	}
	for party, logOdds := range mean {
		concentrations[party] = phi * math.Exp(logOdds) / total
	}
	for party, share := range distmv.NewDirichlet(concentrations, rng).Rand(nil) {
		logShares[party] = math.Log(share)
	}
	return logShares
}
