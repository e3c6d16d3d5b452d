"""Finds, by trial, a command that converts the model or else the largest part of it."""

import shlex
from collections.abc import Iterable, Sequence
from itertools import islice

from mo.analysis.survey import Survey
from mo.front.sizes import candidate_shapes
from mo.opset import Equal
from mo.plugin import FLOAT32, UNKNOWN, Graph, InputSpec, Parameter, TensorType, Value
from mo.toolkit import listing

from . import spelling
from .cuts import Cut, find_cut
from .inputs import as_meant
from .switches import switches

# Each cut may bare further blockers, which an unknown op had hidden.
_MOST_CUTS = 3
_SIZES_SUGGESTED, _MOST_SIZES_TRIED = (512, 256, 224, 128, 32, 8, 1), 2


class Plan:
    """Changes to the user's flags, as text, and the survey of a conversion with them."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.flags: dict[str, str] = {}
        # What the changes achieve, what they leave unsolved, and the inputs whose shapes they leave to the user.
        self.remedies: list[str] = []
        self.doubts: list[str] = []
        self.placeholders: list[str] = []
        self._open_zero_dims()
        self._freeze_switches()
        self._fix_batch()
        self._fix_sizes()
        self._cut_around_blockers()
        self._ask_for_shapes()

    @classmethod
    def of(cls, graph: Graph) -> "Plan":
        return Survey.of(graph).finding(cls)

    @property
    def fails(self) -> bool:
        """Whether the command is known to fail, whatever the user fills in."""
        verdict = self.survey.verdict
        return not verdict.converts and not (self.placeholders and all(blocker.reason for blocker in verdict.blockers))

    def _open_zero_dims(self) -> None:
        settled = self.survey.settled
        meant = {value: as_meant(settled, value) for value in settled.inputs}
        if any(type.listed_shape != value.type.listed_shape for value, type in meant.items()):
            self._adopt(self._fed(_spec(self._name(value), type) for value, type in meant.items()))
            self.remedies.append(f"The model declares sizes of 0. To make them dynamic, add {self._spelled('input')}")

    def _freeze_switches(self) -> None:
        unset = [switch for switch in switches(self.survey) if not switch.is_default]
        if evident := [switch.frozen for switch in unset if switch.evident]:
            self._adopt(self._frozen(evident))
        others = [switch.frozen for switch in unset if not switch.evident]
        if others and not self.survey.verdict.converts:
            self._adopt_if_it_converts(self._frozen(others))

    def _fix_batch(self) -> None:
        """Some ops, and some targets, need sizes that the model leaves open. An op that nothing knows needs more."""
        verdict, inputs = self.survey.verdict, self.survey.settled.inputs
        if verdict.converts or self._shapeless() or not all(blocker.reason for blocker in verdict.blockers):
            return
        if batched := {value for value in inputs if value.rank and not isinstance(value.shape[0], int)}:
            single = {x: x.type.with_shape((1, *x.shape[1:])) if x in batched else x.type for x in inputs}
            if self._adopt_if_it_converts(self._fed(_spec(self._name(x), type) for x, type in single.items())):
                self.remedies.append(f"The model converts only with a fixed batch: {self._spelled('input')}")

    def _cut_around_blockers(self) -> None:
        before, cuts = (self.survey, self.flags), list[Cut]()
        while len(cuts) < _MOST_CUTS and (cut := find_cut(self.survey)):
            self._adopt(self._around(cut))
            self._fix_batch()
            cuts.append(cut)
        verdict = self.survey.verdict
        if cuts and (verdict.converts or (self._shapeless() and not verdict.blockers)):
            flags = self._spelled("input", "output")
            share = f"{cuts[-1].kept_ops} of {cuts[0].all_ops} ops"
            self.remedies.append(f"A cut leaves out what cannot be converted, and keeps {share}: {flags}")
            return
        self.survey, self.flags = before
        if self.survey.verdict.blockers:
            self.doubts.append(
                "No cut gets round the ops that cannot be converted and keeps a real part of the model, so there is "
                "no command to suggest. Add the ops with --extensions, or choose another --output_format."
            )
        elif not self.survey.verdict.converts and not self._shapeless():
            self.doubts.append("No flag was found that gets round the error, so there is no command to suggest.")

    def _fix_sizes(self) -> None:
        """Fixed sizes settle branches and shape arithmetic, and so does an input that only chooses a setting."""
        verdict = self.survey.verdict
        if verdict.converts or self._shapeless() or not all(blocker.reason for blocker in verdict.blockers):
            return
        settings = _settings(self.survey)
        for frozen in (settings, []) if settings else ([],):
            typed = self.survey.varied(**self._frozen(frozen)).typed if frozen else self.survey.typed
            candidates = candidate_shapes(typed, _SIZES_SUGGESTED, batch=1) if typed else ()
            for shapes in islice(filter(None, (next(variants, None) for variants in candidates)), _MOST_SIZES_TRIED):
                inputs = zip(typed.inputs if typed else (), shapes)
                specs = [_spec(self._name(x), x.type.with_shape(shape)) for x, shape in inputs]
                if self._adopt_if_it_converts(self._fed([*specs, *frozen])):
                    self.remedies.append(
                        f"The model converts with fixed sizes{' and settings' * bool(frozen)}. Put your own in the "
                        f"place of these: {self._spelled('input')}"
                    )
                    return

    def _ask_for_shapes(self) -> None:
        survey, names = self.survey, self._shapeless()
        if not names:
            return
        if survey.verdict.converts or not survey.verdict.error:
            self.doubts.append(f"The model holds no shape for {listing(names)}. --input_shape gives one.")
            return
        if len(names) == len(survey.settled.inputs) and not survey.options.input:
            self.flags["input_shape"] = ",".join(f"[<shape of {name}>]" for name in names)
        else:
            specs = map(self._as_fed, survey.settled.inputs)
            self.flags |= self._fed(x._replace(name=f"{x.name}[<shape>]") if x.shape is None else x for x in specs)
        self.placeholders = names
        self.doubts.append(
            f"Only you know the shape of {listing(names)}. In the suggested command, replace the placeholder in angle "
            "brackets by sizes such as 1,3,224,224, with ? for a dynamic one. Counting MACs needs it too."
        )

    def _spelled(self, *names: str) -> str:
        return shlex.join(word for name in names if self.flags.get(name) for word in (f"--{name}", self.flags[name]))

    def _shapeless(self) -> list[str]:
        return [self._name(value) for value in self.survey.settled.inputs if value.type.dims is None]

    def _name(self, value: Value) -> str:
        """The model's own inputs go by their nodes' names, and other tensors by their own."""
        original = self.survey.loaded.operations.get(value.producer.id)
        return original.id if original and isinstance(original.op, Parameter) else value.name

    def _as_fed(self, value: Value) -> InputSpec:
        is_input = isinstance(value.producer.op, Parameter)
        return _spec(self._name(value), value.type if is_input else self.survey.types.get(value.name, TensorType()))

    def _around(self, cut: Cut) -> dict[str, str]:
        options = self.survey.options
        inner = any(not isinstance(value.producer.op, Parameter) for value in cut.inputs)
        flags = self._fed(map(self._as_fed, cut.inputs)) if inner or options.input or options.input_shape else {}
        return flags | ({"output": ",".join(cut.outputs)} if cut.outputs else {})

    def _fed(self, specs: Iterable[InputSpec]) -> dict[str, str]:
        frozen = (spec for spec in self.survey.options.input if spec.value is not None)
        return {"input": spelling.inputs([*specs, *frozen]), "input_shape": ""}

    def _frozen(self, specs: Sequence[InputSpec]) -> dict[str, str]:
        options, names = self.survey.options, {spec.name for spec in specs}
        if not options.input and not options.input_shape:
            return {"input": spelling.inputs(specs)}
        others = (value for value in self.survey.settled.inputs if value.producer.id not in names)
        return self._fed([*map(self._as_fed, others), *specs])

    def _adopt(self, flags: dict[str, str]) -> None:
        self.survey, self.flags = self.survey.varied(**flags), self.flags | flags

    def _adopt_if_it_converts(self, flags: dict[str, str]) -> bool:
        trial = self.survey.varied(**flags)
        if trial.verdict.converts:
            self.survey, self.flags = trial, self.flags | flags
        return trial.verdict.converts


def _spec(name: str, type: TensorType) -> InputSpec:
    return InputSpec(name, spelling.bounds_of(type), None if type.dtype in (UNKNOWN, FLOAT32) else type.dtype)


def _settings(survey: Survey) -> list[InputSpec]:
    """The integer inputs of one element that are compared with a constant, each frozen to the first such."""
    specs = []
    for x in survey.typed.inputs if survey.typed else ():
        if x.dtype.kind in "iu" and x.type.dims in ((), (1,)):
            compared = (each for node in x.consumers if isinstance(node.op, Equal) for each in node.operands)
            constants = [each.array.item() for each in compared if each.is_constant and each.type.size == 1]
            specs += [InputSpec(x.producer.id, value=number) for number in constants[:1]]
    return specs
