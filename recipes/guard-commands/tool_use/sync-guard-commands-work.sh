#!/bin/sh
# Ask before work is lost that this session did not make.
# tenter: loses=*
# asks: rm -rf "$BUILD_DIR/"
# passes: cd "$dir" && rm -rf node_modules
# passes: git clean -nfd

if [ "$TENTER_MATCH" ]; then
  echo "This would lose work that this session did not make:"
  printf '%s\n' "$TENTER_MATCH" | awk 'NR <= 8; END { if (NR > 8) print "and", NR - 8, "more" }'
else
  printf '%s\n' "This may lose work, and could not be checked: $TENTER_UNSURE."
fi | tenter reply --ask -
