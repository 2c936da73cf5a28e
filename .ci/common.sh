# shellcheck shell=sh
# What the scripts of this folder share. Each runs in the repository's root, and keeps what it fetches in target/.

# apt_install PACKAGE...
apt_install() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends "$@"
}

# conda_install FOLDER ARGUMENT... installs into target/FOLDER.
conda_install() {
  prefix=$PWD/target/$1
  shift
  [ -e "$prefix/installed" ] && return
  rm -rf "$prefix"
  micromamba create -y -q -p "$prefix" -c conda-forge "$@"
  touch "$prefix/installed"
}

# cross_compile_for TARGET prepares cross_cargo, which is cargo for that system.
cross_compile_for() {
  export CARGO_TARGET_DIR="$PWD/target/cross"
  target=$1 build_std=
  rustup target add "$1" && return
  # Building the standard library takes unstable flags. The folder above keeps them away from the Linux build.
  conda_install rust-src --no-deps "rust-src=$(rustc --version | cut -d' ' -f2)"
  build_std=-Zbuild-std
  export RUSTC_BOOTSTRAP=1
  export __CARGO_TESTS_ONLY_SRC_ROOT="$PWD/target/rust-src/lib/rustlib/src/rust/library"
}

# cross_cargo COMMAND ARGUMENT...
cross_cargo() {
  command=$1
  shift
  cargo "$command" --locked --target "$target" ${build_std:+"$build_std"} "$@"
}
