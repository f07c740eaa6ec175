#!/usr/bin/env bats
# Activities, efficiencies and findings.

load ../lib/helpers
load ../lib/known
load ../lib/reports

COST='\(.name) \(.exclusive)'

# activity_at PATH [FILTER]: of the cost on one call path. FILTER edits the contexts.
activity_at() {
    stream_of "0.0 t $1 1" | edited "if .kind then ${2:-.} else . end" |
        rows '\(.name)' hpc-report --by activity
}

# findings < STREAM: their rules.
findings() {
    hpc-report --json | jq -r '[.findings[].rule] | sort | join(" ")'
}

@test "the first rule that applies gives the activity" {
    while read -r path activity; do
        is "$path $(activity_at "$path")" "$path $activity"
    done <<'END'
main/f compute
main/PMPI_Send/write MPI
main/GOMP_parallel/r/MPI_Wait/sched_yield MPI
main/cudaMemcpy/malloc GPU
main/GOMP_parallel/r compute
main/GOMP_parallel/r/GOMP_barrier/syscall OpenMP
main/__kmp_fork_barrier/sched_yield OpenMP
main/fwrite/malloc I/O
main/__GI___libc_write I/O
main/malloc/__lll_lock_wait memory
main/pthread_cond_wait@@GLIBC_2.3.2 waiting
main/opal_progress/sched_yield MPI
main/hpcrun_write I/O
main/ncclAllReduce/cudaLaunchKernel communication
main/ccl::allreduce/MPI_Wait communication
main/shmem_barrier_all/ucp_worker_progress communication
main/write/fi_cq_read I/O
END
}

@test "every binding of an MPI call is known, and a program's own names are not taken for one" {
    for name in MPI_Send PMPI_Send 'MPI_Send()' mpi_send_ pmpi_send__ MPI_SEND mpi_send_f08ts_ ompi_send_f; do
        is "$(stream_of "0.0 t main/$name 1" | rows '\(.name)' hpc-report --by call)" MPI_Send
    done
    for name in mpi_send mpi_setup_ mpi_gather_fields_ mpi_comm_setup_ mpi_file_read_mesh_ MPI_Helper::send hypre_MPI_Send omp_solver 'read(Grid&)' :1/+read reader; do
        is "$name $(activity_at "main/$name")" "$name compute"
    done
}

@test "modules give the activity where there are no symbols" {
    in_module() { echo "if .name == \"x\" then .module = \"/lib/$1\" else . end"; }
    is "$(activity_at main/x/poll "$(in_module libmpich.so.12)")" MPI
    is "$(activity_at main/x "$(in_module libgomp.so.1)")" OpenMP
    is "$(activity_at main/x "$(in_module libcuda.so.1)")" GPU
    is "$(activity_at main/GOMP_barrier/x "$(in_module libc.so.6)")" OpenMP
}

@test "nonblocking and persistent calls are of their blocking call's kind" {
    stream_of '0.0 t MPI_Iallreduce 1' '0.0 t mpi_bcast_init_ 2' '0.0 t MPI_Issend 4' '0.0 t MPI_Psend_init 8' >run
    is "$(hpc-report --json run | jq -c '[.mpi_kinds[] | .name, .exclusive]')" '["point-to-point",12,"collective",3]'
}

@test "MPI's transports are MPI where the stack is cut, and its helper threads stay helpers" {
    for module in libopen-pal.so.40 mca_btl_vader.so libucp.so.0 libfabric.so.1 libpsm2.so.2 libhcoll.so.1 \
        libucc.so.1 libpami.so.3; do
        timed_stream '0.0 T x/sched_yield 3' '0.0 T main 1' '0.1 T x/epoll_wait 4' |
            edited "if .name == \"x\" then .module = \"/lib/$module\" else . end" >run
        is "$module $(rows "$COST" hpc-report --by activity run)" "$module MPI 3, compute 1"
    done
}

