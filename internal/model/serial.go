package model

import (
	"math"
	"slices"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/partition"
	"gpusample/internal/prior"
	"gpusample/internal/serial"
	"gpusample/internal/term"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
	"gpusample/internal/whiten"
	"gpusample/likelihood"
)

// A ResidualProcess correlates the residuals of one response within series. The parameters of all processes are
// hyperparameters, and are also the last coefficients.
type ResidualProcess struct {
	serial.Process
	Response      int
	FirstVariable int // the others follow; those of unstr() are the correlations, and not the coefficients
}

// nameResidualProcesses lists the processes, and names their variables.
func (s *Structure) nameResidualProcesses() {
	for r, response := range s.Responses {
		a := s.Design.Syntax.GetAutocorrelation(r)
		if a == nil {
			continue
		}
		p := ResidualProcess{term.NewProcess(a.Process, len(s.Design.SeriesTimes)), r, len(s.Names)}
		if p.Kind == serial.Unstructured {
			s.Names = append(s.Names, term.DescribeTimeCorrelations(s.Design.SeriesTimes, response.Suffix).Names...)
		}
		for _, scalar := range term.ListProcessScalars(p.Process, response.Suffix, false) {
			s.addScalarVariable(scalar)
		}
		s.Processes = append(s.Processes, p)
	}
}

// checkProcesses refuses products, which the residuals of a process would omit.
func (s *Structure) checkProcesses() error {
	if s.Processes == nil || !s.HasFactors() {
		return nil
	}
	a := s.Design.Syntax.GetAutocorrelation(s.Processes[0].Response)
	return a.Errorf("%s() is not supported in a model with mo(), me() or mi(); fit this model with brms", a.Function)
}

// CountProcessParameters returns the number of coefficients that follow the designs'.
func (s *Structure) CountProcessParameters() (count int) {
	for _, p := range s.Processes {
		count += p.CountParameters()
	}
	return count
}

// processParameters locate the parameters of a ResidualProcess.
type processParameters struct {
	firstCoefficient, count int
	firstScalar             int       // in allScalars
	firstHyper              int       // of unstr(), which has no scalars
	priorArgs               []float64 // of unstr(), and otherwise nil
}

// addProcessScalars precedes every hyperparameter that is no Scalar.
func (m *Model) addProcessScalars(priors *prior.Resolver) {
	firstCoefficient := len(m.Start.Latent) - m.CountProcessParameters()
	for _, p := range m.Processes {
		m.processes = append(m.processes, processParameters{firstCoefficient: firstCoefficient, count: p.CountParameters(), firstScalar: len(m.allScalars)})
		firstCoefficient += p.CountParameters()
		for k, scalar := range term.ListProcessScalars(p.Process, m.Responses[p.Response].Suffix, false) {
			own := m.resolvePrior(priors, p.FirstVariable+k, scalar.Targets, func() prior.Prior { return *scalar.DefaultPrior }, scalar.Bounds)
			m.addScalar(Scalar{Scalar: own, Variable: p.FirstVariable + k, Predictor: -1}, own.Bounds.Clamp(scalar.InitialValue, 0.1))
		}
	}
}

func (m *Model) addTimeCorrelations(priors *prior.Resolver) {
	for i, p := range m.Processes {
		if own := &m.processes[i]; p.Kind == serial.Unstructured {
			vector := term.DescribeTimeCorrelations(m.Design.SeriesTimes, m.Responses[p.Response].Suffix)
			own.firstHyper, own.priorArgs = len(m.Start.Hyper), priors.ResolveJoint(vector.Targets, vector.DefaultPrior)
			m.Start.Hyper = append(m.Start.Hyper, make([]float64, own.count)...)
		}
	}
}

func (m *Model) setProcessCoefficients(hyper []float64, scalars []transform.Result, coef []float64) {
	for _, own := range m.processes {
		for k := range own.count {
			if own.priorArgs != nil {
				coef[own.firstCoefficient+k] = hyper[own.firstHyper+k]
			} else {
				coef[own.firstCoefficient+k] = scalars[own.firstScalar+k].Value
			}
		}
	}
}

// backpropagateProcesses is the adjoint of setProcessCoefficients. It follows the priors' Backpropagate.
func (d *Density) backpropagateProcesses() {
	for _, own := range d.model.processes {
		adjoints := d.scalarAdjoints[own.firstScalar:]
		if own.priorArgs != nil {
			adjoints = d.hyperAdjoints[own.firstHyper:]
		}
		vec.Add(adjoints[:own.count], adjoints, d.grad[own.firstCoefficient:])
	}
}

// A timeCorrelationPrior is the LKJ prior of unstr().
type timeCorrelationPrior struct {
	term.Prior
	firstVariable int
}

