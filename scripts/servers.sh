# shellcheck shell=bash disable=SC2154
# How scripts/db sets up each server. It defines the helpers and variables that are used here.

# psql as the superuser, whatever PG* variables are set.
postgres_sql() {
    env -i "$(command -v psql)" -Xq -v ON_ERROR_STOP=1 -h "$dir" -p "$postgres_port" -U poolbench "$@"
}

start_postgres() {
    need initdb postgresql
    make_certificates
    postgres_port=$(free_port)
    quietly postgres "${owner[@]}" initdb --pgdata "$dir/postgres" --username poolbench --no-sync \
        --encoding UTF8 --locale C --auth-host scram-sha-256 --auth-local trust
    cat >>"$dir/postgres/postgresql.conf" <<END
listen_addresses = '127.0.0.1'
port = $postgres_port
unix_socket_directories = '$dir'
max_connections = 300
shared_preload_libraries = 'pg_stat_statements'
ssl = on
ssl_cert_file = '$dir/server.crt'
ssl_key_file = '$dir/server.key'
END
    serve postgres QUIT "${owner[@]}" postgres -D "$dir/postgres"
    await postgres postgres_sql -d postgres -c ''
    quietly postgres postgres_sql -d postgres <<END
ALTER ROLE poolbench PASSWORD '$password';
CREATE ROLE limited LOGIN CONNECTION LIMIT 40 PASSWORD '$odd_password';
ALTER ROLE limited SET default_transaction_read_only = on;
CREATE DATABASE poolbench;
\connect poolbench
CREATE EXTENSION pg_stat_statements;
END
    local address=127.0.0.1:$postgres_port/poolbench
    export POOLBENCH_TEST_POSTGRES=postgres://poolbench:$password@$address
    export POOLBENCH_TEST_POSTGRES_LIMITED=postgres://limited:$odd_password_in_url@$address
    export POOLBENCH_TEST_POSTGRES_SOCKET="postgres://poolbench@/poolbench?host=$dir&port=$postgres_port"
}

# run_copy NAME: serves that data directory, and leaves its URL in $url.
run_copy() {
    local port
    port=$(free_port)
    url=postgres://poolbench:$password@127.0.0.1:$port/postgres
    serve "$1" QUIT "${owner[@]}" postgres -D "$dir/$1" -p "$port" -h 127.0.0.1 -k '' -B 16MB
    await "$1" env -i "$(command -v psql)" -X "$url" -c ''
}

start_primary_and_standby() {
    need initdb postgresql
    local url
    echo "$password" >"$dir/password" && chmod a+r "$dir/password"
    quietly primary "${owner[@]}" initdb --pgdata "$dir/primary" --username poolbench --no-sync \
        --locale C --auth scram-sha-256 --pwfile "$dir/password"
    run_copy primary
    export POOLBENCH_TEST_PRIMARY=$url
    quietly standby "${owner[@]}" pg_basebackup --pgdata "$dir/standby" --dbname "$url" \
        --write-recovery-conf --checkpoint fast --no-sync
    run_copy standby
    export POOLBENCH_TEST_STANDBY=$url
}

# run_pgbouncer NAME SETTING: leaves its address in $address.
run_pgbouncer() {
    local port
    port=$(free_port)
    cat >"$dir/$1.ini" <<END
[databases]
* = host=127.0.0.1 port=$postgres_port
session = host=127.0.0.1 port=$postgres_port dbname=poolbench pool_mode=session
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $port
unix_socket_dir =
pool_mode = transaction
default_pool_size = 8
max_client_conn = 500
auth_type = scram-sha-256
auth_file = $dir/pgbouncer.users
$2
END
    chmod a+r "$dir/$1.ini" "$dir/pgbouncer.users"
    serve "$1" KILL "${owner[@]}" pgbouncer "$dir/$1.ini"
    await "$1" grep 'process up' "$dir/$1.log"
    address=127.0.0.1:$port/poolbench
}

start_pgbouncer() {
    need pgbouncer pgbouncer
    local address
    printf '"%s" "%s"\n' poolbench "$password" limited "$odd_password" >"$dir/pgbouncer.users"
    run_pgbouncer pgbouncer ''
    export POOLBENCH_TEST_PGBOUNCER=postgres://poolbench:$password@$address
    export POOLBENCH_TEST_PGBOUNCER_LIMITED=postgres://limited:$odd_password_in_url@$address
    export POOLBENCH_TEST_PGBOUNCER_SESSION=postgres://poolbench:$password@${address%/*}/session
    run_pgbouncer lenient 'ignore_startup_parameters = options, extra_float_digits'
    export POOLBENCH_TEST_PGBOUNCER_LENIENT=postgres://poolbench:$password@$address
}

