package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"golang.org/x/sync/errgroup"
)

var (
	older = fake{id: 1, chains: 2, iterations: 6, variables: 3}
	newer = fake{id: 2, chains: 3, iterations: 10, variables: 2}
)

func begin(t *testing.T, dir string, mode Mode) *Work {
	t.Helper()
	w, err := Begin(t.Context(), dir, mode, nil)
	must(t, err)
	t.Cleanup(func() { _ = w.Close() })
	return w
}

// interrupt leaves a checkpoint after the given number of iterations.
func (f fake) interrupt(t *testing.T, dir string, iterations int) {
	t.Helper()
	w := begin(t, dir, New)
	spool, err := w.Spool(f.names(), f.chains)
	must(t, err)
	must(t, errors.Join(w.SaveRequest([]byte(f.request())), w.SaveData(content([]byte(f.data()))),
		f.sample(spool, 0, iterations), w.Save(fmt.Append(nil, iterations)), w.Close()))
}

func TestAwkwardSizesComeBack(t *testing.T) {
	for _, f := range []fake{{1, 1, 1, 1}, {2, 1, 7, 8}, {3, 3, 9, 9}, {4, 8, 16, 17}, {5, 2, 9, 4099}} {
		for _, rows := range []int{3, 9, 1000} {
			shrink(t, 100*rows, rows)
			dir := filepath.Join(t.TempDir(), "fit")
			must(t, f.run(dir, New, nil))
			must(t, os.Rename(dir, dir+"-moved"))
			f.check(t, dir+"-moved")
		}
	}
}

func TestArrowsOwnReaderSeesTheDraws(t *testing.T) {
	shrink(t, 100, 7)
	dir := t.TempDir()
	must(t, newer.run(dir, New, nil))
	reader, err := ipc.NewFileReader(strings.NewReader(read(t, filepath.Join(dir, drawsFile))))
	must(t, err)
	draw := 0
	for b := range reader.NumRecords() {
		batch, err := reader.RecordBatch(b)
		must(t, err)
		for i := range int(batch.NumRows()) {
			index := func(k int) int { return int(batch.Column(k).(*array.Int32).Value(i)) }
			got := fmt.Sprint(index(0), index(1), index(2), batch.Column(4).(*array.Float64).Value(i))
			if want := fmt.Sprint(draw/10+1, draw%10+1, draw+1, newer.value(draw/10, draw%10, 1)); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
			draw++
		}
	}
	if draw != 30 {
		t.Errorf("%d draws, want 30", draw)
	}
}

func TestChainsWriteTogetherWithoutAllocating(t *testing.T) {
	shrink(t, 1000, 16)
	f := fake{1, 4, 200, 5}
	spool, err := begin(t, t.TempDir(), New).Spool(f.names(), f.chains)
	must(t, err)
	var group errgroup.Group
	for part := range 4 {
		group.Go(func() error { return f.sample(spool, 50*part, 50*part+50) })
	}
	must(t, group.Wait())
	f.checkDraws(t, spool.Draws(200))
	if spool.Draws(201).Read(0, 1, make([]float64, 804)) == nil {
		t.Error("read a draw that was never written")
	}
	values := make([]float64, 5)
	iteration := 200
	if n := testing.AllocsPerRun(100, func() { _ = spool.Write(0, iteration, &Stats{}, values); iteration++ }); n > 0 {
		t.Errorf("%v allocations per draw", n)
	}
}

func TestOverwritingSparesTheCheckpoint(t *testing.T) {
	shrink(t, 100, 5)
	dir := t.TempDir()
	older.interrupt(t, dir, older.iterations)
	restarted := older
	restarted.id = 9
	for _, step := range []struct {
		want fake
		save bool
	}{{older, false}, {older, true}, {restarted, false}} {
		w := begin(t, dir, Resume)
		spool, err := w.Spool(older.names(), older.chains)
		must(t, err)
		step.want.checkDraws(t, spool.Draws(older.iterations))
		must(t, restarted.sample(spool, 0, older.iterations))
		restarted.checkDraws(t, spool.Draws(older.iterations))
		if step.save {
			must(t, w.Save([]byte("restarted")))
		}
		must(t, w.Close())
	}
}

