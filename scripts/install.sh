# shellcheck shell=bash
# Functions that the other scripts source. They run from the root of the checkout.

# What it takes to build ksc, its tests and its benchmarks on Debian 12.
build_packages=(
  g++ cmake ninja-build ccache python3
  antlr4 libantlr4-runtime-dev libfmt-dev libcli11-dev nlohmann-json3-dev libzip-dev
  libeigen3-dev libdlpack-dev catch2 libbenchmark-dev
)

# The solvers of examples/ceres and examples/ipopt, which are tested where these are installed.
solver_packages=(libceres-dev coinor-libipopt-dev pkg-config)

# The PyTorch of the tests and the benchmarks.
torch_requirement=torch==2.16.0
# The other libraries that they call ksc from, or compare it with.
peer_requirements=(jax==0.10.2 numba==0.68.1 optax==0.2.9 scipy)

# install_packages PACKAGE...: installs those of the Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here, so nothing is installed. environment.yml lists what ksc needs." >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing with apt: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  "${apt[@]}" update
  "${apt[@]}" install --no-install-recommends --yes "${missing[@]}"
}

# install_build_packages: does nothing inside the conda environment of environment.yml, which has them all.
install_build_packages() {
  [[ -n ${CONDA_PREFIX:-} && -x $CONDA_PREFIX/bin/antlr4 ]] || install_packages "${build_packages[@]}"
}

# install_python_tools FOLDER REQUIREMENT...: adds these packages to the virtual environment FOLDER, or makes it.
install_python_tools() {
  local folder=$1
  shift
  grep -qsxF "$*" "$folder/requirements" && return
  echo "Installing into $folder: $*"
  local pip=("$folder/bin/pip" install --quiet --disable-pip-version-check --no-compile --no-cache-dir)
  if [[ ! -x $folder/bin/uv ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
    python3 -m venv "$folder"
    "${pip[@]}" uv
  fi
  # uv unpacks PyTorch in half of pip's time, but does not read pip's settings, such as a mirror.
  "$folder/bin/uv" pip install --quiet --no-cache --python "$folder" "$@" || "${pip[@]}" "$@"
  echo "$*" >>"$folder/requirements"
}

processor_count() { nproc 2>/dev/null || getconf _NPROCESSORS_ONLN; }

# configure: sets up build/ as a release, unless it is already set up.
configure() {
  [[ -f build/build.ninja || -f build/Makefile ]] || cmake --preset release --fresh
}

# enable_python_package: makes build/ hold the package, for $KSC_PYTHON or else for an environment of our own.
enable_python_package() {
  local python=${KSC_PYTHON:-$PWD/.venv-test/bin/python}
  if [[ -z ${KSC_PYTHON:-} ]]; then
    python3 -c 'import os, sysconfig; exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' ||
      install_packages python3-dev
    install_python_tools .venv-test nanobind==3.1.0 numpy mpmath pytest-lsp==1.0.1
  fi
  configure
  grep -qxF "Python_EXECUTABLE:FILEPATH=$python" build/CMakeCache.txt ||
    cmake -B build -DKSC_BUILD_PYTHON=ON -DPython_EXECUTABLE:FILEPATH="$python"
}

# build [TARGET...]
build() {
  configure
  cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(processor_count)}" ${1:+--target "$@"}
}
