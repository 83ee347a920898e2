testthat::test_check("gpusample")