func (d *Density) appendTimeCorrelationPriors() {
	for i, p := range d.model.Processes {
		if own := d.model.processes[i]; own.priorArgs != nil {
			weightCount := term.CountCorrelationWeights(p.TimeCount)
			d.priors = append(d.priors, &timeCorrelationPrior{term.NewCorrelationPrior(p.TimeCount, term.Binding{
				Vector: d.hyper[own.firstHyper:][:own.count], VectorAdjoints: d.hyperAdjoints[own.firstHyper:][:own.count],
				Weights: make([]float64, weightCount), WeightAdjoints: make([]float64, weightCount), VectorPriorArgs: own.priorArgs,
			}), p.FirstVariable})
		}
	}
}

func (d *Density) writeTimeCorrelations(values []float64) {
	for _, p := range d.priors {
		if own, isTimeCorrelation := p.(*timeCorrelationPrior); isTimeCorrelation {
			own.WriteVector(values[own.firstVariable:])
		}
	}
}

// BuildSerialCells returns a cell for each of rows, which are whole series in the order of SeriesRows.SortRows, and their
// Serial. The cells have no statistics, and the frame need not have the responses.
func (s *Structure) BuildSerialCells(layout *Layout, frame *design.Frame, rows []int32) (*likelihood.Cells, *serial.Model) {
	series := &serial.Model{Starts: frame.Series.FindStarts(rows), Times: partition.Pick(frame.Series.Time, rows)}
	for _, p := range s.Processes {
		response, own := &s.Responses[p.Response], frame.Responses[p.Response].PickRows(rows)
		if observed := frame.Series.Observed[p.Response]; observed != nil {
			own.Y = [][]float64{partition.Pick(observed, rows)}
		} else if own.Y == nil {
			own.Y = [][]float64{slices.Repeat([]float64{math.NaN()}, len(rows))}
		}
		series.Responses = append(series.Responses, serial.Response{Process: p.Process, Family: response.Family, FirstPredictor: response.First, Rows: own})
	}
	return &likelihood.Cells{Family: s.Family, Count: len(rows), Designs: likelihood.PickRows(layout.Designs, rows), Serial: series}, series
}

// ReduceSerialRows sets the statistics of the Serial from BuildSerialCells, and returns their Constants.
func (s *Structure) ReduceSerialRows(series *serial.Model, frame *design.Frame, rows []int32) []float64 {
	weighted, remainingCount := design.Frame{Responses: slices.Clone(frame.Responses)}, len(s.Responses)
	for _, p := range s.Processes {
		if p.Kind != serial.ConditionalARMA {
			weighted.Responses[p.Response].Weights = make([]float64, len(frame.Rows))
			remainingCount--
		}
	}
	if remainingCount == 0 {
		return make([]float64, len(rows))
	}
	responses := s.JoinResponses(&weighted).PickRows(rows)
	series.Stats = reduceSingleRows(s.Family, responses)
	return s.Family.Constants(responses)
}

func reduceSingleRows(f family.Family, responses *family.Responses) [][]float64 {
	count := len(responses.Y[0])
	return f.Reduce(responses, partition.Singletons(count).Of, count)
}

// buildSerialCells sets the cells of a model with processes. Their own statistics are those of independent rows, from
// which the whitening takes each row's information.
func (m *Model) buildSerialCells(layout *Layout, frame *design.Frame, hasLikelihood bool) {
	var rows []int32
	if hasLikelihood {
		rows = frame.Series.SortRows()
	}
	var series *serial.Model
	m.Cells, series = m.BuildSerialCells(layout, frame, rows)
	m.Cells.Stats = reduceSingleRows(m.Family, m.JoinResponses(frame).PickRows(rows))
	m.ReduceSerialRows(series, frame, rows)
}

// maxWhitenedLags bounds the setup time, which grows with its square.
const maxWhitenedLags = 8

// describeSeries tells the whitening of the processes, once it has all design columns and blocks.
func (m *Model) describeSeries() {
	series, isSerial := m.Cells.Serial.(*serial.Model)
	if !isSerial {
		return
	}
	described := whiten.Series{Starts: series.Starts, Bandwidth: series.FindBandwidth(maxWhitenedLags)}
	for _, p := range m.Processes {
		described.Predictors = append(described.Predictors, m.Problem.Dispersions[p.Response].Means...)
	}
	m.Problem.SetSeries(described)
}

// appendShiftBlocks appends to the designs of the given predictors an indexed term with a level for each row.
func (l *Layout) appendShiftBlocks(predictors []int, rowCount int) {
	for _, p := range predictors {
		d := likelihood.LayOut(l.Designs)[p].Design
		d.Indexed = append(d.Indexed, likelihood.Indexed{Levels: rowCount, Level: partition.Singletons(rowCount).Of})
	}
}
