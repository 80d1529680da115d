# shellcheck shell=bash disable=SC2034
# The Debian packages that each job needs. Python's are in requirements.txt.

# packages_of PATTERN: those of host/libraries.txt whose user matches.
packages_of() {
    awk -v users="^($1)\$" '!/^#/ && $3 ~ users { print $2 }' "$(dirname "${BASH_SOURCE[0]}")/../host/libraries.txt"
}
mapfile -t build_libraries < <(packages_of 'library|benchmark')
mapfile -t test_libraries < <(packages_of tests)

build_packages=(gcc libc6-dev cmake ninja-build pkgconf "${build_libraries[@]}")

test_packages=(
    "${test_libraries[@]}" openssl python3-dev python3-venv
    ocl-icd-opencl-dev pocl-opencl-icd oclgrind strace tzdata
)

lint_packages=(clang-format clang-tidy git shellcheck)

integration_packages=(
    ca-certificates postgresql-15 postgresql-15-hll redis-server
    default-jre-headless procps
    dpkg-dev file fish git groff-base zsh
)

bench_packages=(gzip python3-venv time)

# From conda-forge, since Debian has no S3 server that checks signatures, nor the newest libcurl.
conda_packages=(seaweedfs libcurl)
