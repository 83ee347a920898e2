package vec

import "math"

// This file holds the fused loops of the most used log densities. Outputs come first, and may not overlap
// each other or an input. On amd64 their exp has a relative error of about 1e-15, and flushes subnormals to 0.

// PoissonLog sets logP = count logRate - mean and its derivative score = count - mean, where
// mean = exp(logRate + logExposure).
func PoissonLog(logP, score, count, logExposure, logRate []float64) {
	n := len(logP)
	score, count, logExposure, logRate = score[:n], count[:n], logExposure[:n], logRate[:n]
	if hasSIMD {
		poissonLogSIMD(logP, score, count, logExposure, logRate)
		return
	}
	Add(score, logRate, logExposure)
	Exp(score, score)
	for i, mean := range score {
		logP[i], score[i] = count[i]*logRate[i]-mean, count[i]-mean
	}
}

// Normal sets logP = -weight logScale - precision (squares + weight (mean - mu)²)/2, and its derivatives
// in mu and in logScale, where precision = exp(-2 logScale).
func Normal(logP, muScore, scaleScore, weight, mean, squares, mu, logScale, precision []float64) {
	n := len(logP)
	muScore, scaleScore, weight, mean, squares = muScore[:n], scaleScore[:n], weight[:n], mean[:n], squares[:n]
	mu, logScale, precision = mu[:n], logScale[:n], precision[:n]
	if hasSIMD {
		normalSIMD(logP, muScore, scaleScore, weight, mean, squares, mu, logScale, precision)
		return
	}
	for i, w := range weight {
		residual := mean[i] - mu[i]
		score := w * residual * precision[i]
		chiSquare := squares[i]*precision[i] + score*residual
		logP[i], muScore[i], scaleScore[i] = -chiSquare/2-w*logScale[i], score, chiSquare-w
	}
}

// computeOdds sets dst = exp(-|x|), the odds of the less probable outcome for log odds x. dst may be x.
func computeOdds(dst, x []float64) {
	x = x[:len(dst)]
	if hasSIMD {
		smallerOddsSIMD(dst, x)
		return
	}
	for i, v := range x {
		dst[i] = -math.Abs(v)
	}
	Exp(dst, dst)
}

// selectOdds returns the odds of an outcome with log odds x against the more probable outcome,
// given odds = exp(-|x|).
func selectOdds(x, odds float64) float64 {
	if x < 0 {
		return odds
	}
	return 1
}

// BinomialLogit sets logP = successes log p + failures log q, its derivative score in x, and logQ = log q,
// where p = 1/(1 + exp(-x)) and q = 1 - p.
func BinomialLogit(logP, score, logQ, successes, failures, x []float64) {
	n := len(logP)
	score, logQ, successes, failures, x = score[:n], logQ[:n], successes[:n], failures[:n], x[:n]
	computeOdds(score, x)
	if hasSIMD {
		binomialLogitSIMD(logP, score, logQ, successes, failures, x)
		return
	}
	Log1p(logQ, score)
	for i, v := range x {
		odds, normalizer := score[i], logQ[i]
		logQ[i] = min(-v, 0) - normalizer
		logP[i] = successes[i]*(min(v, 0)-normalizer) + failures[i]*logQ[i]
		score[i] = (successes[i]*selectOdds(-v, odds) - failures[i]*selectOdds(v, odds)) / (1 + odds)
	}
}

// LogisticTails sets lowerTail = F(lower), upperTail = 1 - F(upper) and
// logP = log((1 - lowerTail)(1 - upperTail)), where F(x) = 1/(1 + exp(-x)).
func LogisticTails(logP, lowerTail, upperTail, lower, upper []float64) {
	n := len(logP)
	lowerTail, upperTail, lower, upper = lowerTail[:n], upperTail[:n], lower[:n], upper[:n]
	computeOdds(lowerTail, lower)
	computeOdds(upperTail, upper)
	if hasSIMD {
		logisticTailsSIMD(logP, lowerTail, upperTail, lower, upper)
		return
	}
	Add(logP, lowerTail, upperTail)
	AddMul(logP, lowerTail, upperTail)
	Log1p(logP, logP)
	for i, normalizer := range logP {
		logP[i] = min(upper[i], 0) - max(lower[i], 0) - normalizer
		lowerTail[i] = selectOdds(lower[i], lowerTail[i]) / (1 + lowerTail[i])
		upperTail[i] = selectOdds(-upper[i], upperTail[i]) / (1 + upperTail[i])
	}
}

