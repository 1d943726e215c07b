# What the tests of the packages share. They run in a scratch folder, away from the checkout.
# CTest sets CHECKOUT and BUILD to the source and build folders.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# prints TEXT COMMAND... requires that the command succeeds, and that its output has the text.
prints() {
    local output
    output=$("${@:2}" 2>&1) || fail "${*:2}"$'\n'"$output"
    [[ $output == *"$1"* ]] || fail "${*:2} did not print '$1', but"$'\n'"$output"
}

# refuses TEXT COMMAND... is the same for a command that must fail.
refuses() {
    local output
    ! output=$("${@:2}" 2>&1) || fail "${*:2} succeeded"
    [[ $output == *"$1"* ]] || fail "${*:2} did not print '$1', but"$'\n'"$output"
}

build() {
    cmake --build "$1" --parallel "$(nproc)" "${@:2}"
}

# The copy of examples/cmake in this folder must give the net's answers, before and after an edit.
check_example() (
    cd "$1"
    build build
    for program in in_c in_verilator in_library; do prints 01101 build/$program 11010; done
    prints o_y cat delay.vcd
    ninja_log=$(build build)
    [[ $ninja_log == *"no work to do"* ]] || fail "a second build did work: $ninja_log"

    # A new neuron moves the fields that the programs read, so they must be compiled again too.
    sed -i "s/^y' .*/later' = sat(held)\ny' = sat(later)/" delay.net
    build build
    for program in in_c in_verilator; do prints 00110 build/$program 11010; done

    # Only satlin/ may be on a user's include path, from satlin's folders.
    folders=$(ninja -C build -t commands CMakeFiles/in_library.dir/in_library.cpp.o |
        tail -n 1 | grep -oP '(-I|-isystem )\K\S+' | grep -F "$scratch")
    for folder in $folders; do
        [[ $(ls "$folder") == satlin ]] || fail "$folder is on the include path"
    done
)

# The command in this prefix must co-simulate and build images, from its own copy of the examples.
check_command() {
    local satlin=$1/bin/satlin examples=$1/share/doc/satlin/examples
    prints '"agrees":true' "$satlin" run "$examples/busy_beaver_4.bb" --on systemc --cosim --json
    "$satlin" check "$examples/lowpass.sos" --certificate lowpass.json >/dev/null
    prints 'The certificate holds' "$satlin-verify" lowpass.json
    for board in icebreaker microbit; do
        prints '"image":' "$satlin" build "$examples/busy_beaver_4.bb" --board $board -o $board --json
    done
}
