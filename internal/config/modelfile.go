package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gpusample/internal/inputerr"
	"gpusample/internal/table"
)

const maxModelFileBytes = 16 << 20 // bytes

var (
	modelKeys = []string{
		"data", "formula", "family", "priors", "columns", "data2", "likelihood", "prior_only", "seed", "ess", "chains", "warmup", "draws",
		"delimiter", "decimal", "na", "skip",
	}
	columnKeys = []string{"levels", "reference", "contrasts", "ordered"}
)

// A modelFile is a Spec as people write it: a list may be one item, and a level a number or a date.
type modelFile struct {
	Data, Formula, Family, Likelihood string
	Delimiter, Decimal                string
	Skip                              int
	Priors, NA                        any
	Data2                             map[string]string
	Columns                           map[string]struct {
		Levels, Reference any
		Contrasts         string
		Ordered           bool
	}
	PriorOnly                  bool `toml:"prior_only" json:"prior_only"`
	Seed                       *uint64
	ESS, Chains, Warmup, Draws *int
}

// ReadSpec reads a model file, which is TOML unless path ends in .json. The paths of its data and matrices are taken
// relative to the file.
func ReadSpec(path string) (Spec, error) {
	text, err := readModelFile(path)
	if err != nil {
		return Spec{}, inputerr.Errorf("cannot read the model file: %w", err)
	}
	var file modelFile
	var decodeErr error
	if strings.EqualFold(filepath.Ext(path), ".json") {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		decodeErr = decoder.Decode(&file)
	} else if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&file); err != nil {
		return Spec{}, explainTOML(path, text, err)
	} else {
		decodeErr = checkDuplicateKeys(text)
	}
	spec, err := file.buildSpec()
	if err = cmp.Or(decodeErr, err); err != nil {
		return Spec{}, inputerr.Errorf("%s: %w", path, err)
	}
	resolvePath := func(file string) string {
		if file == "" || file == table.Stdin || filepath.IsAbs(file) {
			return file
		}
		return filepath.Join(filepath.Dir(path), file)
	}
	spec.Data = resolvePath(spec.Data)
	for name, file := range spec.Data2 {
		spec.Data2[name] = resolvePath(file)
	}
	return spec, nil
}

func readModelFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxModelFileBytes+1))
	if len(text) > maxModelFileBytes {
		err = fmt.Errorf("%s is over the limit of %d MB; is this the data?", path, maxModelFileBytes>>20)
	}
	return text, err
}

// checkDuplicateKeys finds keys that differ only in case, of which the decoder would keep the last.
func checkDuplicateKeys(text []byte) error {
	var keys map[string]any
	if err := toml.Unmarshal(text, &keys); err != nil {
		return err
	}
	seen := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if other, isDuplicate := seen[strings.ToLower(key)]; isDuplicate {
			return fmt.Errorf("%s and %s are the same key; keep one", other, key)
		}
		seen[strings.ToLower(key)] = key
	}
	return nil
}

func (f *modelFile) buildSpec() (Spec, error) {
	var errs []error
	count := func(key string, n *int) int {
		if n != nil && *n < 1 {
			errs = append(errs, fmt.Errorf("%s is %d, and must be 1 or more; leave it out for the default", key, *n))
		}
		return *cmp.Or(n, new(0))
	}
	list := func(key string, value any) []string {
		items, ok := formatItems(value)
		if !ok {
			errs = append(errs, fmt.Errorf(`%s must be a list such as ["text", "text"]`, key))
		}
		return items
	}
	spec := Spec{
		Data: f.Data, Data2: f.Data2, Formula: f.Formula, Family: f.Family, Priors: list("priors", f.Priors), Likelihood: f.Likelihood, PriorOnly: f.PriorOnly,
		Seed: *cmp.Or(f.Seed, new(uint64)), SeedSet: f.Seed != nil,
		ESS: count("ess", f.ESS), Chains: count("chains", f.Chains), Warmup: count("warmup", f.Warmup), Draws: count("draws", f.Draws),
	}
	spec.DataFormat = DataFormat{Delimiter: f.Delimiter, Decimal: f.Decimal, NA: list("na", f.NA), Skip: f.Skip}
	if f.NA != nil && spec.NA == nil { // na = []: only an empty cell is missing
		spec.NA = []string{""}
	}
	if len(f.Columns) > 0 {
		spec.Columns = map[string]Levels{}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Columns)) {
		column := f.Columns[name]
		reference, ok := formatItems(column.Reference)
		if !ok || len(reference) > 1 {
			errs = append(errs, fmt.Errorf("the reference of %s must be one level", name))
		}
		spec.Columns[name] = Levels{Levels: list("the levels of "+name, column.Levels), Reference: cmp.Or(reference...), Contrasts: column.Contrasts, Ordered: column.Ordered}
	}
	if strings.ContainsAny(f.Data, "\b\t\n\f\r") { // "data\new.csv"
		errs = append(errs, fmt.Errorf("data is %q; %s", f.Data, BackslashAdvice))
	}
	for _, name := range slices.Sorted(maps.Keys(f.Data2)) {
		if slices.Contains(modelKeys, name) { // it would otherwise be an unused matrix
			errs = append(errs, fmt.Errorf("the key %s is under [data2]; move it above that line", name))
		}
	}
	return spec, cmp.Or(errs...)
}

// BackslashAdvice is the remedy for a path with backslashes.
const BackslashAdvice = "write a path with /, which works on every system"

// formatItems formats a value, or each item of a list.
func formatItems(value any) (formatted []string, ok bool) {
	items, isList := value.([]any)
	if !isList && value != nil {
		items = []any{value}
	}
	for _, item := range items {
		switch item := item.(type) {
		case float64:
			formatted = append(formatted, strconv.FormatFloat(item, 'f', -1, 64))
		case string, int64, bool, toml.LocalDate:
			formatted = append(formatted, fmt.Sprint(item))
		default:
			return nil, false
		}
	}
	return formatted, true
}

func explainTOML(path string, text []byte, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, column := unknown.Errors[0].Position()
		key := unknown.Errors[0].Key()
		return inputerr.Errorf("%s:%d:%d: unknown key %q%s", path, line, column, strings.Join(key, "."), suggestKey(key[len(key)-1]))
	}
	location, cause, hint := path, strings.TrimPrefix(err.Error(), "toml: "), ""
	if strings.Contains(cause, "struct field") || strings.Contains(cause, "cannot decode") { // it goes on in Go's terms
		cause = "this key takes another kind of value"
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := syntax.Position()
		location, hint = fmt.Sprintf("%s:%d:%d", path, line, column), `; write key = "text", key = 123, key = true or key = ["text", "text"]`
		switch source := strings.Split(string(text), "\n")[min(line-1, bytes.Count(text, []byte("\n")))]; {
		case strings.ContainsAny(source, "“”‘’"):
			hint = `; replace the curly quotes by straight ones (")`
		case strings.Contains(source, `\`):
			hint = "; " + BackslashAdvice
		}
	}
	return inputerr.Errorf("%s: %s%s", location, cause, hint)
}

func suggestKey(key string) string {
	known := slices.Concat(modelKeys, columnKeys)
	if slices.Contains(known, key) {
		return "; levels, reference, contrasts and ordered go under [columns.NAME], and all other keys above the first of those"
	}
	return cmp.Or(inputerr.Suggest(key, known), "; the keys are "+strings.Join(modelKeys, ", "))
}
