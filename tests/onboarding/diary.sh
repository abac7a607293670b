# A diary that makes its store on first use, and numbers its entries from the newest.
if [ ! -d "$HOME/.diary" ]; then
  printf 'Making a new diary. '
  mkdir "$HOME/.diary"; : > "$HOME/.diary/entries"
fi
entries="$HOME/.diary/entries"
count=$(wc -l < "$entries")
case "$1" in
  book) echo "$(echo "$2 $3" | tr -d :-) $4" >> "$entries"; echo "Booked it" ;;
  export) awk -v n="$count" 'BEGIN { printf "[" } END { print "]" }
    { printf "%s{\"id\": %d, \"room\": \"%s\"}", (NR > 1 ? ", " : ""), n - NR + 1, $3 }' "$entries" ;;
  rooms) echo "Rooms in use:"; cut -d' ' -f3 "$entries" ;;
  get) echo "$count" ;;
  delete) [ "$2" -le "$count" ] && sed -i "$((count - $2 + 1))d" "$entries" && echo Deleted ;;
esac
