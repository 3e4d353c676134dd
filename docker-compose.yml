# Databases to try poolbench on, each on loopback and with a known number of cores:
#
#   docker compose up -d postgres     postgres://poolbench:poolbench@127.0.0.1:54320/poolbench
#   docker compose up -d pgbouncer    postgres://poolbench:poolbench@127.0.0.1:64320/poolbench
#   docker compose up -d mariadb      mysql://poolbench:poolbench@127.0.0.1:53306/poolbench
#
# DB_CPUS sets each database's cores. `docker compose down -v` deletes the data.
services:
  postgres:
    image: postgres:17.6
    command: postgres -c max_connections=300 -c shared_preload_libraries=pg_stat_statements
    environment:
      POSTGRES_USER: poolbench
      POSTGRES_PASSWORD: poolbench
    ports: ["127.0.0.1:54320:5432"]
    cpus: ${DB_CPUS:-2}
    shm_size: 256m
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username poolbench
      interval: 2s
      retries: 30

  pgbouncer:
    image: edoburu/pgbouncer:v1.24.1-p1
    environment:
      DB_HOST: postgres
      DB_USER: poolbench
      DB_PASSWORD: poolbench
      AUTH_TYPE: scram-sha-256
      POOL_MODE: transaction
      MAX_CLIENT_CONN: "1000"
    ports: ["127.0.0.1:64320:5432"]
    cpus: 1
    depends_on:
      postgres: { condition: service_healthy }

  mariadb:
    image: mariadb:11.4.8
    command: --max-connections=300
    environment:
      MARIADB_DATABASE: poolbench
      MARIADB_USER: poolbench
      MARIADB_PASSWORD: poolbench
      MARIADB_RANDOM_ROOT_PASSWORD: "1"
    ports: ["127.0.0.1:53306:3306"]
    cpus: ${DB_CPUS:-2}
