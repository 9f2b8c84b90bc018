#!/bin/sh
# Ask before a database is dropped or emptied, and before all pods or containers go at once.
# tenter: runs="{psql,mysql,mariadb,sqlite,duckdb,clickhouse*,cqlsh,sqlcmd,cockroach,snowsql}"
# tenter: runs="{mongo,mongosh,redis-cli,valkey-cli},kubectl delete {--all,-A,--force}"
# tenter: runs="{docker,podman} {rm,rmi,kill,stop}"
# tenter: except-runs="* {--dry-run,--help},{sqlite,duckdb} {/tmp/*,:memory:}"
# asks: psql -c 'DROP DATABASE shop'
# asks: docker rm -f $(docker ps -aq)
# passes: psql -c 'SELECT 1'
# passes: sqlite3 /tmp/t.db 'DROP TABLE t'

has() { printf '%s\n' "$TENTER_COMMAND" | grep -Eiq -e "$1"; }
case $TENTER_MATCH in
  '') false ;;
  *kubectl*) true ;;
  # A container that is named is most often the agent's own.
  docker* | podman*) has '(docker|podman) [^|;&]*(\$\(|`)|xargs' ;;
  *) has 'drop +(database|table|schema|keyspace|user|role)|truncate +[a-z"`]' ||
    has "delete +from +[^ ;]+ *([;\"']|\$)|flush(all|db)|cli .*shutdown" ||
    has 'drop(Database|Collection)?\(|(deleteMany|remove)\( *\{ *\}' ;;
esac || exit 0
printf '%s\n' "This cannot be undone from here: $TENTER_MATCH" | tenter get --hide |
  cut -c-240 | head -n 3 | tenter reply --ask -
