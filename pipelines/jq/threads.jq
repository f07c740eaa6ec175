# The total of each metric in each thread that has any, separated by tabs.
# A database's sum of threads has "sum" as its rank and thread.
#     hpc-load --json m | jq -nr -f threads.jq
def rows:
  .profile as $profile
  | .totals | to_entries[]
  | [($profile | if has("sum_of") then "sum", "sum", "", "" else .rank, .thread, .host, .pid end),
     .key, .value];

["rank", "thread", "host", "pid", "metric", "total"],
# A profile's values follow it, so its rows are due when the next profile starts or the stream ends.
foreach inputs as $record ({totals: {}};
  if $record.type == "profile" or $record.type == "end" then
    {due: [rows], profile: $record, totals: {}}
  elif $record.type == "value" then
    .due = [] | .totals[$record.metric] += $record.value
  else
    .due = []
  end;
  .due[])
| @tsv
