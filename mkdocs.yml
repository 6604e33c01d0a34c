site_name: ksc
site_dir: build-docs
strict: true
theme:
  name: readthedocs
  hljs_languages: [lisp, cmake, lua]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - Getting started:
      - install.md
      - python-tutorial.md
      - tutorial.md
      - editors.md
  - Python:
      - python-functions.md
      - python.md
      - jax.md
  - Knossos:
      - language.md
      - prelude.md
      - differentiation.md
      - command-line.md
  - C++, C and CUDA:
      - cpp.md
      - c.md
      - solvers.md
      - models.md
      - cuda-tutorial.md
      - cuda.md
  - Speed and accuracy:
      - performance.md
      - figures.md
      - maths.md
  - For contributors:
      - dev/architecture.md
      - dev/internals.md
      - dev/testing.md
      - dev/cuda-checks.md
