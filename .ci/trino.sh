# Starts Trino from conda-forge on loopback, and exports ASSAY_TEST_TRINO_URL and ASSAY_TEST_TRINO_LOGINS.
trino=${ASSAY_TRINO_PREFIX:-$scratch/trino}
[ -d "$trino" ] || micromamba create --yes --quiet --prefix "$trino" --channel conda-forge trino-server >/dev/null
exec {trino_output}< <(exec node bench/support/trino.mjs "$trino" "${ASSAY_TEST_POSTGRES_URL-}")
stop_at_exit $!
read -r -t 180 -u "$trino_output" ASSAY_TEST_TRINO_URL ASSAY_TEST_TRINO_LOGINS &&
  export ASSAY_TEST_TRINO_URL ASSAY_TEST_TRINO_LOGINS