@test "the activities add up to the total, with and without structure files" {
    for case in mpi-2020 mpi-2024 threads-2024 bytes-2024; do
        mkdir "$case"
        cp "$DATA/$case"/*.hpcrun "$case"
        for measurement in "$DATA/$case" "$case"; do
            hpc-report -q --foreign --by activity --json "$measurement" >report
            is_close "$(jq '[.rows[].exclusive] | add' report)" "$(jq .total report)"
        done
    done
}

@test "--activity restricts any question, also to a kind of MPI call" {
    stream_of '0.0 t main/:1/MPI_Barrier/spin 1' '1.0 t main/:2/MPI_Recv/spin 2' '1.0 t main/spin 5' >run
    is "$(rows "$COST" hpc-report --activity mpi --by function -n 1 run)" "spin 3"
    is "$(rows "$COST" hpc-report --activity MPI:collective --by rank run)" "rank 0 1, rank 1 0"
    is "$(rows '\(.name)' hpc-report --activity compute --tree run)" "main, spin"
    contains "$(hpc-report --activity mpi run)" "Total 3 t in MPI, 37.5% of all, in 2 threads"
    contains "$(squeezed hpc-report --by activity run)" "2 25.0% point-to-point"
    fails_with 1 "no activity 'x'; there are compute, MPI" hpc-report --activity x run
}

@test "--by call gives the line that makes each call, and passes over a wrapper" {
    stream_of '0.0 t main/:7/my_mpi_waitall/:90/PMPI_Waitall/MPI_Test 4' '0.0 t main/:8/PMPI_Waitall 2' \
        '0.0 t main/log/:9/__fprintf_chk/write 1' >run
    is "$(rows '\(.name) \(.line) \(.caller) \(.exclusive)' hpc-report --by call run)" \
        "MPI_Waitall 7 main 4, MPI_Waitall 8 main 2, fprintf 9 log 1"
}

@test "users' rules add activities and replace built-in ones, however the file was saved" {
    stream_of '0.0 t KSPSolve/malloc 1' '0.0 t KSPSolve/MPI_Wait 2' '0.0 t dump 4' '0.0 t read 8' >run
    printf '%s\n' '# mine' 'solver function ^KSP' 'I/O  function  ^dump$' 'compute function ^read$' >rules
    expected="compute 8, I/O 4, MPI 2, solver 1"
    is "$(rows "$COST" hpc-report --rules rules --by activity run)" "$expected"
    { printf '\xef\xbb\xbf\n' && sed 's/$/ \r\n/; s/function/FUNCTION/' rules; } >saved
    is "$(rows "$COST" hpc-report --rules saved --by activity run)" "$expected"
    echo 'solver name KSP' >>rules
    fails_with 1 "rules: line 5: a rule is" hpc-report --rules rules run
}

EFFICIENCY='[.elapsed, .load_balance, .communication_efficiency, .parallel_efficiency]'

@test "the efficiencies follow from useful and elapsed time, without helpers" {
    timed_stream '0.0 T f 6' '0.0 T fwrite 2' '0.0 T MPI_Wait 2' '1.0 T f 4' '1.0 T MPI_Wait 5' \
        '1.0 T sleep 1' '1.1 T poll 11' >run
    is "$(hpc-report --efficiency --json run | jq -c "$EFFICIENCY")" "[10,75,80,60]"
    is "$(hpc-report --as-measured --json run | jq -c "$EFFICIENCY")" "[10,75,80,60]"
    is "$(hpc-report --efficiency --csv run | tail -n 1 | cut -d, -f1-9)" "10,8,6,75,80,60,,81.25,80"
    contains "$(hpc-report run)" "Elapsed 10.00 s; parallel efficiency 60% = MPI balance 81% x communication 80% x not waiting 92%"
}

@test "CPU time gives no elapsed time unless there are traces, and a count gives nothing" {
    stream_of '0.0 T f 2' '1.0 T f 1' >counts
    renamed T "CPUTIME (sec)" <counts >run
    is "$(hpc-report --efficiency --json run | jq -c "$EFFICIENCY")" "[null,75,null,null]"
    contains "$(hpc-report --efficiency run)" "hpcrun -e REALTIME"
    is "$(hpc-report --efficiency --json counts | jq -c "$EFFICIENCY")" "[null,null,null,null]"
    is_close "$(overlaid serial-2024 | hpc-report --efficiency --json | jq .elapsed)" 0.543 0.01
}

@test "several runs have their own ranks, rows name them, and efficiencies are their mean" {
    in_run() { edited "if .type == \"profile\" then .run = \"$1\" else . end"; }
    timed_stream '0.0 T f 4' '1.0 T f 2' | in_run first >a
    timed_stream '0.0 T f 8' '1.0 T f 8' | in_run second >b
    contains "$(hpc-report a b)" "in 4 threads on 4 ranks of 2 runs"
    is "$(rows '\(.run) \(.rank) \(.inclusive)' hpc-report --by rank --sort name a b)" \
        "first 0 4, first 1 2, second 0 8, second 1 8"
    is "$(rows '\(.excess) \(.run)' hpc-report --imbalance a b)" "2.5 second"
    is "$(hpc-report --efficiency --json a b | jq -c "$EFFICIENCY")" "[6,87.5,100,87.5]"
}

@test "a late rank is found, under either MPI and from either language" {
    for case in late-{openmpi,mpich}-{c,fortran}; do
        known "$case" >run
        is "$case $(findings <run)" "$case load-imbalance"
        is_close "$(hpc-report --efficiency --json run | jq .load_balance)" 75 0.02
        [[ $(hpc-report --json run | jq -r '.findings[0].text') == "Load imbalance in "*"refine ("*" for rank 1" ]]
        contains "$(rows '\(.name)' hpc-report --imbalance --activity compute -n 1 run)" refine
    done
}

@test "a serial section is found, under either OpenMP runtime" {
    for case in serial-libgomp-c serial-libomp-c serial-libgomp-fortran; do
        known "$case" >run
        is "$case $(findings <run)" "$case openmp"
        [[ $(hpc-report run) =~ "Serial code in "(assemble|phases::refine) ]]
        is_close "$(hpc-report --efficiency --json run | jq .load_balance)" 75 0.02
    done
}

@test "heavy output is found, from C and from Fortran" {
    for case in output-c output-fortran; do
        is "$(known $case | findings)" io
        is_close "$(known $case | hpc-report --json | jq '.findings[0].percent')" 75 0.08
    done
    contains "$(known output-c | hpc-report)" "I/O in checkpoint (output.c:13) takes 1.20 s (75% of the run), all in fprintf"
}

@test "a healthy run has no finding" {
    for case in balanced-openmpi-c balanced-libgomp-c; do
        is "$(known $case | findings)" ""
    done
    is "$(timed_stream '0.0 T main/pthread_join 1' '0.1 T f 1' '0.2 T f 1' | findings)" ""
    is "$(timed_stream '0.0 T MPI_Init 0.5' '0.0 T f 0.5' | findings)" ""
}

@test "each rule makes its finding, three at most, and each finding's command runs" {
    is "$(timed_stream '0.0 T f 9' '0.0 T malloc 1' | findings)" memory
    is "$(timed_stream '0.0 T f 8' '0.0 T usleep 2' | findings)" waiting
    is "$(timed_stream '0.0 T f 8' '0.0 T MPI_Init 2' | findings)" mpi
    is "$(timed_stream '0.0 T f 8' '0.1 T f 4' | findings)" load-imbalance
    timed_stream '0.0 T malloc 2' '0.0 T usleep 3' '0.0 T write 4' '0.0 T MPI_Wait 5' >run
    is "$(findings <run)" "io mpi waiting"
    known late-mpich-c >traced
    for stream in run traced; do
        while read -ra command; do
            contains "$("${command[@]}" $stream)" Total
        done < <(hpc-report --json $stream | jq -r '.findings[].command')
    done
}

@test "the first screen fits 24 lines of 100 columns, and leads with the computation" {
    for case in "$DATA"/known/{late,serial,output}-*; do
        known "${case##*/}" | hpc-report >screen
        (($(wc -l <screen) <= 24 && $(wc -L <screen) <= 100))
    done
    report=$(hpc-report --foreign "$EXAMPLE")
    contains "$report" "MPI_Allreduce  lulesh.cc:186"
    lacks "${report#*Excl.}" sched_yield
}

