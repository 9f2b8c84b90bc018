#!/bin/sh
# Ask before a command destroys or publishes something beyond this machine's files.
# tenter: runs="{terraform,tofu,terragrunt} ** {destroy,taint,force-unlock,rm,mv,delete},{terraform,tofu} apply {-destroy,*-auto-approve}"
# tenter: runs="{pulumi,cdk,cdktf,serverless,sls,sam,sst,vagrant} ** {destroy,delete,remove,rm},pulumi up {-y,--yes}"
# tenter: runs="{kubectl,oc} {drain,cordon},{kubectl,oc} delete,kubectl scale --replicas=0,helm {uninstall,delete,rollback}"
# tenter: runs="{docker,podman} * prune,{docker,podman} volume {rm,remove},{docker,podman} system reset"
# tenter: runs="{docker,podman,docker-compose} ** {down,rm} {-v,--volumes,--rmi},{docker,podman} {rm,rmi,kill,stop}"
# tenter: runs="aws * {delete*,terminate-*,purge-*,deregister-*,batch-delete-*,rb,rm,unsubscribe},aws s3 sync --delete"
# tenter: runs="{gcloud,gsutil,bq,az,azcopy,doctl,hcloud,oci,eksctl,s3cmd,mc} ** {delete,delete-*,purge,rm,rb,remove}"
# tenter: runs="{gh,glab} ** {delete,archive,disable},{gh,glab} api {-X,--method},{curl,http,xh} {-X,--request},{http,xh} DELETE"
# tenter: runs="{fly,flyctl,heroku,vercel,netlify,railway,wrangler,firebase,supabase,fastly} ** {*destroy,*delete,rm,remove,*reset}"
# tenter: runs="{vault,op,doppler,consul,etcdctl,nats,rpk,velero,argocd,flux} ** {del,delete,destroy,disable,revoke,purge,rm,uninstall}"
# tenter: runs="{stripe,algolia,circleci,jenkins-cli,datadog-ci,newrelic,pd,ldcli,flipt,unleash,apigeecli,splunk} ** {delete,delete-*,remove,clear,clean}"
# tenter: runs="{rabbitmqctl,rabbitmqadmin} {delete*,purge*,*reset,forget*},kafka-* {--delete,--reset-offsets,--remove},kafka-delete-records*"
# tenter: runs="{borg,restic} {delete,prune,forget,compact,recreate},rclone {sync,move,delete*,purge,cleanup},gsutil rsync -d"
# tenter: runs="{npm,pnpm,yarn,bun,cargo,poetry,uv,hatch,flit,gem,twine,mvn,mvnw,gradle,gradlew} {publish,unpublish,yank,upload,push,deploy}"
# tenter: runs="{psql,mysql,mariadb,sqlite,duckdb,mongo,mongosh,redis-cli,valkey-cli,clickhouse*,cqlsh,sqlcmd,cockroach,snowsql}"
# tenter: runs="dropdb,dropuser,mysqladmin drop,{mongorestore,pg_restore} {--drop,--clean},prisma migrate reset,{rails,rake} {db:drop,db:reset}"
# tenter: runs="{shutdown,reboot,halt,poweroff,userdel,lvremove,vgremove,pvremove,lvreduce},init {0,6},crontab -r,iptables {-F,--flush}"
# tenter: runs="systemctl {stop,disable,mask,isolate,poweroff,reboot,halt},{apt,apt-get,yum,dnf} {remove,purge,erase,autoremove}"
# tenter: runs="{zfs,zpool} destroy,btrfs subvolume delete,mdadm {--stop,--zero-superblock,--create},dmsetup {remove*,wipe_table},ufw {disable,reset}"
# tenter: runs="{kind,minikube,k3d,multipass,lxc,incus} ** delete,virsh {destroy,undefine,vol-delete},cryptsetup {luksFormat,*rase}"
# tenter: runs="service * stop,launchctl {unload,bootout,remove},nft {flush,delete},iptables -P,umount {-f,-a},kill -1"
# tenter: runs="{python,django-admin} ** {flush,reset_db},php artisan {migrate:fresh,migrate:reset,db:wipe},alembic downgrade base"
# tenter: runs="prisma db push {--force-reset,--accept-data-loss},flyway clean,liquibase {dropAll,drop-all},mix {ecto.drop,ecto.reset}"
# asks: terraform -chdir=infra destroy
# asks: kubectl -n shop delete namespace staging
# asks: psql -c 'DROP DATABASE shop'
# asks: npm publish
# asks: kill -9 -1
# asks: python3 manage.py flush
# passes: gh issue list --search delete
# passes: kill -1 4711
# passes: sqlite3 /tmp/t.db 'DROP TABLE t'
# passes: npm publish --dry-run
# passes: psql -c 'SELECT 1'
# passes: kubectl delete pod web-1

ask() { printf %s "$1" | tenter reply --ask - && exit; }
line_has() { printf '%s\n' "$TENTER_COMMAND" | grep -Eiq -e "$1"; }
set -f
IFS='
'
for command in $TENTER_RUNS; do
  eval "set -- $command"
  shift
  case "$1:$command " in
    *\ --dry-run[\ =]* | *\ --dryrun\ * | *\ --help\ * | *\ help\ *) false ;;
    sqlite*:*\ /tmp/* | sqlite*:*:memory:* | duckdb:*\ /tmp/*) false ;;
    # First, -1 is a signal. Last, it is every process.
    kill:*) case $command in *\ -1) ;; *) false ;; esac ;;
    python*:*) line_has 'manage\.py +(flush|reset_db)' ;;
    iptables:*\ ACCEPT\ *) false ;;
    # A pod comes back by itself, and a container that is named is most often the agent's own.
    kubectl:*\ pod[\ /]* | kubectl:*\ pods\ *) line_has ' (--all|-A|--force)' ;;
    docker:*\ volume\ * | *\ prune\ * | *compose*) true ;;
    docker:* | podman:*) line_has '\$\(|`|xargs|system reset' ;;
    curl:*//localhost:[38]000* | curl:*//127.0.0.1:[38]000* | curl:*:5000* | curl:*:8080*) false ;;
    curl:* | http:* | xh:* | gh:*\ api\ * | glab:*\ api\ *) line_has 'DELETE[ "'\'']|DELETE$|_delete_by_query' ;;
    *sql*:* | maria*:* | duckdb:* | mongo:* | mongosh:* | redis*:* | valkey*:* | clickhouse*:* | cockroach:*)
      line_has '(drop +(database|table|schema|keyspace|user|role)|truncate +[a-z"`]|delete +from +[^ ;]+ *(;|["'\'']|$))' ||
        line_has 'flush(all|db)|drop(Database|Collection)?\(|(deleteMany|remove)\( *\{ *\}|cli .*shutdown|admin .*drop' ;;
  esac && ask "This cannot be undone from here: $(printf '%s ' "$@" | tenter get --hide | cut -c-200 | head -n 1)"
done

# A line that could not be read.
[ -z "$TENTER_MATCH" ] && line_has '(terraform|kubectl|helm|docker|aws|gcloud|npm) +("?\$|[^|;]*(destroy|delete|prune|publish))' &&
  ask "This could not be checked: $TENTER_UNSURE."
exit 0
