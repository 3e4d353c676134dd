# shellcheck shell=bash
# Finds the programs that tests need, and fetches those that are missing from Debian's or Ubuntu's
# packages. It removes no package, and neither starts nor enables a service.

# Not under $HOME: when root runs the tests, the servers' account must reach it.
unpacked=/var/tmp/poolbench-programs-$EUID

fail() {
    echo "$0: $*" >&2
    exit 3
}

# install_tool PROGRAM PACKAGE: for a package that brings no service, but works only where it belongs.
install_tool() {
    command -v "$1" >/dev/null && return
    command -v apt-get >/dev/null || fail "$1 is missing; install $2"
    echo "$0: $1 is missing; installing the package $2" >&2
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    { "${apt[@]}" -q update && "${apt[@]}" install --yes --no-remove --no-install-recommends "$2"; } >&2 ||
        fail "could not install $2"
}

# need PROGRAM PACKAGE
need() {
    command -v "$1" >/dev/null && return
    unpack "$2"
    command -v "$1" >/dev/null || fail "the package $2 has no $1"
}

# unpack PACKAGE: with what it needs and the machine lacks. No package's own scripts are run.
unpack() {
    command -v apt-get >/dev/null || fail "install $1, which is missing"
    mkdir -p "$unpacked"
    is_own_folder || fail "$unpacked is not a folder of yours; remove it"
    (
        umask 022
        chmod 755 "$unpacked"
        exec {lock}>"$unpacked/lock" && flock "$lock"
        local cache=$unpacked/apt package
        local apt=(apt-get -qq -o Debug::NoLocking=true -o "Dir::Cache=$cache" -o "Dir::State::Lists=$cache/lists")
        rm -rf "$cache/archives"
        mkdir -p "$cache"/{archives,lists}/partial "$unpacked"/{bin,root}
        echo "$0: unpacking the package $1 into $unpacked; nothing is installed" >&2
        { "${apt[@]}" update && "${apt[@]}" install --download-only --reinstall --no-install-recommends "$1"; } >&2 ||
            fail "could not download $1"
        for package in "$cache"/archives/*.deb; do
            # The C library must stay the one that the machine's loader belongs to.
            [[ ${package##*/} =~ ^libc(6|-bin)_ ]] || dpkg-deb --extract "$package" "$unpacked/root" || exit
        done
        wrap_unpacked_programs
    ) || exit
    find_programs
}

is_own_folder() {
    [[ -O $unpacked && ! -L $unpacked ]]
}

# The wrappers keep the unpacked libraries away from every other program.
wrap_unpacked_programs() {
    local root=$unpacked/root program libraries
    libraries=$(printf '%s:' "$root"/{usr/,}lib/"$(uname -m)"-linux-gnu{,/pulseaudio})$root/usr/lib
    # Debian's /usr/bin/chromium is a script that knows only the usual place of the last of these.
    for program in "$root"/usr/{bin,sbin,lib/postgresql/*/bin}/* "$root/usr/lib/chromium/chromium"; do
        [[ -f $program && -x $program ]] || continue
        printf '#!/bin/sh\nLD_LIBRARY_PATH=%q exec %q "$@"\n' "$libraries" "$program" >"$unpacked/wrapper"
        chmod 755 "$unpacked/wrapper"
        mv "$unpacked/wrapper" "$unpacked/bin/${program##*/}"
    done
}

find_programs() {
    PATH=$PATH:/usr/sbin
    local folder
    for folder in /usr/lib/postgresql/*/bin /usr/pgsql-*/bin; do
        [[ ! -x $folder/initdb ]] || PATH=$folder:$PATH
    done
    ! is_own_folder || PATH=$PATH:$unpacked/bin
}

find_programs
