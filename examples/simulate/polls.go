package main

import (
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/stat/distuv"
)

// support is the log odds of each party against the first.
type support [4]float64

const river = 3 // the smallest party, which some polls leave out

var (
	parties = []any{"Harbour", "Meadow", "Summit", "River"}
	states  = []string{
		"Alder", "Birch", "Cedar", "Elm", "Hazel", "Juniper", "Larch", "Maple", "Rowan", "Spruce", "Walnut", "Willow",
	}
	pollsters = []string{"A", "B", "C", "D", "E", "F", "G", "H"}
)

func shifts(rng *rand.Rand, count int, sd float64) []support {
	all := make([]support, count)
	for i := range all {
		for party := 1; party < len(parties); party++ {
			all[i][party] = sd * rng.NormFloat64()
		}
	}
	return all
}

// ask counts the answers of a sample that is offered the first few parties. The others' counts are empty.
func ask(rng *rand.Rand, people, offered int, terms ...support) []any {
	odds := make([]float64, offered)
	for party := range odds {
		for _, term := range terms {
			odds[party] += term[party]
		}
		odds[party] = math.Exp(odds[party])
	}
	answer, counts := distuv.NewCategorical(odds, rng), make([]int, offered)
	for range people {
		counts[int(answer.Rand())]++
	}
	cells := []any{"", "", "", ""}
	for party, count := range counts {
		cells[party] = count
	}
	return cells
}

// poll is one week of state polls.
func poll(rng *rand.Rand) tables {
	national, state, house := support{0, -0.05, -0.6, -1.3}, shifts(rng, len(states), 0.3), shifts(rng, len(pollsters), 0.1)
	t := tables{}
	t.add("polls.csv", append([]any{"state", "pollster"}, parties...)...)
	for range 120 {
		s, p := rng.IntN(len(states)), rng.IntN(len(pollsters))
		counts := ask(rng, 400+rng.IntN(600), len(parties), national, state[s], house[p])
		t.add("polls.csv", append([]any{states[s], pollsters[p]}, counts...)...)
	}
	t.add("states.csv", "state", "pollster", "voters")
	for _, name := range states {
		t.add("states.csv", name, "election", 1000*(300+rng.IntN(2700)))
	}
	return t
}

// campaign is four months of state polls by age, which end two weeks before the election.
func campaign(rng *rand.Rand) tables {
	const days, silence = 120, 14
	election := time.Date(2030, time.June, 2, 0, 0, 0, 0, time.UTC)
	ages := []struct {
		label              string
		answering, ofVotes float64 // the old answer polls more readily
		shift              support
	}{
		{"18-34", 0.15, 0.28, support{0, 0.25, -0.3, 0.6}},
		{"35-59", 0.35, 0.42, support{}},
		{"60+", 0.5, 0.3, support{0, -0.3, 0.2, -0.5}},
	}
	state, house, mood := shifts(rng, len(states), 0.25), shifts(rng, len(pollsters), 0.05), shifts(rng, days, 0.025)
	mood[0] = support{0, -0.15, -0.6, -1.3}
	t := tables{}
	t.add("polls.csv", append([]any{"date", "state", "pollster", "age"}, parties...)...)
	for day := 1; day < days; day++ {
		for party := range parties {
			mood[day][party] += mood[day-1][party]
		}
		date := election.AddDate(0, 0, day+1-days-silence).Format(time.DateOnly)
		for range rng.IntN(5) {
			s, p, people, offered := rng.IntN(len(states)), rng.IntN(len(pollsters)), 500+rng.IntN(700), len(parties)
			if p < 2 || day < 20 {
				offered = river
			}
			for _, age := range ages {
				counts := ask(rng, int(age.answering*float64(people)), offered, mood[day], state[s], house[p], age.shift)
				t.add("polls.csv", append([]any{date, states[s], pollsters[p], age.label}, counts...)...)
			}
		}
	}
	t.add("electorate.csv", "date", "state", "pollster", "age", "voters", "seats")
	for _, name := range states {
		voters := float64(300_000 + rng.IntN(2_700_000))
		seats := 2 + int(voters/200_000)
		for _, age := range ages {
			t.add("electorate.csv", election.Format(time.DateOnly), name, "election", age.label, int(voters*age.ofVotes*(0.8+0.4*rng.Float64())), seats)
		}
	}
	return t
}
