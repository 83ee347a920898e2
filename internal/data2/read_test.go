package data2

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"gpusample/internal/inputerr"
	"gpusample/internal/table"
)

// readText reads a file whose lines are separated by " / ".
func readText(t *testing.T, text string) (*Matrix, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "m.csv")
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, " / ", "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path, table.Format{})
}

func TestSpellingsOfOneGraphAreEqual(t *testing.T) {
	expected := &Matrix{Levels: []string{"1", "2", "3", "4"}, Rows: []int32{1, 2}, Columns: []int32{0, 1}, Values: []float64{1, 1}}
	for name, text := range map[string]string{
		"write.csv":           `"","1","2","3","4" / "1",0,1,0,0 / "2",1,0,1,0 / "3",0,1,0,0 / "4",0,0,0,0`,
		"write.table":         `"1","2","3","4" / "1",0,1,0,0 / "2",1,0,1,0 / "3",0,1,0,0 / "4",0,0,0,0`,
		"only row names":      `"","V1","V2","V3","V4" / "2",0,1,1,0 / "1",1,0,0,0 / "3",1,0,0,0 / "4",0,0,0,0`,
		"only a header":       "2,1,3,4 / 0,1,1,0 / 1,0,0,0 / 1,0,0,0 / 0,0,0,0",
		"permuted columns":    "region;4;3;1;2 / 1;0;0;0;1 / 2;0;1;1;0 / 3;0;0;0;1 / 4;0;0;0;0",
		"logical":             ",1,2,3,4 / 1,False,True,False,False / 2,True,False,True,False / 3,False,True,False,False / 4,False,False,False,False",
		"each edge once":      "from,to / 1,2 / 3,2 / 4,",
		"each edge twice":     "from,to / 1,2 / 2,1 / 3,2 / 2,3 / 4,NA",
		"values and an index": ",i,j,x / 0,1,2,1 / 1,2,3,1 / 2,4,4,0",
	} {
		if got, err := readText(t, text); err != nil || !reflect.DeepEqual(got, expected) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestSmallMatrixIsNoEdgeList(t *testing.T) {
	expected := &Matrix{Levels: []string{"a", "b"}, Rows: []int32{0, 1, 1}, Columns: []int32{0, 0, 1}, Values: []float64{2, 0.5, 1}}
	for _, text := range []string{",b,a / b,1,0.5 / a,0.5,2", "state;a;b / a;2;0,5 / b;0,5;1", "from,to,value / a,a,2 / a,b,0.5 / b,b,1"} {
		if got, err := readText(t, text); err != nil || !reflect.DeepEqual(got, expected) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

func TestInvalidFilesAreRefused(t *testing.T) {
	for text, expected := range map[string]string{
		",a,b / a,0,1 / b,0,0":                           `not symmetric: ["b", "a"] is both 0 and 1`,
		",a,b / a,1,0.5 / b,0.4,1":                       "is both 0.4 and 0.5",
		",a,b / a,1, / b,0.4,1":                          `["a", "b"] is missing`,
		",a,c / a,1,0 / b,0,1":                           `the column "c" has no row`,
		",a,b,c,d / a,1,0,0,0 / b,0,1,0,0":               "2 rows and 4 columns",
		"from,to / a,b / b,a / b,c":                      `lists ["b", "c"] but not ["c", "b"]`,
		"from,to,value / a,b,1 / a,b,2":                  "listed as both 1 and 2",
		"from,to / a,b / ,c":                             `m.csv:3: column "from" is missing`,
		"north,south / south,east / east,west / west,up": `the header has the level "south"`,
	} {
		if _, err := readText(t, text); !errors.Is(err, inputerr.ErrInput) || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected an input error with %s", text, err, expected)
		}
	}
}

func TestInvalidMatricesAreRefused(t *testing.T) {
	for _, c := range []struct {
		text     string
		check    func(*Matrix) error
		expected string
	}{
		{",a,b / a,1,2 / b,2,1", (*Matrix).CheckCovariance, "eigenvalues range from -1 to 3"},
		{",a,b / a,1,1 / b,1,1", (*Matrix).CheckCovariance, "not positive definite"},
		{",a,b / a,0,1 / b,1,0", (*Matrix).CheckCovariance, `the variance ["a", "a"] is 0`},
		{",a,b / a,1,1 / b,1,0", (*Matrix).CheckAdjacency, "not its own neighbour"},
		{",a,b / a,0,-1 / b,-1,0", (*Matrix).CheckAdjacency, "is -1"},
		{",a,b / a,0,0 / b,0,0", (*Matrix).CheckAdjacency, "none of its 2 regions"},
	} {
		m, err := readText(t, c.text)
		if err != nil {
			t.Fatal(err)
		}
		if err := c.check(m); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%s: got %v, expected %s", c.text, err, c.expected)
		}
	}
}
