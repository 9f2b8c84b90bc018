#!/bin/sh
# Block commands that erase a disk or break the system.
# tenter: deletes=/{bin,boot,etc,lib,sbin,usr,var/l*,Applications,Library,System}/,/{opt,srv,var}
# tenter: writes=/boot/,/etc/{passwd,shadow,group,sudoers,fstab},/etc/sudoers.d/,/proc/sysrq-trigger
# tenter: writes=/dev/{[shv]d[a-z]*,xvd*,nvme*,mmcblk*,md[0-9]*,disk*,rdisk*,mem},/dev/mapper/
# tenter: runs="{mkfs*,mke2fs,mkswap,newfs*,wipefs,blkdiscard,*fdisk,*gdisk,parted} ** /dev/*"
# tenter: runs="diskutil {erase*,secureErase,zeroDisk,randomDisk,partitionDisk,reformat}"
# tenter: runs="diskutil {apfs,ap,coreStorage,cs} {delete*,erase*},Format-Volume,Clear-Disk"
# tenter: except=@project,@scratch except-runs="{*fdisk,*gdisk,parted} {-l,--list},parted ** print"
# blocks: dd if=/dev/zero of=/dev/sda
# blocks: sudo mv /etc/hosts hosts.old
# blocks: diskutil apfs deleteVolume disk3s1
# passes: diskutil mountDisk disk2
# passes: rm -rf /var/lib/apt/lists/*

if [ "$TENTER_MATCH" ]; then
  printf '%s\n' "This can break the system or erase a disk: $TENTER_MATCH" >&2
  echo "If it is needed, ask the user to run it." >&2
  exit 1
fi
case $TENTER_COMMAND in
  *mkfs* | *of=/dev/*)
    printf %s "This could not be checked: $TENTER_UNSURE." | tenter reply --ask - ;;
esac
