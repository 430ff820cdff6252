# Set-up that the scripts share. All of it goes under .envs/: delete that to start afresh.
# Progress goes to stderr, since stdout belongs to the program that a script runs.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
envs=$root/.envs
requirements=$root/scripts/requirements
python=${PYTHON:-python3}
mkdir -p "$envs"
touch "$envs/COLCON_IGNORE"
unset PYTHONDONTWRITEBYTECODE # cached bytecode saves up to seconds at each start

say() { echo "== $*" >&2; }
die() { echo "error: $*" >&2 && exit 1; }
have() { command -v "$1" >/dev/null; }
in_ci() { [[ ${CI-} == true ]]; }
can_apt() { ((EUID == 0)) && have apt-get; }

# locked NAME COMMAND...: programs that start side by side take turns at setting up.
locked() (
    exec </dev/null >&2 9>"$envs/$1.lock"
    if have flock; then flock 9; fi
    "${@:2}"
)

apt_install() {
    can_apt || die "some system packages are missing. On Debian or Ubuntu: sudo apt install $*"
    locked apt run_apt "$@"
}

run_apt() {
    say "Installing system packages: $*"
    apt-get -qq update
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@" >/dev/null
}

# ensure_env NAME INPUTS COMMAND...: unless it is up to date, let COMMAND build the environment
# $env afresh, and put this checkout on its path.
ensure_env() {
    env=$envs/$1
    locked "$1" rebuild_env "$(cat "$requirements"/* - <<<"$root $2" | cksum)" "${@:3}"
}

rebuild_env() {
    if [[ $(cat "$env/installed" 2>/dev/null) == "$1" ]]; then return; fi
    say "Setting up $env (first use only)"
    rm -rf "$env"
    "${@:2}"
    local site
    site=$("$env/bin/python" -c 'import site; print(site.getsitepackages()[0])')
    echo "$root" >"$site/bugbot_astar.pth"
    echo "$1" >"$env/installed"
}

# venv NAME: make $env a virtual environment of $python with requirements/NAME.txt.
venv() {
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
        die "this needs Python 3.10 or later, and $python is not one. Name one in PYTHON."
    ensure_env "$1" "$("$python" -VV)" install_venv "$1"
}

install_venv() {
    create_venv
    pip_install -r "$requirements/$1.txt"
}

create_venv() {
    local probe='import ensurepip, os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")'
    if ! have "${CC:-cc}" || ! "$python" -c "$probe" 2>/dev/null; then
        apt_install gcc libc6-dev python3-dev python3-venv
    fi
    "$python" -m venv "$@" "$env"
}

pip_install() {
    # A sourced ROS is on PYTHONPATH, where pip would take its packages for the environment's.
    PYTHONPATH='' "$env/bin/python" -m pip install --quiet --disable-pip-version-check \
        --no-compile "$@"
}

# uv_install NAME: add requirements/NAME.txt to $env. It takes a fraction of pip's time, but knows
# nothing of pip's settings or of the system's packages, so it only fills the tests' own Pythons.
uv_install() {
    (python=${PYTHON:-python3} && venv tools)
    "$envs/tools/bin/uv" pip install --quiet --python "$env/bin/python" -r "$requirements/$1.txt"
}

conda_python() { # FOLDER VERSION [OPTION...]
    micromamba create --quiet --yes --no-pyc --prefix "$1" --override-channels \
        --channel conda-forge "${@:3}" "python=$2"
}

# Whether $env's kernels are missing, or any of their sources has changed since it compiled them.
kernels_are_stale() {
    local stamp=$env/compiled
    [[ -e $stamp && -e $(<"$stamp") ]] || return 0
    [[ -n $(find "$root/setup.py" "$root/bugbot_astar" -newer "$stamp" \
        \( -name setup.py -o -name bundling.py -o -name '*_kernel.py' -o -name '*.pxd' \)) ]]
}

# build_in_place PYTHON [OPTION...]: silent unless it fails, since old Cython and checked builds
# give hundreds of harmless warnings.
build_in_place() {
    local output
    output=$("$1" setup.py --quiet build_ext --inplace \
        --build-temp "$env/build" --build-lib "$env/build" "${@:2}" 2>&1) ||
        die "the kernels did not compile:"$'\n'"$output"
}

module_suffix() { "$env/bin/python" -c 'import sysconfig; print(sysconfig.get_config_var("EXT_SUFFIX"))'; }

# compile_kernels PYTHON [OPTION...]: each Python's module has a suffix of its own, so they can all
# lie in the checkout.
compile_kernels() (
    kernels_are_stale || return 0
    say "Compiling the kernels for $env"
    cd "$root"
    echo "$root/bugbot_astar/native/kernels$(module_suffix)" >"$env/compiling"
    BUGBOT_CHECKED_KERNELS=0 build_in_place "$@"
    mv "$env/compiling" "$env/compiled"
)

update_kernels() { locked "${env##*/}" compile_kernels "$env/bin/python"; }

# How this machine can have ROS 2: sourced, wheels, emulated or none.
ros_source() {
    if [[ -n ${AMENT_PREFIX_PATH-} ]]; then
        echo sourced
    elif [[ $(uname -sm) == "Linux x86_64" ]] && wheels_fit; then
        echo wheels
    elif [[ $(uname -sm) == "Linux aarch64" ]] && have micromamba && { have_emulator || can_apt; }; then
        echo emulated
    else
        echo none
    fi
}

wheels_fit() {
    "$python" - <<'EOF'
import platform, sys
libc, version = platform.libc_ver()
glibc = tuple(map(int, version.split("."))) if libc == "glibc" else ()
sys.exit(not (glibc >= (2, 28) and (3, 10) <= sys.version_info[:2] <= (3, 14)))
EOF
}

emulator_packages=(qemu-user-static gcc-x86-64-linux-gnu libc6-dev-amd64-cross libstdc++6-amd64-cross)
have_emulator() {
    have qemu-x86_64-static && have x86_64-linux-gnu-gcc &&
        [[ -e /usr/x86_64-linux-gnu/include/stdio.h && -e /usr/x86_64-linux-gnu/lib/libstdc++.so.6 ]]
}

no_ros="no ROS 2 is sourced, and its wheels need x86_64 Linux with Python 3.10 to 3.14, or aarch64
Linux with micromamba and these packages: ${emulator_packages[*]}"
