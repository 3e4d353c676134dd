# shellcheck shell=bash
# Finds the programs that tests need, and installs those that are missing.

fail() {
    echo "$0: $*" >&2
    exit 3
}

# need PROGRAM DEBIAN_PACKAGE
need() {
    command -v "$1" >/dev/null && return
    command -v apt-get >/dev/null || fail "$1 is missing; install $2"
    echo "$0: installing $2" >&2
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    { "${apt[@]}" update && "${apt[@]}" install --no-install-recommends "$2"; } >&2 ||
        fail "could not install $2"
    find_programs
}

find_programs() {
    PATH=$PATH:/usr/sbin
    local folder
    for folder in /usr/lib/postgresql/*/bin /usr/pgsql-*/bin; do
        [[ ! -x $folder/initdb ]] || PATH=$folder:$PATH
    done
}
