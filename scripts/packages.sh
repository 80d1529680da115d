# shellcheck shell=bash disable=SC2034
# The Debian packages that each job needs. Python's are in requirements.txt.

build_packages=(
    gcc libc6-dev cmake ninja-build pkgconf
    libxxhash-dev libzstd-dev libsnappy-dev liblz4-dev libbrotli-dev libdeflate-dev libisal-dev
    libcurl4-openssl-dev libexpat1-dev libssl-dev libavro-dev libroaring-dev libutf8proc-dev libpcre2-dev
    opencl-c-headers
)

test_packages=(
    check librandom123-dev openssl python3-dev python3-venv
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
