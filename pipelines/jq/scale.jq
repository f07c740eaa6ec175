# Multiplies the values of $metric by $factor and names the result $name. The output is a stream,
# whose summaries hpc-summarize must make anew.
#     hpc-load --json m | jq -c --arg metric 'CPUTIME (sec)' --argjson factor 1000 \
#         --arg name 'CPUTIME (ms)' -f scale.jq | hpc-summarize
def renamed: if . == $metric then $name else . end;

if .type == "summary" then empty
elif .type == "stream" then .stages -= ["summarize"]
elif .type == "metric" then .name |= renamed
elif .type == "profile" then .metrics[]? |= renamed
elif .type == "value" and .metric == $metric then .metric = $name | .value *= $factor
else .
end
