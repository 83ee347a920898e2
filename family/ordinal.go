package family

// The ordinal families. Predictors: mu; the thresholds t[0] to t[Categories-2]; disc, if the model has it.
// With F the inverse link, x[k] = disc (t[k] - mu) and categories counted from 0:
//
//	cumulative  P(y ≤ k)                 = F(x[k])
//	sratio      P(y = k | y ≥ k)         = F(x[k])
//	cratio      P(y > k | y ≥ k)         = F(-x[k])
//	acat        P(y = k+1 | y ∈ {k,k+1}) = F(-x[k])
//
// Under thres(gr = ), a row has only the first Options.ThresholdCounts[group] thresholds.

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/autodiff"
)

// Discrimination is the name of the parameter that multiplies an ordinal model's latent scale.
const Discrimination = "disc"

func init() {
	mu := realMean(Logit, Probit, ProbitApprox, Cloglog, Cauchit)
	mu.InterceptPrior = weakPrior
	disc := dispersion(Discrimination, "lognormal(0, 1)", 0)
	disc.InterceptPrior = "normal(0, 1)"
	for _, name := range []string{"cumulative", "sratio", "cratio", "acat"} {
		register(definition{name: name, kind: Ordinal, parameters: []parameter{mu, disc}, build: newOrdinal})
	}
}

// HasOrderedThresholds reports whether the family's thresholds must ascend.
func (c Choice) HasOrderedThresholds() bool { return c.Name == "cumulative" }

func newOrdinal(b base) Family {
	f := &ordinal{composite{base: b}}
	if b.choice.HasOrderedThresholds() && !b.options.HasDiscrimination && isCumulativeLink(b.link(0)) && len(f.listThresholdCounts()) == 1 {
		return &cumulative{b}
	}
	return compose(f)
}

type ordinal struct{ composite }

func (f *ordinal) Predictors() int { return f.options.Categories + len(f.choice.Parameters) - 1 }

func (f *ordinal) countThresholds(group int) int {
	if f.options.ThresholdCounts == nil {
		return f.options.Categories - 1
	}
	return f.options.ThresholdCounts[group]
}

func (f *ordinal) countRowThresholds(r *Responses, row int) int {
	if r.ThresholdGroup == nil {
		return f.options.Categories - 1
	}
	return f.countThresholds(int(r.ThresholdGroup[row]))
}

// listThresholdCounts returns the distinct numbers of thresholds that a row can have.
func (f *ordinal) listThresholdCounts() []int {
	return slices.Compact(slices.Sorted(slices.Values(append([]int{f.options.Categories - 1}, f.options.ThresholdCounts...))))
}

func (f *ordinal) Check(r *Responses) (int, string) {
	return r.checkRows(func(row int) string {
		if y := r.Y[0][row]; !isCount(y) || y > float64(f.countRowThresholds(r, row)) {
			return "one of its categories"
		}
		return ""
	})
}

func (f *ordinal) defineDensity(s *scope, eta []autodiff.Value) {
	mu, thresholds, disc := eta[0], eta[1:f.options.Categories], eta[0].Constant(1)
	if f.options.HasDiscrimination {
		disc = computeParameter(f.link(1), eta[f.options.Categories])
	}
	if f.choice.Name == "sratio" || f.choice.Name == "cratio" {
		for k, threshold := range thresholds {
			f.addSequentialStep(s, k, disc, mu, threshold)
		}
		return
	}
	for _, count := range f.listThresholdCounts() {
		own := s.filterRows(func(r *Responses, row int) bool { return f.countRowThresholds(r, row) == count })
		switch {
		case !f.choice.HasOrderedThresholds():
			f.addAdjacent(own, disc, mu, thresholds[:count])
		case f.link(0) == Cauchit:
			addCumulativeCauchit(own, disc, mu, thresholds[:count])
		default:
			f.addCumulative(own, disc, mu, thresholds[:count])
		}
	}
}

func countCategory(s *scope, k int) autodiff.Value {
	return s.sumRows(func(r *Responses, row int) float64 { return indicator(r.Y[0][row] == float64(k)) })
}

