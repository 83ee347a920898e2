package export

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gpusample/internal/inputerr"
	"gpusample/internal/store"
	"gpusample/internal/tablewriter"
)

// nameMap does not end in .csv, since readers take every such file in the directory for a chain.
const nameMap = "names.json"

var chainFile = regexp.MustCompile(`^chain-\d+\.csv$`)

// StanCSV writes a Stan CSV file for each chain into dir, and names.json, which maps their columns
// to the fit's variables. It replaces an earlier export only with force.
func StanCSV(ctx context.Context, fit *store.Directory, dir string, force bool) error {
	earlier, err := earlierExport(fit, dir, force)
	if err != nil {
		return err
	}
	return withTemporaryDirectory(dir, "--out", func(scratch string) error {
		s := stanWriter{dir: scratch, mode: store.DeriveFileMode(fit.DataPath(), scratch), columns: stanColumns(fit.Names())}
		if err := s.write(ctx, fit); err != nil {
			return err
		}
		for _, path := range earlier { // first, so that chains of two fits never lie together
			if err := os.Remove(path); err != nil {
				return err
			}
		}
		for _, name := range s.files {
			if err := os.Rename(filepath.Join(scratch, name), filepath.Join(dir, name)); err != nil {
				return err
			}
		}
		return nil
	})
}

// earlierExport lists the files that an export to dir would replace.
func earlierExport(fit *store.Directory, dir string, force bool) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, classifyPathError(dir, "--out", err)
	}
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case entry.Name() == nameMap || chainFile.MatchString(entry.Name()):
			if err := CheckReplaceable(fit, Destination{Path: path, Flag: "--out", Force: force}); err != nil {
				return nil, err
			}
			paths = append(paths, path)
		case filepath.Ext(path) == ".csv":
			return nil, inputerr.Errorf("%s holds %s, which Stan's readers would take for a chain; choose a new directory for --out", dir, entry.Name())
		}
	}
	return paths, nil
}

// settings are the keys of fit.json that Stan's readers ask for.
type settings struct {
	Seed     uint64 `json:"seed"`
	Warmup   int    `json:"warmup"`
	MaxDepth int    `json:"max_depth"`
	Seconds  struct {
		Warmup   float64 `json:"warmup"`
		Sampling float64 `json:"sampling"`
	} `json:"seconds"`
}

type stanWriter struct {
	mode fs.FileMode
	settings
	dir     string
	columns []column
	files   []string
	current *pendingFile
}

func (s *stanWriter) write(ctx context.Context, fit *store.Directory) error {
	s.MaxDepth = 10
	if err := fit.Manifest(&s.settings); err != nil {
		return err
	}
	stats, err := fit.Stats()
	if err != nil {
		return err
	}
	if err := s.writeNames(fit.Names()); err != nil {
		return err
	}
	defer func() { _ = s.current.file.Close() }()
	chains, iterations, _ := fit.Draws().Shape()
	var line []byte
	return fit.Each(func(chain, iteration int, values []float64) error {
		stat := &stats[chain*iterations+iteration]
		if iteration == 0 {
			// Equal widths make the order of the names that of the chains.
			if err := s.create(fmt.Sprintf("chain-%0*d.csv", len(strconv.Itoa(chains)), chain+1)); err != nil {
				return err
			}
			s.writeHeader(chain, iterations, stat.StepSize)
		}
		line = s.appendRow(line[:0], stat, values)
		if _, err := s.current.Write(line); err != nil || iteration < iterations-1 {
			return errors.Join(err, ctx.Err())
		}
		s.writeTimes()
		return s.current.finish()
	})
}

func (s *stanWriter) create(name string) (err error) {
	s.files = append(s.files, name)
	s.current, err = createPendingFile(filepath.Join(s.dir, name), s.mode)
	return err
}

func (s *stanWriter) writeNames(names []string) error {
	if err := s.create(nameMap); err != nil {
		return err
	}
	table := tablewriter.New(s.current, tablewriter.JSON, "stan", "variable")
	for _, c := range s.columns {
		table.Row(tablewriter.Label(c.shown()), tablewriter.Label(names[c.variable]))
	}
	return errors.Join(table.Close(), s.current.finish())
}

// header has the lines without which cmdstanr or cmdstanpy refuses a file. The version is that of
// the layout followed, and the mass matrix is a placeholder: the sampler's own is not over these variables.
const header = `# stan_version_major = 2
# stan_version_minor = 36
# stan_version_patch = 0
# model = gpusample
# method = sample
# num_samples = %d
# num_warmup = %d
# save_warmup = 0
# thin = 1
# algorithm = hmc
# engine = nuts
# max_depth = %d
# metric = diag_e
# id = %d
# seed = %d
%s
# Adaptation terminated
# Step size = %g
# Diagonal elements of inverse mass matrix:
# %s1
`

func (s *stanWriter) writeHeader(chain, iterations int, stepSize float64) {
	names := slices.Clone(store.StatsNames[:])
	for _, c := range s.columns {
		names = append(names, c.header())
	}
	warmup := max(s.Warmup, 1) // cmdstanpy refuses 0
	fmt.Fprintf(s.current, header, iterations, warmup, s.MaxDepth, chain+1, s.Seed,
		strings.Join(names, ","), stepSize, strings.Repeat("1, ", max(len(s.columns)-1, 0)))
}

// stansummary wants each number to start in column 18, and cmdstanpy wants no exponent.
const times = `# 
#  Elapsed Time: %.3f seconds (Warm-up)
#                %.3f seconds (Sampling)
#                %.3f seconds (Total)
# 
`

func (s *stanWriter) writeTimes() {
	fmt.Fprintf(s.current, times, s.Seconds.Warmup, s.Seconds.Sampling, s.Seconds.Warmup+s.Seconds.Sampling)
}

func (s *stanWriter) appendRow(line []byte, stat *store.Stats, values []float64) []byte {
	for _, x := range stat.Values() {
		line = append(strconv.AppendFloat(line, x, 'g', -1, 64), ',')
	}
	for i := range s.columns {
		line = append(strconv.AppendFloat(line, values[s.columns[i].variable], 'g', -1, 64), ',')
	}
	line[len(line)-1] = '\n'
	return line
}
