# Prints every context, indented below its parent, with its kind and its relation to the parent.
#     hpc-load --json m | jq -rn -f tree.jq
def place: if .file then " \(.file | sub(".*/"; "")):\(.line)" else "" end;

def show($children; $depth):
    ("  " * $depth) + .kind + (if .name then " \(.name)" else "" end) + place
        + (if .kind == "instruction" then " \(.address), a \(.role)" else "" end)
        + (if .relation == "inlined" then ", inlined" else "" end),
    ($children["\(.id)"][]? | show($children; $depth + 1));

reduce (inputs | select(.type == "context")) as $context ({}; .["\($context.parent)"] += [$context])
| . as $children | .["0"][]? | show($children; 0)
