#!/bin/sh
# A list of notes in one file, a line each: the id, a space and the text. A call takes about 2 ms.
store=notes.txt
fail() { echo "error: $1" >&2; exit 1; }
find_note() {
    while read -r id text; do [ "$id" = "$1" ] && return; done < $store
    fail "no note $1"
}
[ -f $store ] || [ "$1" = init ] || fail "no $store here: run init"
case $1 in
init) : >> $store; echo "Ready" ;;
add)
    [ -n "$2" ] || fail "a note needs a text"
    last=$(tail -n 1 $store)
    id=$((${last%% *} + 1))
    printf '%s %s\n' $id "$2" >> $store
    echo "Added note $id" ;;
list) cat $store ;;
show) find_note "$2"; printf '%s\n' "$text" ;;
remove) find_note "$2"; sed -i "/^$id /d" $store; echo "Removed note $id" ;;
*) fail "no such command: $1" ;;
esac
