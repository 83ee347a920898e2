package modeltest

func init() {
	Models = append(Models,
		"gaussian: y ~ f + mo(level) * x + (mo(level) | h); sigma ~ mo(rating) @ b ~ normal(0, 1) @ simo_molevel1 ~ dirichlet(1, 2, 3, 4)",
		`poisson: count ~ mo(level, id = "a") * f + mo(level, id = "a"):mo(rating) @ b ~ normal(0, 1) @ prior(dirichlet(2, 1, 1, 2), class = simo, coef = a) @ bsp_molevelidEQa ~ normal(0, 1), lb = 0`,
		"gaussian: y ~ me(x, 0.3) * me(share, w / 200) + me(level, 0.5, gr = g) + (1 | h) @ b ~ normal(0, 1) @ corme ~ lkj(2)",
		"gaussian: y ~ me(x, 0.3) * f + me(level, 0.5, gr = g)",
		"gaussian: bf(share ~ mi(y) + mi(positive)) + bf(y | mi(w / 40) ~ x) + bf(positive | mi() ~ f, family = lognormal)",
	)
}
