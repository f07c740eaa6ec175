# Each metric's total and its spread over the profiles, separated by tabs.
#     hpc-load --json m | jq -nr -f totals.jq
["metric", "sum", "mean", "min", "max"],
(inputs
  | select(.type == "summary" and .context == 0)
  | [.metric, (.inclusive | .sum, .mean, .min, .max)])
| @tsv
