#!/bin/sh
# Block changing the owner or the permissions of the system's files, or of the whole home folder.
# tenter: runs="{chmod,chown,chgrp,setfacl} {-R,--recursive}"
# blocks: sudo chmod -R 755 /etc/ssh
# blocks: chown -R nobody ~
# passes: sudo chown -R me /usr/local/lib/node_modules

tenter get tool.writes | while IFS= read -r path; do
  case ${path%/}/ in
    "${HOME%/}/" | / | /usr/ | /var/ | /var/lib/ | /home/ | /Users/ | /Library/ | /System/*) ;;
    /bin/* | /sbin/* | /boot/* | /etc/* | /lib/* | /usr/bin/* | /usr/sbin/* | /usr/lib/*) ;;
    *) continue ;;
  esac
  printf '%s\n' "This changes who may use every file in $path, which can break the system." >&2
  echo "If it is needed, ask the user to run it." >&2
  exit 1
done
