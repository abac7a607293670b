call() { # NAME ARGUMENT...
    name=$1; shift
    (tool "$@") >"$out/$name.out" 2>"$out/$name.err"
    echo $? >"$out/$name.status"
}

step() { # STATUS ARGUMENT...: a call on the way to the defect
    wanted=$1; shift
    call step "$@"
    [ "$wanted" = any ] || ended step "$wanted" || { report step "$*"; give_up "a step on the way went wrong"; }
}

pick() { # BEFORE NTH AFTER FILE...: an id that is new in each run, from between two texts
    picked=$(before=$1 nth=$2 after=$3; shift 3; export before nth after; cat "$@" | awk '
        { text = text "\n" $0 }
        END {
            for (left = ENVIRON["nth"] + 0; left > 0; left--) {
                if (!(at = index(text, ENVIRON["before"]))) exit
                text = substr(text, at + length(ENVIRON["before"]))
            }
            print substr(text, 1, index(text "\n", ENVIRON["after"]) - 1)
        }')
    [ -n "$picked" ] || give_up "a step on the way printed no id"
}

give_up() {
    echo "Could not tell: $1."
    exit 3
}

call_within() { # SECONDS NAME ARGUMENT...
    left=$1 name=$2; shift 2
    (tool "$@") >"$out/$name.out" 2>"$out/$name.err" &
    pid=$!
    (while [ "$left" -gt 0 ]; do sleep 1; left=$((left - 1)); done; kill -9 "$pid") >/dev/null 2>&1 &
    outlive "$name" "$pid" $!
}

call_and_kill() { # NAME ARGUMENT...: the kill comes as soon as `is_due` is true
    name=$1; shift
    (tool "$@") >"$out/$name.out" 2>"$out/$name.err" &
    pid=$!
    (until is_due || ! kill -0 "$pid"; do :; done; kill -9 "$pid") >/dev/null 2>&1 &
    outlive "$name" "$pid" $!
}

call_until_it_writes() { # NAME ARGUMENT...: a limit on file size ends it as it first writes to a file
    name=$1; shift
    { { (ulimit -f 0; tool "$@"); echo $? >"$out/$name.status"; } 2>&1 >&3 3>&- | cat >"$out/$name.err"; } 3>&1 |
        cat >"$out/$name.out"
}

call_with_no_room() { # NAME ARGUMENT...: each write to a file fails, as on a full disk
    (trap '' XFSZ; call_until_it_writes "$@")
}

outlive() { # NAME PID WATCHER
    wait "$2" 2>/dev/null
    echo $? >"$out/$1.status"
    kill "$3" 2>/dev/null
    wait "$3" 2>/dev/null || :
}

snapshot() { # NAME
    rm -rf "${top:?}/$1" && cp -RPp "$work" "$top/$1"
}

restore() { # NAME
    rm -rf "$work" && cp -RPp "$top/$1" "$work"
}

next_tick() { # until a file that is written counts as newer: on macOS, -nt compares whole seconds
    echo >"$out/then"
    while echo >"$out/now" && ! [ "$out/now" -nt "$out/then" ]; do :; done
}

commit_and_clone() {
    (isolated sh -ec 'cd ..; mv project origin; git init -q --template= origin; git -C origin add --all
        git -C origin commit -q --allow-empty --no-verify -m Share; git clone -q --template= origin project
        git -C project remote remove origin; rm -rf origin') 2>/dev/null || give_up "git cannot clone the project"
}

move_and_link() { # FILE PLACE
    mkdir -p "${2%/*}" && mv "$1" "$2" && ln -s "$2" "$1"
}

readable() {
    tr '\000' '\n' | tr -d '\001-\010\013-\037\177' | awk 'NR <= 40 { print "    " substr($0, 1, 400) }'
}

report() { # NAME LABEL
    printf '%s (exit %s)\n' "$2" "$(cat "$out/$1.status")"
    cat "$out/$1.out" "$out/$1.err" | readable
}

report_file() { # SNAPSHOT SNAPSHOT FILE
    old=$top/$1/$3 new=$top/$2/$3
    [ -f "$old" ] || old=/dev/null
    [ -f "$new" ] || new=/dev/null
    printf '%s\n' "$3"
    diff -u "$old" "$new" | sed 1,2d | readable
}

ended() { # NAME STATUS
    [ "$(cat "$out/$1.status")" = "$2" ]
}

said() { # NAME TEXT
    case $(cat "$out/$1.out" "$out/$1.err" | tr -d '\000') in *"$2"*) return 0 ;; esac
    return 1
}

said_json() { # NAME '"key":value', with no spaces
    case $(cat "$out/$1.out" "$out/$1.err" | tr -d ' \n\t' | tr '}' ',') in *"$2",*) return 0 ;; esac
    return 1
}

said_no_json() { # NAME
    ! cat "$out/$1.out" "$out/$1.err" | grep -q -e '^[[{].*[]}]$' -e '^[]}]$'
}

warned() { # NAME
    [ -s "$out/$1.err" ]
}

answered_alike() { # NAME NAME
    [ "$(answer "$1" | checksum)" = "$(answer "$2" | checksum)" ]
}

checksum() {
    sed -e "s|$top||g" -e "s|$engine||g" -e 's/[0-9-]\{10\}T[0-9:.]*//g' | cksum
}

answer() { # NAME
    cat "$out/$1.status" "$out/$1.out" "$out/$1.err"
}

without_ids() {
    sed 's/[0-9a-f][0-9a-f-]\{7,\}//g'
}

answer_sum() { # NAME
    answer "$1" | without_ids | checksum
}

file_sum() { # SNAPSHOT FILE
    cat "$top/$1/$2" 2>/dev/null | without_ids | checksum
}

file_has() { # SNAPSHOT FILE TEXT
    case $(cat "$top/$1/$2" 2>/dev/null | tr -d '\000\r') in *"$3"*) return 0 ;; esac
    return 1
}

file_changed() { # SNAPSHOT SNAPSHOT FILE
    { [ -e "$top/$1/$3" ] || [ -e "$top/$2/$3" ]; } && ! diff -r "$top/$1/$3" "$top/$2/$3" >/dev/null 2>&1
}

file_touched() { # SNAPSHOT SNAPSHOT FILE
    [ "$top/$2/$3" -nt "$top/$1/$3" ]
}

file_shrank() { # SNAPSHOT SNAPSHOT FILE
    [ "$(cat "$top/$2/$3" 2>/dev/null | wc -c)" -lt "$(cat "$top/$1/$3" 2>/dev/null | wc -c)" ]
}

file_mode() { # SNAPSHOT FILE MODE
    [ -n "$(find "$top/$1/$2" -prune -perm "$3" 2>/dev/null)" ]
}

file_is_link() { # SNAPSHOT FILE
    [ -L "$top/$1/$2" ]
}

mentions() { # SNAPSHOT TEXT
    find "$top/$1" -name .git -prune -o -type f -exec cat {} + | tr -d '\000' | grep -c -i -F -e "$2"
}

mentions_less() { # SNAPSHOT SNAPSHOT TEXT
    [ "$(mentions "$2" "$3")" -lt "$(mentions "$1" "$3")" ]
}