// addSequentialStep adds the binomial of the rows that reach category k and can pass it.
func (f *ordinal) addSequentialStep(s *scope, k int, disc, mu, threshold autodiff.Value) {
	atRisk := s.filterRows(func(r *Responses, row int) bool { return r.Y[0][row] >= float64(k) && k < f.countRowThresholds(r, row) })
	var logStop, logPass autodiff.Value
	if f.choice.Name == "sratio" {
		logStop, logPass = computeLogProbabilities(f.link(0), disc.Mul(threshold.Sub(mu)))
	} else {
		logPass, logStop = computeLogProbabilities(f.link(0), disc.Mul(mu.Sub(threshold)))
	}
	passes := atRisk.sumRows(func(r *Responses, row int) float64 { return indicator(r.Y[0][row] > float64(k)) })
	atRisk.addPerCell(countCategory(atRisk, k).Mul(logStop).Add(passes.Mul(logPass)))
}

// addCumulative calls the hand-written density. A link that it lacks is the logit link at the log odds of F.
func (f *ordinal) addCumulative(s *scope, disc, mu autodiff.Value, thresholds []autodiff.Value) {
	if f.options.HasDiscrimination { // the kernels have no subnormal exponentials, so both backends flush a disc whose square is 0
		disc = autodiff.SelectLess(disc.Constant(0), disc.Square(), disc, disc.Mul(disc))
	}
	link, eta := f.link(0), []autodiff.Value{disc.Mul(mu)}
	if !isCumulativeLink(link) {
		link, eta[0] = Logit, mu.Constant(0)
	}
	for _, threshold := range thresholds {
		if link == f.link(0) {
			eta = append(eta, disc.Mul(threshold))
		} else {
			eta = append(eta, computeLogOdds(f.link(0), disc.Mul(threshold.Sub(mu))))
		}
	}
	choice := Choice{Name: f.choice.Name, Kind: Ordinal, Parameters: []Parameter{{Name: "mu", Link: link}}}
	s.addFamily(&cumulative{base{choice, Options{Categories: len(eta)}}}, eta...)
}

// addCumulativeCauchit uses F(b) - F(a) = F(-(1 + ab)/(b - a)), which does not cancel in the heavy tails.
func addCumulativeCauchit(s *scope, disc, mu autodiff.Value, thresholds []autodiff.Value) {
	logDensity, count := mu.Constant(0), len(thresholds)
	addCategory := func(k int, x autodiff.Value) {
		logP, _ := computeLogProbabilities(Cauchit, x)
		logDensity = logDensity.Add(countCategory(s, k).Mul(logP))
	}
	addCategory(0, disc.Mul(thresholds[0].Sub(mu)))
	addCategory(count, disc.Mul(mu.Sub(thresholds[count-1])))
	for k := 1; k < count; k++ {
		lower, upper := disc.Mul(thresholds[k-1].Sub(mu)), disc.Mul(thresholds[k].Sub(mu))
		width := disc.Mul(thresholds[k].Sub(thresholds[k-1]))
		addCategory(k, lower.Mul(upper).Shift(1).Div(width).Neg())
		logDensity = logDensity.Add(autodiff.SelectLess(width, mu.Constant(0), mu.Constant(math.NaN()), mu.Constant(0)))
	}
	s.addPerCell(logDensity)
}

// addAdjacent writes each category's probability as 1/(1 + A + B), where A and B are the odds of the categories above and
// below against it. Both follow from Horner's rule. Unlike in a softmax, nothing cancels in a tail, nor in its gradient.
func (f *ordinal) addAdjacent(s *scope, disc, mu autodiff.Value, thresholds []autodiff.Value) {
	count, zero := len(thresholds), mu.Constant(0)
	logOdds, logAbove := make([]autodiff.Value, count), slices.Repeat([]autodiff.Value{zero}, count+1) // log(1 + A)
	for k, threshold := range slices.Backward(thresholds) {
		logOdds[k] = computeLogOdds(f.link(0), disc.Mul(mu.Sub(threshold)))
		logAbove[k] = logAddExpFunction.Apply(zero, logOdds[k].Add(logAbove[k+1]))
	}
	logDensity, logBelow := countCategory(s, 0).Mul(logAbove[0]).Neg(), zero // log B
	for k := 1; k <= count; k++ {
		if k > 1 {
			logBelow = logAddExpFunction.Apply(zero, logBelow)
		}
		logBelow = logBelow.Sub(logOdds[k-1])
		logDensity = logDensity.Sub(countCategory(s, k).Mul(logAddExpFunction.Apply(logAbove[k], logBelow)))
	}
	s.addPerCell(logDensity)
}