func TestResumeFindsWhatWasSaved(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "fit")
	expect := func(request, state, data string, finished bool) {
		t.Helper()
		w := begin(t, dir, Resume)
		found := ""
		if w.DataPath() != "" {
			found = read(t, w.DataPath())
		}
		if string(w.Request()) != request || string(w.Checkpoint()) != state || found != data || w.Finished() != finished {
			t.Fatalf("got %q, %q, %q, %v", w.Request(), w.Checkpoint(), found, w.Finished())
		}
		must(t, w.Close())
	}
	ask := func(mode Mode, request string) {
		w := begin(t, dir, mode)
		must(t, errors.Join(w.SaveRequest([]byte(request)), w.Close()))
	}
	expect("", "", "", false)
	older.interrupt(t, dir, 4)
	expect(older.request(), "4", older.data(), false)
	must(t, older.run(dir, Resume, nil))
	expect(older.request(), "6", older.data(), true)
	ask(Resume, "more")
	expect("more", "6", older.data(), false)
	ask(Force, "another")
	expect("another", "", "", false)
	older.check(t, dir)
}

func TestResumeRefusesAnotherModel(t *testing.T) {
	finished, unfinished := t.TempDir(), t.TempDir()
	must(t, older.run(finished, New, nil))
	older.interrupt(t, unfinished, 4)
	for _, dir := range []string{finished, unfinished} {
		w := begin(t, dir, Resume)
		_, err := w.Spool(newer.names(), older.chains)
		refused(t, err, "other variables")
		_, err = w.Spool(older.names(), newer.chains)
		refused(t, err, "number of chains")
	}
}

func TestTwoFitsCannotShareADirectory(t *testing.T) {
	dir := t.TempDir()
	first := begin(t, dir, New)
	for _, mode := range []Mode{New, Force, Resume} {
		_, err := Begin(t.Context(), dir, mode, nil)
		refused(t, err, "in use")
	}
	must(t, first.Close())
	begin(t, dir, New)
}

func TestRefusalsTouchNothing(t *testing.T) {
	mine := func(name string) func(string) { return func(dir string) { write(t, dir, name, "{}") } }
	all := []Mode{New, Force, Resume}
	for _, c := range []struct {
		prepare func(dir string)
		modes   []Mode
		words   []string
	}{
		{func(dir string) { must(t, older.run(dir, New, nil)) }, []Mode{New}, []string{"holds a fit", "--force"}},
		{func(dir string) { older.interrupt(t, dir, 4) }, []Mode{New}, []string{"unfinished", "--resume", "--force"}},
		{mine("notes.txt"), all, []string{"not a fit directory"}},
		{mine(summaryFile), all, []string{"not a fit directory"}},
		{mine(dataFile), all, []string{"not a fit directory"}},
		{mine(manifestFile), all, []string{"not a fit directory"}},
		{func(dir string) { older.interrupt(t, dir, 4); mine(dataFile)(dir) }, all[1:], []string{"would be overwritten"}},
	} {
		dir := t.TempDir()
		c.prepare(dir)
		was := snapshot(t, dir)
		for _, mode := range c.modes {
			_, err := Begin(t.Context(), dir, mode, nil)
			refused(t, err, c.words...)
			if now := snapshot(t, dir); now != was {
				t.Fatalf("was\n%snow\n%s", was, now)
			}
		}
	}
	dir := t.TempDir()
	write(t, dir, "file", "mine")
	_, err := Begin(t.Context(), filepath.Join(dir, "file"), Force, nil)
	refused(t, err, "cannot be a fit directory")
}

func TestFinishSparesAFileThatAppearedMeanwhile(t *testing.T) {
	dir := t.TempDir()
	refused(t, older.run(dir, New, func(int) { write(t, dir, summaryFile, "mine") }), "would be overwritten")
	if got := read(t, filepath.Join(dir, summaryFile)); got != "mine" {
		t.Errorf("the file now holds %q", got)
	}
}

