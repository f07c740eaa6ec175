"""Seeded NDJSON streams that are valid, but that no measurement would give."""

import json

import traces

KINDS = ["entry", "instruction", "function", "function", "loop", "line", "guard", "placeholder", "variable", "unknown"]
ENTRIES = ["partial call paths", "main thread", "application thread"]
IDENTIFIERS = ["SUMMARY", "NODE", "RANK", "THREAD", "GPUDEVICE", "GPUCONTEXT", "GPUSTREAM", "CORE"]
HOSTILE = ["", " ", "a;b 1", "]]></script><!--&", "\"'\\", "\n\t\r\x1b[0m\x7f", "\u0085\u2028\ufffe", "漢é😀", "=1,2",
           "../../x", "/", "..", "-", "%s%n", "${a}", ": #[*", "f<g<(int" * 40]
NAMES = ["main", "f", "g", "poll", "<no activity>", "<gpu kernel>", "<omp idle>", "<aggregates>", "<user events>",
         "<partial call paths>", "<unknown trace id>", "monitor_main", "hpcrun_no_activity", "pthread_create"]
METRICS = ["CPUTIME (sec)", "REALTIME (usec)", "CALLS", "RETCNT", "GINS", "GKER:COUNT", "GKER:SAMPLED_COUNT",
           "EVENTS", "EVENT MIN", "ELEMENTS", "1.t"]
WIDE = [0, 1, 2, 16, 2**31, 2**32 - 1]
WIDER = WIDE + [2**63, 2**64 - 1]

# Sums of the first kind of cost are exact, whatever the order.
TAME = [0, 1, 2, 3, 5, 40, 1000]
WILD = TAME + [-1, -3, 0.1, 1e-300, 5e-324, 1e19, 1e100, -1e100]


def overlaid(text):
    """The same stream, claiming to have been through hpc-overlay."""
    return text.replace(b'"merge"]', b'"merge", "overlay"]', 1)


class Stream:
    """A merged stream. `totals` has the sum for each metric of costs. With `directory`, traces are
    written there."""

    def __init__(self, rng, directory=None, size=40):
        self.rng, self.directory = rng, directory
        self.clock = rng.choice(["ns", "us", "raw"])
        self.costs = rng.choice([TAME, TAME, WILD])
        self.records = [{"type": "stream", "version": 1, "stages": ["read", "merge"]}]
        self.metrics, self.totals, self.contexts, self.profiles = {}, {}, 0, 0
        steps = [self.add_context] * 7 + [self.add_metric, self.add_profile, self.add_profile]
        for step in [self.add_metric] * rng.choice([0, 1, 1, 2]) + rng.choices(steps, k=rng.choice([3, size, size, size])):
            step()
        self.add("end")

    def text(self):
        return "".join(json.dumps(record) + "\n" for record in self.records).encode()

    def add(self, type, optional=(), **fields):
        some = {key: self.rng.choice(choices) for key, choices in dict(optional).items() if self.rng.random() < 0.6}
        self.records.append({"type": type, **some, **fields})
        return self.records[-1]

    def texts(self, *usual):
        return self.rng.choice([usual, usual, HOSTILE])

    def add_metric(self):
        rng = self.rng
        name = rng.choice(self.texts(*METRICS)).replace("\x1b", "").replace("\ufffe", "")  # these get respelled
        if not name or name in self.metrics:
            return
        fields = {"show": ["shown", "shown", "hidden", "inclusive", "exclusive", "invisible"], "percent": [True, False],
                  "moves_to_function": [False, False, True], "period": WIDE, "group": self.texts("1", ""),
                  "description": HOSTILE, "format": HOSTILE}
        metric = self.add("metric", fields, name=name)
        operands = ["${%s}" % known.replace("\\", "\\\\").replace("}", "\\}")
                    for known, other in self.metrics.items() if "is_address" not in other]
        if operands and rng.random() < 0.25:
            shape = rng.choice(["{}-{}", "{}/{}", "sqrt(-{})^{}", "1e300*{}*{}", "min({},{},0)", "7"])
            metric["formula"] = shape.format(*rng.choices(operands, k=2))
        elif rng.random() < 0.15:
            metric["is_address"] = True
        elif rng.random() < 0.15:
            metric["combine"] = rng.choice(["min", "max"])
        else:
            self.totals[name] = 0
        self.metrics[name] = metric

    def add_context(self):
        rng, kind = self.rng, self.rng.choice(KINDS)
        fields = {"relation": ["called", "inlined", "enclosed"], "name": self.texts(*NAMES), "line": WIDE,
                  "file": self.texts("a.c", "/src/a.c"), "module": self.texts("/app", "/lib/libpthread.so.0"),
                  "address": [hex(number) for number in WIDER], "group": self.texts("", "", "g", "g/h")}
        parent = rng.choice([self.contexts, rng.randint(0, self.contexts)])
        self.contexts += 1
        context = self.add("context", fields, id=self.contexts, parent=parent, kind=kind)
        if kind == "entry":
            context["name"] = rng.choice(ENTRIES)
        if kind == "instruction":
            context["role"] = rng.choice(["call", "sample", "gpu-sample"])

    def add_profile(self):
        rng, measured = self.rng, [name for name, metric in self.metrics.items() if "formula" not in metric]
        wide = [str(number) for number in WIDER]
        identifiers = [{"kind": rng.choice(IDENTIFIERS), "mode": rng.randrange(4), "physical": rng.choice(wide),
                        "logical": rng.choice(wide)} for _ in range(rng.randint(0, 5))]
        sampling = [{"metric": name, "samples": rng.choice(WIDE), "mean_period": rng.choice(self.costs)}
                    for name in measured[:2]]
        fields = {"rank": WIDE, "thread": WIDE, "pid": WIDE, "host": self.texts("7f01"), "program": self.texts("app"),
                  "group": self.texts("1", ""), "path": self.texts("/m/a-000000-000-7f01-9-0.hpcrun"),
                  "format": ["hpcrun 02.00", "hpcrun 04.00", "tau"], "tuple": [identifiers], "sampling": [sampling],
                  "metrics": [[], measured[:1] * 2]}
        self.profiles += 1
        self.add("profile", fields, id=self.profiles)
        for name in rng.choices(measured, k=rng.choice([0, 2, 20]) if measured else 0):
            value = hex(rng.choice(WIDER)) if "is_address" in self.metrics[name] else rng.choice(self.costs)
            self.add("value", profile=self.profiles, context=rng.randint(0, self.contexts), metric=name, value=value)
            if name in self.totals:
                self.totals[name] += value
        if rng.random() < 0.6:
            self.add_trace()

    def add_trace(self):
        rng, path = self.rng, f"{self.directory}/{self.profiles}/a.hpctrace"
        ids = rng.sample(WIDE, rng.randint(0, len(WIDE)))
        self.add("trace", {"start": ["0", "5"], "end": ["0", str(2**64 - 1)]}, profile=self.profiles, path=path,
                 ids=ids, contexts=[rng.randint(0, self.contexts) for _ in ids])
        records = [f"{rng.choice([0, 1, 10**6, 10**9, 10**12])}:{rng.choice(WIDE)}" for _ in range(rng.choice([0, 1, 9]))]
        words = rng.choice([[], ["flags=4"]]) + [self.clock]
        if self.directory:
            traces.write(self.directory / str(self.profiles) / "a.hpctrace", words + records)
