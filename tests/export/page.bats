#!/usr/bin/env bats
# The page of hpc-export -f html, in Chromium

load ../lib/helpers
load ../lib/paths

# browse STEPS [FRAGMENT] < STREAM: opens the stream's page, takes the steps of
# tests/lib/drive_page.js, and prints what they saw, joined by "|".
browse() {
    local options=(--headless --disable-gpu --disable-quic --no-first-run
        --disable-background-networking --disable-component-update --disable-sync
        "--user-data-dir=$(mktemp -d -p "$PWD")" '--window-size=1200,800' --dump-dom)
    ((EUID != 0)) || options+=(--no-sandbox)
    hpc-export -f html >page.html
    printf '<script>%s\nrun(() => {%s});</script>' "$(cat "$ROOT/tests/lib/drive_page.js")" "$1" >>page.html
    timeout 120 chromium "${options[@]}" "file://$PWD/page.html#${2-}" 2>browser.log |
        sed -n 's/^SEEN //p' | python3 -c 'import sys, urllib.parse as p; sys.stdout.buffer.write(p.unquote_to_bytes(input()))'
}

setup_file() {
    command -v chromium || skip "Chromium is not installed"
    ((EUID == 0)) || unshare --user true || skip "Chromium's sandbox is not allowed here"
}

two_ranks() {
    stream_of '0.0 t main/even 3' '0.0 t main/skewed/skewed 1' '0.0 misses main/even 5' \
        '1.0 t main/even 3' '1.1 t main/skewed 3'
}

@test "the example opens with its total, and with the view that the address names" {
    hpc-load --foreign "$EXAMPLE" >run
    is "$(browse 'see("title", "summary", "matches", "greatest-label", "greatest")' \
        search=sched_yield <run | sed 's/ in [0-9]* call paths//')" \
        'lulesh|9.306 s · 8 ranks, 24 threads|913.465 ms (9.8%)|Greatest: rank 1|1.451 s'
}

@test "a click or a key zooms, and shows the frame's cost by rank" {
    is "$(two_ranks | browse '
        hover(0.1, 2); see("tip-name");
        click(0.8, 2); see("name", "inclusive", "self", "mean", "greatest-label", "greatest", "imbalance");
        hover(0.1, 2); see("tip-name");
        press("ArrowLeft"); see("name"); press("ArrowUp"); see("name"); press("Escape"); see("name")')" \
        'even|skewed|4 (40.0%)|3 (30.0%)|2|Greatest: rank 1|3|33.3%|skewed|even|main|all'
}

@test "a search counts recursion once, the metric switches, and imbalance has colours" {
    is "$(two_ranks | browse '
        enter("colour", "imbalance"); seeColour(0.5, 2); seeColour(0.68, 3);
        enter("search", "SKEW"); see("matches"); press("Enter", "search"); see("name");
        enter("search", "^(ev|sk)"); see("matches"); enter("search", "(");  see("matches");
        enter("metric", "misses"); see("name", "inclusive", "mean")')" \
        '166,200,232|240,118,92|4 (40.0%) in 1 call path|skewed|10 (100.0%) in 2 call paths|No match|main|5 (100.0%)|5'
}

@test "names are text" {
    name='</script><!--<img src=x onerror=document.write(1)>&amp;"@DATA@ é'
    stream_of '0.0 t f 1' | jq -c --arg name "$name" 'walk(if IN("t", "f", "app") then $name else . end)' >run
    is "$(browse 'click(0.5, 1); hover(0.5, 1); see("title", "metric", "name", "tip-name");
        seen.push(document.images.length)' <run)" "$name|$name|$name|$name|0"
}

@test "a stream without cost gives a working page" {
    is "$(stream_of '0.0 t - 0' | browse 'click(0.5, 0); see("summary", "inclusive", "imbalance")')" \
        '0 · 1 thread|0|0.0%'
}