func TestForceReplacesOnlyTheFit(t *testing.T) {
	dir := t.TempDir()
	must(t, older.run(dir, New, nil))
	write(t, dir, "report.html", "mine")
	must(t, newer.run(dir, Force, func(int) { older.check(t, dir) }))
	newer.check(t, dir)
	entries, err := os.ReadDir(dir)
	must(t, err)
	if read(t, filepath.Join(dir, "report.html")) != "mine" || len(entries) != len(contentFiles)+2 {
		t.Errorf("the directory holds %v", entries)
	}
}

func TestDiscardLeavesThingsAsTheyWere(t *testing.T) {
	for _, mode := range []Mode{Force, Resume} {
		for _, prepare := range []func(string){
			func(string) {},
			func(dir string) { must(t, older.run(dir, New, nil)) },
			func(dir string) { older.interrupt(t, dir, 4) },
		} {
			root := t.TempDir()
			dir := filepath.Join(root, "new", "fit")
			prepare(dir)
			was := snapshot(t, root)
			must(t, begin(t, dir, mode).Close())
			w := begin(t, dir, mode)
			must(t, errors.Join(w.SaveRequest([]byte("bad")), w.SaveData(content([]byte("bad"))), w.Save([]byte("bad"))))
			w.Discard()
			must(t, w.Close())
			if now := snapshot(t, root); now != was {
				t.Fatalf("was\n%snow\n%s", was, now)
			}
		}
	}
}

func TestStagedDrawsGiveTheSameFile(t *testing.T) {
	shrink(t, 100, 3)
	f := fake{1, 3, 10, 70}
	expectedDirectory := t.TempDir()
	must(t, f.run(expectedDirectory, New, nil))
	for name, c := range map[string]struct {
		staged fake
		reads  [][2]int
	}{
		"whole":            {f, [][2]int{{40, 30}, {0, 40}}},
		"gaps and repeats": {f, [][2]int{{5, 10}, {5, 10}, {8, 30}, {9, 2}, {60, 3}}},
		"fewer iterations": {fake{1, 3, 7, 70}, [][2]int{{0, 70}}},
		"overwritten":      {fake{9, 3, 10, 70}, [][2]int{{0, 70}}},
	} {
		dir := t.TempDir()
		w := begin(t, dir, New)
		spool, err := w.Spool(f.names(), f.chains)
		must(t, errors.Join(err, w.SaveRequest([]byte(f.request())), w.SaveData(content([]byte(f.data()))), c.staged.sample(spool, 0, f.iterations)))
		draws, err := w.StageDraws(c.staged.iterations)
		must(t, err)
		for _, r := range c.reads {
			must(t, draws.Read(r[0], r[1], make([]float64, r[1]*f.chains*f.iterations)))
		}
		if c.staged.id != f.id {
			must(t, f.sample(spool, 0, f.iterations))
		}
		must(t, errors.Join(w.Finish(f.result()), w.Close()))
		f.check(t, dir)
		if read(t, filepath.Join(dir, drawsFile)) != read(t, filepath.Join(expectedDirectory, drawsFile)) {
			t.Errorf("%s: the file differs", name)
		}
	}
}

func TestConcatenatedDigestsMatchTheWhole(t *testing.T) {
	text := []byte(strings.Repeat("123456789", 1000))
	for _, cut := range []int{0, 1, 4096, len(text)} {
		if got, expected := concatenateDigests([]digest{computeDigest(text[:cut]), computeDigest(text[cut:])}), computeDigest(text); got != expected {
			t.Errorf("cut at %d: got %v, expected %v", cut, got, expected)
		}
	}
}

func TestBackgroundSaveHoldsTheDrawsBeforeIt(t *testing.T) {
	shrink(t, 300, 3)
	dir, overwritten := t.TempDir(), older
	overwritten.id = 9
	w := begin(t, dir, New)
	spool, err := w.Spool(older.names(), older.chains)
	must(t, errors.Join(err, older.sample(spool, 0, 6), w.StartSave([]byte("6")), overwritten.sample(spool, 0, 20), w.Close()))
	spool, err = begin(t, dir, Resume).Spool(older.names(), older.chains)
	must(t, err)
	older.checkDraws(t, spool.Draws(6))
}
