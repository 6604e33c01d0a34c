# For systems other than Debian 12:
#   conda env create --file environment.yml && conda activate ksc && scripts/test
name: ksc
channels:
  - conda-forge
dependencies:
  - cxx-compiler
  - cmake >=3.25
  - ninja
  - ccache
  - python >=3.10
  # The generator and its runtime must match.
  - antlr =4.13.1
  - antlr-cpp-runtime =4.13.1
  - fmt
  - cli11
  - nlohmann_json
  - libzip
  - eigen
  - dlpack
  - catch2
  - benchmark
