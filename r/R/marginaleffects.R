# marginaleffects looks up the arguments of a model, such as re_formula, by its first class, and warns of all others.
# This hands it a plain brmsfit. Its generic is not exported, so NAMESPACE cannot rely on it.

convert_for_marginaleffects <- function(model, ...) {
  if (has_exact_process(model)) { # its predictions need the subclass
    return(model)
  }
  get("sanitize_model_specific", asNamespace("marginaleffects"))(remove_subclass(model), ...)
}

register_with_marginaleffects <- function(...) {
  namespace <- asNamespace("marginaleffects")
  if (exists("sanitize_model_specific", namespace, inherits = FALSE)) {
    registerS3method("sanitize_model_specific", "gpusample_brmsfit", convert_for_marginaleffects, namespace)
  }
}

.onLoad <- function(libname, pkgname) {
  setHook(packageEvent("marginaleffects", "onLoad"), register_with_marginaleffects)
  if (isNamespaceLoaded("marginaleffects")) {
    register_with_marginaleffects()
  }
}
