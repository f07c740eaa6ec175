# What each function itself costs in each rank, in long form and separated by tabs. It is
# hpc-report --as-measured --by function,rank in a form that you can change.
#     hpc-load --json m | jq -nr -f functions.jq
# Each value is counted once, for its innermost function, so the rows of a metric add up to its
# total. Summaries do not: the exclusive sums of a function, its loops and its lines overlap.
def is_frame: .relation | . == "called" or . == "inlined";

reduce inputs as $record ({function: {}, costs: {}};
  if $record.type == "context" then
    .function["\($record.id)"] =
      if $record | is_frame then $record | [.name // .address // "<unknown>", .file, .module]
      else .function["\($record.parent)"]
      end
  elif $record.type == "profile" then
    .rank = [$record.run, if $record | has("sum_of") then "sum" else $record.rank end]
  elif $record.type == "value" and ($record.value | type) == "number" then
    (.function["\($record.context)"] // ["<no function>", null, null]) as $function
    | .costs[$function + .rank + [$record.metric] | tojson] += $record.value
  else .
  end)
| ["function", "file", "module", "run", "rank", "metric", "exclusive"],
  (.costs | to_entries[] | (.key | fromjson) + [.value])
| @tsv
