# Sourced by start and test, which set $root. It reports on standard error and never changes the directory.

venv=$root/.venv

# PortAudio, its way to PulseAudio and PipeWire, and what Qt needs on X11 and offscreen.
libraries="libportaudio2 libasound2-plugins libpulse0 fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libfreetype6
    libgl1 libglib2.0-0 libx11-6 libx11-xcb1 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0
    libxcb-render-util0 libxcb-render0 libxcb-shape0 libxcb-shm0 libxcb-sync1 libxcb-util1 libxcb-xfixes0 libxcb-xkb1
    libxkbcommon-x11-0 libxkbcommon0"

say() { echo "macroviz: $*" >&2; }

has() { command -v "$1" >/dev/null 2>&1; }

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else has sudo && sudo "$@"; fi
}

# Installs those of the named Debian packages that are missing, and leaves their names in $missing.
install_packages() {
    missing=
    has apt-get || return 0
    # Provides counts too: Ubuntu has renamed some libraries.
    present=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' | sed -n 's/^installed//p' | tr ',\n' '  ')
    for package; do
        case "$present " in *" $package "*) ;; *) missing="$missing $package" ;; esac
    done
    [ -n "$missing" ] || return 0
    say "installing missing system packages with apt-get:$missing"
    # --no-remove: never at the cost of something that is installed, such as the desktop's own sound server.
    as_root sh -c 'apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends --no-remove "$@"' sh $missing \
        </dev/null >&2 || say "that failed, so going on without. As root, run: apt-get install$missing"
}

find_python() {
    for python in python3 python3.13 python3.12 python3.11; do
        "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
    done
    return 1
}

make_venv() {
    if has uv; then
        uv venv --quiet --allow-existing --no-project --python ">=3.11" "$venv"
    elif find_python || { install_packages python3-venv && find_python; }; then
        "$python" -m venv --clear "$venv"
    else
        say "Python 3.11 or later is needed. Install it, or install uv, which fetches it: see docs/install.md"
        exit 1
    fi
}

# Installs the project with the extras in $1, unless that was done for this place and these requirements.
install_project() {
    stamp=$venv/.installed-$({ echo "$root$1" && cat "$root/pyproject.toml" "$root/constraints.txt"; } | cksum | tr ' ' -)
    [ -e "$stamp" ] && [ -x "$venv/bin/python" ] && return
    say "setting up $venv, which takes a minute or two the first time"
    "$venv/bin/python" -c '' 2>/dev/null || make_venv
    (
        cd "$root"
        if has uv; then
            uv pip install --quiet --compile-bytecode --python "$venv/bin/python" -c constraints.txt -e ".$1"
        else
            "$venv/bin/python" -m ensurepip >/dev/null
            "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -c constraints.txt -e ".$1"
        fi
    ) </dev/null >&2
    touch "$stamp"
}
