# Writes the fixture of typed_test.go with R's arrow. Run it in this directory.
arrow::write_parquet(data.frame(
  dose = factor(c("high", "low", NA, "mid"), c("low", "unused", "mid", "high"), ordered = TRUE),
  variety = factor(c(100, 30, NA, 4), c(30, 5, 4, 100)),
  zip = c("10", "9", NA, "1.50"),
  day = as.POSIXct(c("2024-01-31", "2024-02-01", NA, "2024-07-01"), tz = "Europe/Paris"),
  delay = as.difftime(c(1, 2, NA, 3), units = "secs")
), "typed_r.parquet")
