// Command simulate writes the data of one example into a directory. All of it is invented, and the seed is fixed.
//
//	go run ./examples/simulate poll|campaign|drift|disease|experiment DIR
package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// tables are the files of an example, by name. Each starts with its header.
type tables map[string][][]string

func (t tables) add(file string, cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = fmt.Sprint(cell)
	}
	t[file] = append(t[file], row)
}

var examples = map[string]func(*rand.Rand) tables{"poll": poll, "campaign": campaign, "drift": simulateDrift, "disease": simulateDisease, "experiment": experiment}

func main() {
	if len(os.Args) != 3 || examples[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: simulate poll|campaign|drift|disease|experiment DIR")
		os.Exit(2)
	}
	if err := write(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "simulate:", err)
		os.Exit(1)
	}
}

func write(example, dir string) error {
	err := os.MkdirAll(dir, 0o777)
	for name, rows := range examples[example](rand.New(rand.NewPCG(1, 2))) {
		var text bytes.Buffer
		err = errors.Join(err, csv.NewWriter(&text).WriteAll(rows), os.WriteFile(filepath.Join(dir, name), text.Bytes(), 0o666))
	}
	return err
}
