case $1 in
version) echo '{"version": "2.1.0"}' ;;
add) printf '%s\n' "$2" >> "$NOTES" && echo '{"added": true}' ;;
count) echo "{\"count\": $(grep -c '' "$NOTES")}" ;;
*) echo '{"error": "unknown"}' >&2 && exit 1 ;;
esac
