version: 0
inputs:
  - &m0-sum-execution
    metric: "REALTIME (sec)"
    scope: execution
    formula: $$
    combine: sum
  - &m0-sum-lex_aware
    metric: "REALTIME (sec)"
    scope: lex_aware
    formula: $$
    combine: sum
  - &m0-sum-function
    metric: "REALTIME (sec)"
    scope: function
    formula: $$
    combine: sum
roots:
  - name: "REALTIME (sec)"
    description: "REALTIME (sec)"
    variants:
      Sum:
        render: [number, percent]
        formula:
          inclusive:
            standard: *m0-sum-execution
          exclusive:
            custom: *m0-sum-lex_aware
            standard: *m0-sum-function
