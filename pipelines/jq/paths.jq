# The call paths whose last frame itself costs at least $percent (default: 1) of a metric's
# total, costliest first, separated by tabs.
#     hpc-load --json m | jq -nr --argjson percent 5 -f paths.jq
($ARGS.named.percent // 1) as $percent
| [inputs | select(.type == "context" or .type == "summary")] as $records
| INDEX($records[] | select(.type == "context"); .id) as $contexts
| INDEX($records[] | select(.context == 0); .metric) as $totals
| def is_frame: .relation | . == "called" or . == "inlined";
  def call_path:
    [$contexts[tostring] | recurse($contexts[.parent | tostring] // empty)
      | select(is_frame) | .name]
    | reverse | join(" > ");
  ["metric", "exclusive", "path"],
  ([$records[]
    | select(.type == "summary" and .exclusive.sum > 0)
    | select($contexts[.context | tostring] | is_frame)
    | select(100 * .exclusive.sum >= $percent * $totals[.metric].inclusive.sum)
    | [.metric, .exclusive.sum, (.context | call_path)]]
   | sort_by(.[0], -.[1])[])
| @tsv
