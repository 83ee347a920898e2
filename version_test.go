package gpusample

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// R's metadata cannot refer to the file VERSION.
func TestRPackageHasTheReleaseVersion(t *testing.T) {
	description, err := os.ReadFile("r/DESCRIPTION")
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.FieldsFunc(string(description), func(r rune) bool { return r == '\r' || r == '\n' })
	if expected := "Version: " + Version; !slices.Contains(lines, expected) {
		t.Errorf("r/DESCRIPTION lacks the line %q", expected)
	}
}
