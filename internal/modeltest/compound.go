package modeltest

func init() {
	Models = append(Models,
		"zero_inflated_negbinomial: count ~ x + (1 | p | g); zi ~ (1 | p | g)",
		"hurdle_lognormal: positive * binary ~ f + (1 | g); sigma ~ f; hu ~ x",
		"zero_one_inflated_beta: round(share * 4) / 4 ~ x + (1 | h); coi ~ x",
		"dirichlet_multinomial: cbind(a, b, c) ~ x + (1 | p | h); phi ~ f",
		"dirichlet: cbind(a / (a + b + c), b / (a + b + c), c / (a + b + c)) ~ f + (1 | h)",
		"negbinomial: count | rate(w) ~ f + (1 | h)",
		"cox: positive | bhaz(df = 6) ~ x + (1 | g) @ sbhaz ~ dirichlet(1, 2, 3, 1, 2, 3)",
	)
}
