version: "2"
linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - gocritic
    - misspell
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        # The numerical core knows nothing of formulas, models or fits. Its tests may use them, and a
        # family's call is read and printed in R's syntax.
        numerical-core:
          files: ["**/nuts/*.go", "**/likelihood/*.go", "**/family/*.go", "**/cpu/*.go", "**/gpu/*.go", "**/kernels/*.go", "**/internal/linpred/*.go", "**/internal/sparse/*.go", "**/internal/whiten/*.go", "!**/family/{parse,choice}.go", "!$test"]
          list-mode: lax
          allow:
            - gpusample/internal/autodiff
            - gpusample/internal/hugepage
            - gpusample/internal/inputerr
            - gpusample/internal/linpred
            - gpusample/internal/mspline
            - gpusample/internal/opencl
            - gpusample/internal/parallel
            - gpusample/internal/partition
            - gpusample/internal/slurm
            - gpusample/internal/sparse
            - gpusample/internal/special
            - gpusample/internal/stream
            - gpusample/internal/transform
            - gpusample/internal/univariate
            - gpusample/internal/vec
          deny:
            - pkg: gpusample/internal/
        # The sampler takes any log density.
        nuts:
          files: ["**/nuts/*.go", "!$test"]
          deny:
            - pkg: gpusample/likelihood
            - pkg: gpusample/family
            - pkg: gpusample/cpu
            - pkg: gpusample/gpu
        # Only gpu, and the tests that inject driver faults, see OpenCL.
        opencl:
          files: ["$all", "!**/gpu/*.go", "!**/kernels/*.go", "!**/internal/opencl/*.go", "!**/internal/{integration,multidevice,predict}/*_test.go"]
          deny:
            - pkg: gpusample/kernels
            - pkg: gpusample/internal/opencl
        # Data and formulas come before terms and models.
        design:
          files: ["**/internal/table/*.go", "**/internal/formula/*.go", "**/internal/design/*.go", "!$test"]
          deny:
            - pkg: gpusample/internal/term
            - pkg: gpusample/internal/model
            - pkg: gpusample/internal/initialize
        # Terms come before the model.
        term:
          files: ["**/internal/term/*.go", "!$test"]
          deny:
            - pkg: gpusample/internal/model
            - pkg: gpusample/internal/initialize
        # The model depends on neither a backend nor the sampler.
        model:
          files: ["**/internal/table/*.go", "**/internal/formula/*.go", "**/internal/design/*.go", "**/internal/term/*.go", "**/internal/model/*.go", "!$test"]
          deny:
            - pkg: gpusample/cpu
            - pkg: gpusample/gpu
            - pkg: gpusample/nuts
            - pkg: gpusample/internal/initialize
        # What defines and initialises a model knows nothing of runs or saved fits.
        before-run:
          files: ["**/internal/table/*.go", "**/internal/formula/*.go", "**/internal/design/*.go", "**/internal/term/*.go", "**/internal/model/*.go", "**/internal/initialize/*.go", "!$test"]
          deny:
            - pkg: gpusample/internal/run
            - pkg: gpusample/internal/savedfit
            - pkg: gpusample/internal/store
            - pkg: gpusample/internal/loader
            - pkg: gpusample/internal/config
            - pkg: gpusample/internal/backend
            - pkg: gpusample/internal/stopping
            - pkg: gpusample/internal/check
            - pkg: gpusample/internal/loo
            - pkg: gpusample/internal/profile
            - pkg: gpusample/internal/report
            - pkg: gpusample/internal/summary
            - pkg: gpusample/internal/predict
            - pkg: gpusample/internal/export
        # A run and its files know nothing of the commands that use them.
        run:
          files: ["**/internal/run/*.go", "**/internal/savedfit/*.go", "**/internal/store/*.go", "**/internal/loader/*.go", "**/internal/config/*.go", "**/internal/backend/*.go", "**/internal/stopping/*.go", "!$test"]
          deny:
            - pkg: gpusample/internal/check
            - pkg: gpusample/internal/loo
            - pkg: gpusample/internal/profile
            - pkg: gpusample/internal/report
            - pkg: gpusample/internal/summary
            - pkg: gpusample/internal/predict
            - pkg: gpusample/internal/export
        # A saved fit is read without the sampling loop.
        saved-fit:
          files: ["**/internal/savedfit/*.go", "**/internal/store/*.go", "**/internal/predict/*.go", "**/internal/psis/*.go", "**/internal/loo/*.go", "**/internal/summary/*.go", "**/internal/report/*.go", "**/internal/export/*.go", "!$test"]
          deny:
            - pkg: gpusample/internal/run
            - pkg: gpusample/internal/backend
        # The public API is the outermost layer.
        root:
          files: ["**/internal/**", "!**/internal/calibrate/*.go", "!**/internal/integration/*_test.go"]
          deny:
            - pkg: gpusample$
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