// LogAddExp sets dst = weight log(exp(x) + exp(y)), and its derivatives in x and in y.
func LogAddExp(dst, xScore, yScore, weight, x, y []float64) {
	n := len(dst)
	xScore, yScore, weight, x, y = xScore[:n], yScore[:n], weight[:n], x[:n], y[:n]
	Sub(xScore, x, y)
	computeOdds(xScore, xScore)
	if hasSIMD {
		logAddExpSIMD(dst, xScore, yScore, weight, x, y)
		return
	}
	Log1p(dst, xScore)
	for i, odds := range xScore {
		dst[i] = weight[i] * (max(x[i], y[i]) + dst[i])
		larger := weight[i] / (1 + odds)
		xScore[i], yScore[i] = larger*selectOdds(x[i]-y[i], odds), larger*selectOdds(y[i]-x[i], odds)
	}
}

// The four softmax loops are the passes of a multinomial log density, in order. All but SoftmaxNormalize
// take one category, whose statistic is its count, or -Inf where the category is excluded.

// SoftmaxMax raises largest to eta where the category is included, and adds its count to total.
func SoftmaxMax(largest, total, statistic, eta []float64) {
	n := len(largest)
	total, statistic, eta = total[:n], statistic[:n], eta[:n]
	if hasSIMD {
		softmaxMaxSIMD(largest, total, statistic, eta)
		return
	}
	for i, v := range statistic {
		largest[i] = max(largest[i], eta[i]+min(v, 0))
		total[i] += max(v, 0)
	}
}

// SoftmaxOdds sets odds = exp(eta - largest), or 0 where the category is excluded. It adds odds to sum,
// and count (eta - largest) to logP.
func SoftmaxOdds(odds, sum, logP, statistic, eta, largest []float64) {
	n := len(odds)
	sum, logP, statistic, eta, largest = sum[:n], logP[:n], statistic[:n], eta[:n], largest[:n]
	if hasSIMD {
		softmaxOddsSIMD(odds, sum, logP, statistic, eta, largest)
		return
	}
	for i, v := range statistic {
		shifted := eta[i] - largest[i]
		logP[i] += max(v, 0) * shifted
		odds[i] = shifted + min(v, 0)
	}
	Exp(odds, odds)
	Add(sum, sum, odds)
}

// SoftmaxNormalize sets rate = total/sum, and adds total (log rate - 1) to logP, or 0 where total is 0.
func SoftmaxNormalize(rate, logP, total, sum []float64) {
	n := len(rate)
	logP, total, sum = logP[:n], total[:n], sum[:n]
	if hasSIMD {
		softmaxNormalizeSIMD(rate, logP, total, sum)
		return
	}
	const smallestNormal = 0x1p-1022
	Div(rate, total, sum)
	Shift(rate, smallestNormal, rate)
	Log(rate, rate)
	for i, count := range total {
		logP[i] += count * (rate[i] - 1)
		rate[i] = count / sum[i]
	}
}

// SoftmaxScore replaces odds by count - odds rate, the derivative of logP in the category's eta.
func SoftmaxScore(odds, statistic, rate []float64) {
	statistic, rate = statistic[:len(odds)], rate[:len(odds)]
	if hasSIMD {
		softmaxScoreSIMD(odds, statistic, rate)
		return
	}
	for i, v := range statistic {
		odds[i] = max(v, 0) - odds[i]*rate[i]
	}
}
