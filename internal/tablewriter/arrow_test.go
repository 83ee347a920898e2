package tablewriter

import (
	"bytes"
	"math"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"
)

func TestArrowKeepsTypesAndValues(t *testing.T) {
	var out bytes.Buffer
	table := New(&out, Arrow, "label", "count", "number", "mixed")
	table.Row(Label("=a"), Count(3), Fixed(0.125, 1), Number(1.5))
	table.Row(Label(""), Number(math.NaN()), Number(math.Inf(1)), Label("b"))
	table.Row(Label("007"), Count(-1), Number(math.NaN()), Number(math.NaN()))
	if err := table.Close(); err != nil {
		t.Fatal(err)
	}
	reader, err := ipc.NewFileReader(bytes.NewReader(out.Bytes()))
	if err != nil {
		t.Fatal(err)
	}
	batch, err := reader.Read()
	if err != nil {
		t.Fatal(err)
	}
	for i, expected := range []string{
		`label large_utf8 ["=a" (null) "007"]`, `count int64 [3 (null) -1]`, `number float64 [0.125 +Inf (null)]`, `mixed large_utf8 ["1.5" "b" (null)]`,
	} {
		if actual := batch.ColumnName(i) + " " + batch.Column(i).DataType().Name() + " " + batch.Column(i).String(); actual != expected {
			t.Errorf("column %d is %s, expected %s", i, actual, expected)
		}
	}
}
