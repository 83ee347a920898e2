package family

// A Shifter is a Family that can absorb a shift of its first predictor: adding s to the predictor changes a
// cell's log density as adding sign*s to one statistic does, up to a constant. Mixed precision uses
// that to work with residuals.
type Shifter interface {
	// FindShiftedStatistic returns the statistic's index and the sign, which is 0 if the link permits no shift.
	FindShiftedStatistic() (index int, sign float64)
}

// FindShiftedStatistic returns the mean response.
func (f *gaussian) FindShiftedStatistic() (index int, sign float64) {
	return 1, -indicator(f.link(0) == Identity)
}

// FindShiftedStatistic returns the response.
func (f *student) FindShiftedStatistic() (index int, sign float64) {
	return 1, -indicator(f.link(0) == Identity)
}

// FindShiftedStatistic returns the log exposure.
func (f *poisson) FindShiftedStatistic() (index int, sign float64) {
	return 1, indicator(f.link(0) == Log)
}
