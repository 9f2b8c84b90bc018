#!/bin/sh
# Block deleting work outside the project.
# tenter: deletes=/** loses=/** except=@project,@scratch
# passes: mv ~/Downloads/data.csv .

[ "$TENTER_DELETES" ] && [ "$TENTER_LOSES" ] || exit 0
path=${TENTER_DELETES%%'
'*}
printf '%s\n' "This deletes $path, which is outside the project." >&2
echo "If it is needed, ask the user to run it." >&2
exit 1
