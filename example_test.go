package gpusample_test

import (
	"context"
	"fmt"
	"log"

	"gpusample"
)

func ExampleRun() {
	spec, err := gpusample.ReadSpec("testdata/doses.toml")
	if err != nil {
		log.Panic(err)
	}
	fit, err := gpusample.Run(context.Background(), spec, gpusample.Options{}) // set Out to keep the fit
	if err != nil {
		log.Panic(err)
	}
	defer fit.Close()
	rows, err := fit.Summarise(context.Background(), gpusample.SummaryOptions{Expressions: []string{"b_dose > 0"}})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(fit.Names(), fit.Trusted())
	fmt.Printf("P(%s) = %.2f\n", rows[0].Name, rows[0].Mean)
	// Output:
	// [b_Intercept b_dose] true
	// P(b_dose > 0) = 1.00
}

func ExampleRun_inMemory() {
	spec := gpusample.Spec{Formula: "cbind(red, green, blue) ~ 1", Family: "multinomial", Priors: []string{"alpha ~ dirichlet(1, 1, 1)"}}
	votes := gpusample.Columns{"red": []int{260, 239}, "green": []int{140, 159}, "blue": []int{95, 104}}
	fit, err := gpusample.Run(context.Background(), spec, gpusample.Options{Table: votes})
	if err != nil {
		log.Panic(err)
	}
	defer fit.Close()
	rows, err := fit.Summarise(context.Background(), gpusample.SummaryOptions{})
	if err != nil {
		log.Panic(err)
	}
	for _, row := range rows {
		fmt.Printf("%s %.2f\n", row.Name, row.Mean)
	}
	// Output:
	// alpha[red] 0.50
	// alpha[green] 0.30
	// alpha[blue] 0.20
}

func ExampleOpen() {
	fit, err := gpusample.Open("testdata/format-1/gaussian/fit")
	if err != nil {
		log.Panic(err)
	}
	defer fit.Close()
	draws, err := fit.Variable("b_x")
	if err != nil {
		log.Panic(err)
	}
	fmt.Printf("%s: %d draws of b_x, the last %.3f\n", fit.Model.Formula, len(draws), draws[len(draws)-1])
	// Output: y ~ x + (1 | g): 300 draws of b_x, the last 0.566
}

func ExampleFit_Predict() {
	fit, err := gpusample.Open("testdata/format-1/gaussian/fit")
	if err != nil {
		log.Panic(err)
	}
	defer fit.Close()
	newRows := gpusample.Columns{"x": []float64{2}, "g": []string{"south"}}
	prediction, err := fit.Predict(context.Background(), gpusample.PredictOptions{Table: newRows})
	if err != nil {
		log.Panic(err)
	}
	for p := range prediction.All() {
		fmt.Printf("row %d: %.2f ± %.2f\n", p.Row, p.Mean, p.SD)
	}
	// Output: row 1: 3.96 ± 0.18
}
