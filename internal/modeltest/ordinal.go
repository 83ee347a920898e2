package modeltest

func init() {
	Models = append(Models,
		"sratio: rating ~ x + (1 | g)",
		"cratio(probit): rating ~ level + cs(x + f) + (cs(1) | p | h) + (0 + x | p | h)",
		"acat(threshold = equidistant): rating ~ f + cs(x); disc ~ x + (1 | h) @ b ~ normal(0, 1) @ delta ~ normal(0, 1)",
		"cumulative: rating ~ x + (1 | p | h); disc ~ 0 + f + (1 | p | h) @ b_disc ~ normal(0, 1) @ b ~ normal(0, 1), lb = 0",
		"cumulative(threshold = equidistant): rating | thres(4, gr = f) ~ x + (1 | g)",
		"cumulative(probit): rating | thres(gr = f) ~ x; disc ~ 0 + x",
		"acat(cloglog): rating | thres(gr = h) ~ x",
		"categorical(refcat = 3): rating ~ x + (1 | p | h); mu2 ~ f + (1 | p | h)",
	)
}