// computeLogOdds returns log(F(x)/(1 - F(x))).
func computeLogOdds(link Link, x autodiff.Value) autodiff.Value {
	if link == Logit {
		return x
	}
	logP, logQ := computeLogProbabilities(link, x)
	return logP.Sub(logQ)
}

// computeTails returns F(x) and 1 - F(x), each without cancellation.
func computeTails(link Link, x float64) (lower, upper float64) {
	if link == Cloglog {
		return link.Inverse(x), math.Exp(-math.Exp(x))
	}
	return link.Inverse(x), link.Inverse(-x) // the other links are symmetric
}

// computeLogTails returns the logs of computeTails up to a common term. They stay finite where those underflow.
func computeLogTails(link Link, x float64) (logLower, logUpper float64) {
	switch link {
	case Probit:
		logLower, logUpper, _ = probitTails(x)
	case Cloglog:
		logLower, logUpper, _, _ = cloglogTails(x)
	case Cauchit:
		logLower, logUpper = math.Log(link.Inverse(x)), math.Log(link.Inverse(-x))
	default:
		if link == ProbitApprox {
			x, _ = computeProbitLogOdds(x)
		}
		logLower, logUpper = min(x, 0), min(-x, 0)
	}
	return logLower, logUpper
}

// Mean gives probability 0 to the categories that the row's group lacks.
func (f *ordinal) Mean(eta []float64, row Row, out []float64) {
	count, link, disc := f.countThresholds(row.ThresholdGroup), f.link(0), 1.0
	if f.options.HasDiscrimination {
		disc = f.link(1).Inverse(eta[f.options.Categories])
	}
	clear(out[:f.options.Categories])
	out = out[:count+1]
	remaining := 1.0
	for k, threshold := range eta[1 : count+1] {
		switch x := disc * (threshold - eta[0]); f.choice.Name {
		case "cumulative":
			_, upper := computeTails(link, x)
			out[k], remaining = remaining-upper, upper
		case "sratio":
			stop, pass := computeTails(link, x)
			out[k], remaining = remaining*stop, remaining*pass
		case "cratio":
			pass, stop := computeTails(link, -x)
			out[k], remaining = remaining*stop, remaining*pass
		default:
			logP, logQ := computeLogTails(link, -x)
			out[k+1] = out[k] + logP
			floats.AddConst(logQ, out[:k+1])
		}
	}
	if f.choice.Name != "acat" {
		out[count] = remaining
		return
	}
	largest := floats.Max(out)
	for k, logWeight := range out {
		out[k] = math.Exp(logWeight - largest)
	}
	floats.Scale(1/floats.Sum(out), out)
}

func (f *ordinal) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	probabilities := make([]float64, f.options.Categories)
	f.Mean(eta, row, probabilities)
	out[0] = drawCategory(rng, f.countThresholds(row.ThresholdGroup)+1, func(k int) float64 { return probabilities[k] })
}

// GuessThresholds returns the thresholds at which mu = 0 gives the categories probabilities in proportion to counts,
// which must be positive.
func (c Choice) GuessThresholds(counts []float64) []float64 {
	link, total, below := c.Parameters[0].Link, floats.Sum(counts), 0.0
	thresholds := make([]float64, len(counts)-1)
	for k := range thresholds {
		switch hazard := counts[k] / (total - below); c.Name {
		case "cumulative":
			thresholds[k] = link.Apply((below + counts[k]) / total)
		case "sratio":
			thresholds[k] = link.Apply(hazard)
		case "cratio":
			thresholds[k] = -link.Apply(1 - hazard)
		default:
			thresholds[k] = -link.Apply(counts[k+1] / (counts[k] + counts[k+1]))
		}
		below += counts[k]
	}
	return thresholds
}
