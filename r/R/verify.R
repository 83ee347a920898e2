# Checks that brms and the binary compute the same likelihood from the draws.

compared_draw_count <- 5
compared_row_count <- 50
max_row_count_for_all <- 2000
# Below this log density, brms's differences of CDFs lose their digits.
tail_log_density <- -15

verify_brmsfit <- function(fit, draws, sampled, model) {
  attr(fit$data, "old_order") <- NULL # the binary has the rows in brms's order
  # brms computes a few rows only as new data. That differs for series, latent values and the like, so all rows decide.
  if (nrow(fit$data) > max_row_count_for_all) {
    if (tryCatch(compare_log_lik(fit, draws, sampled, select_rows(fit)) == "", error = function(error) FALSE)) {
      return()
    }
  }
  difference <- tryCatch(compare_log_lik(fit, draws, sampled), gpusample_error = function(error) {
    # brms needs a further package for some densities, such as RWiener, and the binary has none for mi(sdy).
    tryCatch(compare_linear_predictors(fit, draws, sampled, model), gpusample_brms_error = function(error) {
      warning("The fit was not compared with brms's likelihood, which failed: ", conditionMessage(error), call. = FALSE)
      ""
    })
  })
  if (nzchar(difference)) {
    raise_error(
      "brms and gpusample disagree on this model, so brms's post-processing would be wrong: ", difference,
      ". Please report it.",
      class = "gpusample_mismatch_error"
    )
  }
}

select_rows <- function(fit) unique(round(seq(1, nrow(fit$data), length.out = compared_row_count)))

call_brms <- function(expression) {
  tryCatch(suppressMessages(suppressWarnings(expression)), error = function(error) {
    raise_error(conditionMessage(error), class = "gpusample_brms_error")
  })
}

# brms's R code has the exact probit in place of probit_approx.
choose_tolerance <- function(fit) {
  links <- unlist(lapply(list_responses(fit$formula), function(response) response$family$link))
  if ("probit_approx" %in% links) 0.1 else 1e-5
}

# Returns a description of the first difference, or "".
compare_log_lik <- function(fit, draws, sampled, rows = NULL) {
  flags <- format_flags(list(`max-draws` = compared_draw_count, rows = rows, out = "log_lik.arrow"))
  run_binary(c("export", "--fit", sampled$directory, "--log-lik", "--force", flags), sampled$workspace)
  expected <- read_draws(file.path(sampled$workspace, "log_lik.arrow"))
  fit$fit <- build_stanfit(draws[attr(expected, "draw_ids"), , drop = FALSE])
  newdata <- NULL
  if (!is.null(rows)) { # brms would also rebuild the design of all fitted rows
    is_text <- vapply(fit$data, is.character, TRUE)
    fit$data[is_text] <- lapply(fit$data[is_text], convert_to_factor)
    newdata <- fit$data <- fit$data[rows, , drop = FALSE]
  }
  has_separate_responses <- brms::is.mvbrmsformula(fit$formula) && !fit$formula$rescor
  differences <- vapply(if (has_separate_responses) fit$formula$responses else list(NULL), function(response) {
    actual <- call_brms(log_lik(fit, newdata = newdata, resp = response, cores = 1))
    suffix <- paste0(if (has_separate_responses) ",", response, "]")
    own <- expected[, endsWith(colnames(expected), suffix), drop = FALSE]
    # A row outside subset() is absent in brms. One with an imputed response is NA there, and NA or 0 in the binary.
    is_observed <- !is.na(own[1, ])
    if (ncol(actual) == ncol(own)) {
      is_observed <- is_observed & !(is.na(actual[1, ]) & own[1, ] == 0)
      actual <- actual[, is_observed, drop = FALSE]
    }
    describe_difference(actual, own[, is_observed, drop = FALSE], choose_tolerance(fit), allows_tails = TRUE)
  }, "")
  c(differences[nzchar(differences)], "")[1]
}

compare_linear_predictors <- function(fit, draws, sampled, model) {
  arguments <- c("predict", "--fit", sampled$directory, "--type", "linpred", "--save-draws", "linpred.arrow")
  newdata <- NULL
  if (nrow(fit$data) > max_row_count_for_all) {
    newdata <- fit$data[select_rows(fit), , drop = FALSE]
    write_columns(lapply(model$columns, `[`, select_rows(fit)), file.path(sampled$workspace, "newdata"))
    arguments <- c(arguments, "--data", "newdata")
  }
  run_binary(arguments, sampled$workspace)
  draw_ids <- seq_len(min(compared_draw_count, nrow(draws)))
  expected <- read_draws(file.path(sampled$workspace, "linpred.arrow"))[draw_ids, , drop = FALSE]
  fit$fit <- build_stanfit(draws[draw_ids, , drop = FALSE])
  actual <- call_brms(posterior_linpred(fit, newdata = newdata))
  if (length(dim(actual)) == 3) { # gpusample's columns have the response or category varying fastest
    actual <- matrix(aperm(actual, c(1, 3, 2)), nrow(actual))
  }
  if (identical(dim(actual), dim(expected))) {
    is_simulated <- rep_len(has_simulated_predictions(fit$formula), ncol(expected))
    is_compared <- !is_simulated & !is.na(expected[1, ])
    actual <- actual[, is_compared, drop = FALSE]
    expected <- expected[, is_compared, drop = FALSE]
  }
  describe_difference(actual, expected, choose_tolerance(fit), allows_tails = FALSE)
}

# Says for each response whether the binary's predictions draw new latent values, which no comparison can match.
has_simulated_predictions <- function(bform) {
  responses <- list_responses(bform)
  has_noise <- vapply(responses, function(response) has_call_to(response$formula[[2]], c("mi", "resp_mi"), 1), TRUE)
  names <- c("me", if (any(has_noise)) "mi", series_functions)
  vapply(responses, function(response) {
    any(vapply(lapply(list_formulas(response), get_right_side), has_call_to, TRUE, names))
  }, TRUE)
}

describe_difference <- function(actual, expected, tolerance, allows_tails) {
  if (!identical(dim(actual), dim(expected))) {
    return(sprintf("brms has %d values per draw, and gpusample %d", ncol(actual), ncol(expected)))
  }
  is_close <- actual == expected | abs(actual - expected) <= tolerance * (1 + pmin(abs(actual), abs(expected)))
  is_close <- !is.na(is_close) & is_close
  # The exception for tails must not cover the densities of a response with a large scale.
  if (allows_tails) {
    is_in_tail <- expected < tail_log_density & (!is.finite(actual) | actual < tail_log_density)
    is_close <- is_close | is_in_tail & (!is.finite(actual) | mean(is_close[is.finite(actual)]) > 0.5)
  }
  if (all(is_close)) {
    return("")
  }
  index <- which(!is_close)[1]
  name <- colnames(expected)[col(expected)[index]]
  sprintf("%s is %.8g in brms and %.8g in gpusample", name, actual[index], expected[index])
}