start_mysql() {
    need mariadbd mariadb-server-core
    need mariadb-dump mariadb-client
    make_certificates
    local port socket=$dir/mysql.sock
    local settings=(--no-defaults --datadir="$dir/mysql" --innodb-log-file-size=16M --skip-name-resolve)
    [[ $(command -v mariadbd) != "$unpacked"/* ]] || settings+=(--basedir="$unpacked/root/usr")
    port=$(free_port)
    quietly mysql "${owner[@]}" TMPDIR="$dir" mariadb-install-db "${settings[@]}" --skip-test-db
    cat >"$dir/mysql.sql" <<END
SET NAMES utf8mb4;
CREATE DATABASE poolbench;
CREATE USER poolbench IDENTIFIED BY '$password';
GRANT ALL ON *.* TO poolbench WITH GRANT OPTION;
CREATE USER limited IDENTIFIED BY '$odd_password' WITH MAX_USER_CONNECTIONS 40;
GRANT SELECT ON poolbench.* TO limited;
END
    chmod a+r "$dir/mysql.sql"
    serve mysql KILL "${owner[@]}" TMPDIR="$dir" mariadbd "${settings[@]}" --bind-address=127.0.0.1 \
        --port="$port" --socket="$socket" --max-connections=300 --init-file="$dir/mysql.sql" \
        --ssl-cert="$dir/server.crt" --ssl-key="$dir/server.key" --character-set-server=utf8mb4
    await mysql grep 'ready for connections' "$dir/mysql.log"
    export POOLBENCH_TEST_MYSQL=mysql://poolbench:$password@127.0.0.1:$port/poolbench
    export POOLBENCH_TEST_MYSQL_LIMITED=mysql://limited:$odd_password_in_url@127.0.0.1:$port/poolbench
    export POOLBENCH_TEST_MYSQL_SOCKET="mysql://poolbench:$password@/poolbench?socket=$socket"
}

start_ssh() {
    need sshd openssh-server
    need ssh-keygen openssh-client
    local port key keys=$dir/ssh with_account=()
    port=$(free_port)
    mkdir -m 700 "$keys"
    for key in host user; do
        quietly ssh ssh-keygen -q -t ed25519 -N '' -f "$keys/$key"
    done
    echo "[127.0.0.1]:$port $(cat "$keys/host.pub")" >"$keys/known_hosts"
    cat >"$keys/sshd_config" <<END
ListenAddress 127.0.0.1:$port
HostKey $keys/host
AuthorizedKeysFile $keys/user.pub
AllowUsers $(id -un)
AuthenticationMethods publickey
DisableForwarding yes
PidFile none
MaxStartups 300
# The keys are under /tmp, which anybody may write to.
StrictModes no
END
    cat >"$keys/config" <<END
Port $port
IdentityFile $keys/user
IdentitiesOnly yes
UserKnownHostsFile $keys/known_hosts
BatchMode yes
END
    # From OpenSSH 9.8 on, sshd starts these programs.
    for key in session auth; do
        [[ $(command -v sshd) != "$unpacked"/* || ! -x $unpacked/root/usr/lib/openssh/sshd-$key ]] ||
            echo "Sshd${key}Path $unpacked/root/usr/lib/openssh/sshd-$key" >>"$keys/sshd_config"
    done
    # As root, sshd needs an empty folder and an account, which installing it would make.
    ((EUID != 0)) || mkdir -p /run/sshd
    if ((EUID == 0)) && ! getent passwd sshd >/dev/null; then
        local library="$unpacked/root/usr/lib/*/libnss_wrapper.so"
        compgen -G "$library" >/dev/null || unpack libnss-wrapper
        { getent passwd root && echo 'sshd:*:65534:65534::/run/sshd:/usr/sbin/nologin'; } >"$keys/passwd"
        with_account=(LD_PRELOAD="$(compgen -G "$library")" NSS_WRAPPER_PASSWD="$keys/passwd"
            NSS_WRAPPER_GROUP=/etc/group)
    fi
    serve ssh TERM env ${with_account[@]+"${with_account[@]}"} "$(command -v sshd)" -D -e -f "$keys/sshd_config"
    await ssh grep 'Server listening' "$dir/ssh.log"
    export POOLBENCH_TEST_SSH="ssh -F $keys/config 127.0.0.1"
}
