# Starts MySQL from conda-forge and Debian's MariaDB, and exports ASSAY_TEST_MYSQL_URL and ASSAY_TEST_MARIADB_URL.
mysql=${ASSAY_MYSQL_PREFIX:-$scratch/mysql}
[ -d "$mysql" ] || micromamba create --yes --quiet --prefix "$mysql" --channel conda-forge mysql-server >/dev/null
exec {mysql_output}< <(exec node bench/support/mysql.mjs "$mysql/bin/mysqld")
stop_at_exit $!
[ -x /usr/sbin/mariadbd ] || install_debian mariadb-server-core mariadb-client-core
exec {mariadb_output}< <(exec node bench/support/mysql.mjs /usr/sbin/mariadbd)
stop_at_exit $!
read -r -t 120 -u "$mysql_output" ASSAY_TEST_MYSQL_URL &&
  read -r -t 120 -u "$mariadb_output" ASSAY_TEST_MARIADB_URL &&
  export ASSAY_TEST_MYSQL_URL ASSAY_TEST_MARIADB_URL
