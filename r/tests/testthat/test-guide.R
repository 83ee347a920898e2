test_that("the guide's code runs", {
  # R CMD check runs a copy of the tests, outside the repository.
  path <- Sys.getenv("GPUSAMPLE_R_GUIDE", test_path("../../../docs/r.md"))
  skip_if(!file.exists(path) && !nzchar(Sys.getenv("CI")), "docs/r.md is not beside the package")
  text <- paste(readLines(path, encoding = "UTF-8"), collapse = "\n")
  blocks <- regmatches(text, gregexpr("(?s)(?<=```r\n).*?(?=```)", text, perl = TRUE))[[1]]
  environment <- new.env()
  withr::local_pdf(NULL)
  withr::local_options(gpusample.device = "cpu")
  capture.output(suppressMessages(suppressWarnings(
    source(exprs = str2expression(blocks), local = environment, print.eval = TRUE)
  )))
  expect_equal(fixef(environment$fit)["Days", "Estimate"], 10.4, tolerance = 0.03)
  expect_s3_class(environment$walk, "gpusample_fit")
  expect_length(c(environment$fit$gpusample$problems, environment$walk$gpusample$problems), 0)
})
