# Starts Debian's PostgreSQL and exports ASSAY_TEST_POSTGRES_URL.
compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || install_debian postgresql
exec {postgres_output}< <(exec node bench/support/postgres.mjs max_connections=300)
stop_at_exit $!
read -r -t 120 -u "$postgres_output" ASSAY_TEST_POSTGRES_URL && export ASSAY_TEST_POSTGRES_URL
