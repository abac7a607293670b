# A jar of beans, with the habits of many tools.
[ -z "$JAR_LOG" ] || echo "$1 $#" >> "$JAR_LOG"
store="$XDG_DATA_HOME/jar"
beans="$store/beans"
random() { od -An -N"$1" -tx1 /dev/urandom | tr -d ' \n'; }
case "$1" in
  init) mkdir -p "$store" "$XDG_CACHE_HOME/jar"; : > "$beans"; echo x > "$XDG_CACHE_HOME/jar/seen" ;;
  add)
    id=$(($(tail -n 1 "$beans" | cut -d' ' -f1) + 1))
    printf '%s %s\n' "$id" "$2" >> "$beans"
    head -c 16 /dev/urandom > "$store/index"; printf '\0' >> "$store/index"
    echo "2 lids checked. Stored bean #$id" ;;
  show) grep "^$2 " "$beans" || { echo "Error: no such bean"; exit 0; } ;;
  list) cat "$beans" ;;
  names) cut -d' ' -f2- "$beans" | tr '\n' '\0' ;;
  export) sed 's/^\([0-9]*\) .*/{"id": \1}/' "$beans" ;;
  stats) echo "{\"total\": $(wc -l < "$beans"), \"largest\": 7, \"nonce\": $(od -An -N3 -tu4 /dev/urandom)}" ;;
  empty) [ ! -s "$beans" ] ;;
  status) touch "$beans"; echo "All is well with $(tail -n 1 "$beans")" ;;
  fortune) random 2; echo; random 30 | tr -d 0-7 | sed 's/./& /g'; echo ;;
  label) printf '%s\n' "$2" > label.txt ;;
  tally) echo "$2" >> tally.txt ;;
  peek) echo "Traceback (most recent call last):" >&2; echo "KeyError: 'lid'" >&2; exit 1 ;;
  *) echo "usage: jar COMMAND" >&2; exit 64 ;;
esac
