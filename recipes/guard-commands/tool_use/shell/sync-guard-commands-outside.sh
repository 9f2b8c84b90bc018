#!/bin/sh
# Block deleting work outside the project.
# tenter: deletes=/** loses=/** except=@project,@scratch
# passes: mv ~/Downloads/data.csv .

[ "$TENTER_DELETES" ] && [ "$TENTER_LOSES" ] || exit 0
path=$(printf '%s\n' "$TENTER_DELETES" | head -n 1)
printf '%s\n' "This deletes $path, which is outside the project." >&2
echo "If it is needed, ask the user to run it." >&2
exit 1
