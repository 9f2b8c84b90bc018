#!/bin/sh
# Ask before a command destroys or publishes something beyond this machine's files.
# tenter: runs="{terraform,tofu,terragrunt} ** {destroy,taint,force-unlock,rm,mv,delete}"
# tenter: runs="{terraform,tofu} apply {-destroy,-auto-approve,--auto-approve},pulumi up {-y,--yes}"
# tenter: runs="{pulumi,cdk,cdktf,serverless,sls,sam,sst,vagrant} ** {destroy,delete,remove,rm}"
# tenter: runs="{kubectl,oc} {drain,cordon,delete},kubectl scale --replicas=0"
# tenter: runs="helm {uninstall,delete,rollback},{docker,podman} * prune"
# tenter: runs="{docker,podman} volume {rm,remove},{docker,podman} system reset"
# tenter: runs="{docker,podman} compose {down,rm} {-v,--volumes,--rmi}"
# tenter: runs="docker-compose {down,rm} {-v,--volumes,--rmi},aws s3 sync --delete"
# tenter: runs="aws * {delete*,terminate-*,purge-*,deregister-*,batch-delete-*,rb,rm,unsubscribe}"
# tenter: runs="{gcloud,gsutil,bq,az,azcopy,doctl} ** {delete,delete-*,purge,rm,rb,remove}"
# tenter: runs="{hcloud,oci,eksctl,s3cmd,mc} ** {delete,delete-*,purge,rm,rb,remove}"
# tenter: runs="{gh,glab} ** {delete,archive,disable},{gh,glab} api {-X=DELETE,--method=DELETE}"
# tenter: runs="curl {-X=DELETE,--request=DELETE},curl ** *_delete_by_query*,{http,xh} DELETE"
# tenter: runs="{fly,flyctl,heroku,vercel,netlify} ** {*destroy,*delete,rm,remove,*reset}"
# tenter: runs="{railway,wrangler,firebase,supabase,fastly} ** {*destroy,*delete,rm,remove,*reset}"
# tenter: runs="{vault,op,doppler,consul,etcdctl} ** {del,delete,destroy,disable,revoke,purge,rm}"
# tenter: runs="{nats,rpk,velero,argocd,flux} ** {del,delete,destroy,disable,purge,rm,uninstall}"
# tenter: runs="{stripe,algolia,circleci,jenkins-cli,datadog-ci} ** {delete,delete-*,remove,clear}"
# tenter: runs="{newrelic,pd,ldcli,flipt,unleash,apigeecli,splunk} ** {delete*,remove,clean}"
# tenter: runs="{rabbitmqctl,rabbitmqadmin} {delete*,purge*,*reset,forget*}"
# tenter: runs="kafka-* {--delete,--reset-offsets,--remove},kafka-delete-records*"
# tenter: runs="{borg,restic} {delete,prune,forget,compact,recreate},gsutil rsync -d"
# tenter: runs="rclone {sync,move,delete*,purge,cleanup},{mvn,mvnw,gradle,gradlew} {publish,deploy}"
# tenter: runs="{npm,pnpm,yarn,bun,cargo,poetry,uv,hatch,flit} {publish,unpublish,yank}"
# tenter: runs="gem {push,yank},twine upload,dropdb,dropuser,mysqladmin drop"
# tenter: runs="{mongorestore,pg_restore} {--drop,--clean},{rails,rake} {db:drop,db:reset}"
# tenter: runs="prisma migrate reset,prisma db push {--force-reset,--accept-data-loss}"
# tenter: runs="python *manage.py {flush,reset_db},django-admin {flush,reset_db},flyway clean"
# tenter: runs="php artisan {migrate:fresh,migrate:reset,db:wipe},alembic downgrade base"
# tenter: runs="liquibase {dropAll,drop-all},mix {ecto.drop,ecto.reset},init {0,6},crontab -r"
# tenter: runs="{shutdown,reboot,halt,poweroff,userdel,lvremove,vgremove,pvremove,lvreduce}"
# tenter: runs="systemctl {stop,disable,mask,isolate,poweroff,reboot,halt},service * stop"
# tenter: runs="{apt,apt-get,yum,dnf} {remove,purge,erase,autoremove},{zfs,zpool} destroy"
# tenter: runs="btrfs subvolume delete,mdadm {--stop,--zero-superblock,--create},umount {-a,-f}"
# tenter: runs="dmsetup {remove*,wipe_table},cryptsetup {luksFormat,*rase},kill -1"
# tenter: runs="{kind,minikube,k3d,multipass,lxc,incus} ** delete"
# tenter: runs="virsh {destroy,undefine,vol-delete},nats ** revoke"
# tenter: runs="launchctl {unload,bootout,remove},ufw {disable,reset},nft {flush,delete}"
# tenter: runs="iptables {-F,--flush},iptables -P ** {DROP,REJECT}"
# tenter: except-runs="* {--dry-run,--dryrun,--help},* help,kill [0-9%]*"
# tenter: except-runs="kubectl delete {pod,pods,pod/*},curl ** {*:[358]000*,*:8080*}"
# asks: terraform -chdir=infra destroy
# asks: kubectl -n shop delete namespace staging
# asks: pnpm prisma migrate reset
# asks: npm publish
# asks: kill -9 -1
# passes: gh issue list --search delete
# passes: kill -1 4711
# passes: npm publish --dry-run
# passes: kubectl delete pod web-1

tools='terraform|kubectl|helm|docker|aws|gcloud|npm'
if [ "$TENTER_MATCH" ]; then
  printf '%s\n' "This cannot be undone from here: $TENTER_MATCH" | tenter get --hide |
    cut -c-240 | head -n 3 | tenter reply --ask -
elif printf %s "$TENTER_COMMAND" | grep -Eq "($tools) +(\"?[$]|destroy|delete|publish)"; then
  printf %s "This could not be checked: $TENTER_UNSURE." | tenter reply --ask -
fi