@test "a short hot path keeps the frame at which it enters MPI" {
    stream_of '0.0 t main/a/MPI_Wait/b/c/spin 9' '0.0 t main/a 3' '0.0 t main/a/MPI_Wait/b 3' >run
    is "$(rows '\(.name)' hpc-report --hot-path -n 2 run)" "MPI_Wait, spin"
}

@test "a GPU run shows its kernels, its copies and the host's waiting" {
    timed_stream '0.0 T main 1' '0.0 T main/:3/cudaDeviceSynchronize/poll 4' \
        '0.0 G main/:1/cudaLaunchKernel/K/stencil 2' '0.0 G main/:2/cudaMemcpy/C 1.5' |
        renamed G "GPUOP (sec)" | edited 'if .name | IN("K", "C") then {type, id, parent,
            kind: "placeholder", name: {K: "<gpu kernel>", C: "<gpu copyin>"}[.name]} else . end' >run
    report=$(squeezed hpc-report run)
    contains "$report" "GPU: kernels 2.00 s, copies 1.50 s; the host spends 4.00 s in GPU calls"
    contains "$report" "2.000 57.1% stencil"
    contains "$report" "1.500 42.9% <gpu copyin> a.c:2 in main"
    contains "$report" "Copies take 1.50 s (30%); 100% of copying is to the GPU in main (a.c:2)"
}

@test "kernels and copies both count where no metric sums them" {
    timed_stream '0.0 T main 1' '0.0 G main/cudaLaunchKernel/K/stencil 2' '0.0 X main/cudaMemcpy/C 1.5' |
        renamed G "GKER (sec)" | renamed X "GXCOPY (sec)" | edited 'if .name | IN("K", "C") then {type, id,
            parent, kind: "placeholder", name: {K: "<gpu kernel>", C: "<gpu copyin>"}[.name]} else . end' >run
    contains "$(hpc-report run)" "GPU: kernels 2.00 s, copies 1.50 s"
}

@test "a launcher that perf recorded does not count in the load balance" {
    timed_stream '0.0 T f 4' '1.0 T f 4' '0.7 T main 1' |
        edited 'if .thread == 7 then .program = "mpirun" else . end' >run
    is "$(hpc-report --efficiency --json run | jq .load_balance)" 100
}
