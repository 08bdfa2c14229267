"""The compiled theory, the interpreter and SWI-Prolog must agree on random theories and scenes."""

import subprocess
from random import Random

from foveal.engine.logic import Theory, builtin_theory, export_facts
from foveal.engine.logic.geometry import figures_of
from foveal.engine.logic.interpreter import Interpreter
from foveal.engine.logic.primitives import RELATIONS
from tests.support import learning_scenes as scenes

MEASURES = {"size": 90, "angle": 140, "tilt": 30, "proportion": 2, "irregularity": 0.2, "side_length": 120}
COUNTS = ("sides", "dents", "parallel_pairs", "equal_pairs")
IDENTITIES = ("=", "==", "\\=", "\\==")
HELPERS = """
total([], 0).
total([X | Xs], T) :- total(Xs, U), T is U + X.
bigger(A, B) :- larger(A, B).
bigger(A, B) :- larger(A, C), bigger(C, B).
tone(red, warm).  tone(yellow, warm).  tone(blue, cool).  tone(red, loud).  tone(red, warm).
"""


class Writer:
    """Writes random rules in which every variable has a value before it is needed."""

    def __init__(self, random):
        self.random, self.count = random, 0
        self.defined = {0: [], 1: builtin_theory().concepts[:], 2: ["bigger"]}

    def fresh(self):
        self.count += 1
        return f"_V{self.count}"

    def theory(self):
        lines = []
        for number in range(16):
            head = ["_A", "_B"][: self.random.choice((0, 1, 1, 1, 2))]
            name = f"p{number}" + (f"({', '.join(head)})" if head else "")
            for _ in range(self.random.randint(1, 2)):
                start = {0: "shape(_A)", 1: "shape(_A)", 2: f"{self.relation()}(_A, _B)"}[len(head)]
                lines.append(f"{name} :- {start}, {self.goals(head[:] or ['_A'], 2)}.")
            self.defined[len(head)].append(f"p{number}")
        return builtin_theory().text + HELPERS + "\n".join(lines) + "\n"

    def relation(self):
        return self.random.choice(self.random.choice(([name for name, _ in RELATIONS], self.defined[2])))

    def goals(self, shapes, depth):
        makers = [self.simple] * 3 + [self.related] + [self.control] * 2 * (depth > 0)
        return ", ".join(self.random.choice(makers)(shapes, depth) for _ in range(self.random.randint(1, 2)))

    def simple(self, shapes, _):
        pick, x, y = self.random.choice, self.fresh(), self.fresh()
        s, t, measure = pick(shapes), pick(shapes), pick(list(MEASURES))
        value = round(self.random.uniform(0, MEASURES[measure]), 3)
        test, small = pick(("<", ">", "=<", ">=", "=:=", "=\\=")), self.random.randint(0, 5)
        return pick(
            [
                f"{pick(self.defined[1])}({s})",
                f"{pick(self.defined[1][-4:])}({s})",
                pick(["true", "fail", *self.defined[0]]),
                f"{pick(('is_convex', 'is_polygon', 'is_ellipse'))}({s})",
                f"colour({s}, {pick(list(scenes.PAINTS))})",
                f"colour({s}, {x}), tone({x}, {pick(('warm', '_'))})",
                f"{pick(COUNTS)}({s}, {pick((small, small, float(small)))})",
                f"{measure}({s}, {x}), {x} {pick('<>')} {value}",
                f"{measure}({s}, {x}), near({x}, {value}, {value / 3:.3f})",
                f"sides({s}, {x}), {y} is ({x} - 7) {pick(('/', 'mod', '*'))} 2, abs({y}) {test} {small}",
                f"sides({s}, {x}), {y} is {x} / 2, {y} {pick(('=', '==', 'is'))} {pick((2, 2.0, 1.5))}",
                f"centre({s}, {x}, {y}), max({x}, -{y}) - 2 * sqrt({y}) > 300",
                f"merges_to({s}, 3, {x}), {x} < 0.3",
                f"angles({s}, {x}), total({x}, {y}), {y} > 400",
                f"side_lengths({s}, {x}), deviation_within({x}, 3)",
                f"angles({s}, [_, {x} | {y}]), length({y}, {small // 2 + 1}), {x} > 70",
                f"{s} {pick(IDENTITIES)} {t}",
                f"dif({s}, {t})",
            ]
        )

    def related(self, shapes, _):
        pair = [self.random.choice(shapes), self.random.choice([self.fresh(), self.fresh(), *shapes])]
        shapes.append(pair[1])
        self.random.shuffle(pair)
        return f"{self.relation()}({pair[0]}, {pair[1]})"

    def control(self, shapes, depth):
        def inner(*more):
            return f"({self.goals([*shapes, *more], depth - 1)})"

        new, x, n, small = self.fresh(), self.fresh(), self.fresh(), self.random.randint(0, 4)
        total = self.random.choice(("sum", "max", "min"))
        each = f"{self.relation()}({self.random.choice(shapes)}, {new})"
        return self.random.choice(
            [
                f"\\+ {inner()}",
                f"({inner()} ; {inner()})",
                f"({each} -> {inner(new)} ; {inner()})",
                f"({each} -> {inner(new)})",
                f"forall({each}, {inner(new)})",
                f"aggregate_all(count, ({each}, {inner(new)}), {n}), {n} mod 3 =:= {small % 3}",
                f"aggregate_all({total}({x}), ({each}, sides({new}, {x})), {n}), {n} > {small + 2}",
                f"findall({new}, {each}, [{x} | _]), {inner(x)}",
            ]
        )


def test_swi_prolog_gives_the_same_answers(program, tmp_path):
    random = Random(0)
    ours, script = [], []
    for trial in range(60):
        theory = Theory.parse(Writer(random).theory())
        shapes = random.choice((scenes.house, scenes.warning_sign))(random, None)
        figures, verdict = figures_of(shapes), theory.classify(shapes)
        interpreter = Interpreter(theory.program, figures)
        (tmp_path / f"m{trial}.pl").write_text(
            f":- module(m{trial}, []).\n:- style_check(-singleton), style_check(-no_effect).\n"
            + export_facts(shapes)
            + theory.text
        )
        script.append(f":- use_module(m{trial}).")
        for name, arity in theory.concept_keys:
            for figure in figures if arity else [None]:
                held = name in (verdict.by_shape[figure.shape.id] if arity else verdict.concepts)
                assert interpreter.holds((name, arity), (figure,) * arity) == held
                goal = f"m{trial}:{name}" + (f"({figure})" if arity else "")
                ours.append(f"{goal} {int(held)}")
                script.append(f":- ({goal} -> X = 1 ; X = 0), format('~w ~w~n', ['{goal}', X]).")
    (tmp_path / "all.pl").write_text("\n".join(script) + "\n")
    command = [program("swipl"), "-q", "-g", "halt", "all.pl"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=200)
    assert "ERROR" not in done.stderr
    assert done.stdout.splitlines() == ours
    assert 0.15 < sum(line.endswith(" 1") for line in ours) / len(ours) < 0.85
