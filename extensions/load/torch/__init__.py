"""Reads PyTorch's exported programs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from mo.plugin import Error, Flag, Graph, Loader, Options, Runner, Signature, TensorType, Value, isolated

_ZIP = rb"PK\x03\x04"
_LOOKALIKES = (".pt", ".pth", ".ckpt", ".safetensors")
_EXPORT = 'torch.export.save(torch.export.export(model.eval(), (example,)), "model.pt2")'
_FROM_WEIGHTS = f"Load it into its model, run {_EXPORT}, and convert model.pt2"


class TorchLoader(Loader):
    """Sets `metadata["torch"]` to the archive's `models/model.json`, parsed."""

    framework = "torch"
    title = "PyTorch"
    suffixes = (".pt2",)
    signatures = (
        Signature(_ZIP, "a PyTorch archive", (*suffixes, *_LOOKALIKES), member="archive_format"),
        Signature(_ZIP, "a PyTorch archive", (*suffixes, *_LOOKALIKES), member="serialized_exported_program.json"),
        Signature(
            _ZIP,
            f"a TorchScript file, which is code. With the model that it was made from, run {_EXPORT}, "
            "and convert model.pt2",
            member="constants.pkl",
        ),
        Signature(_ZIP, f"a PyTorch checkpoint: a pickle without a graph. {_FROM_WEIGHTS}", member=".pkl"),
        Signature(rb"\x80[\x02-\x05][\x8a\x95c}]", f"a pickle, perhaps a PyTorch checkpoint. {_FROM_WEIGHTS}"),
        Signature(
            rb'(?s).{8}\{"(__metadata__|[^"]*":\{"dtype)',
            f"a safetensors file: weights without a graph. {_FROM_WEIGHTS}",
        ),
    )
    absorbed_ops = (
        *("aten._assert_async", "aten._assert_scalar", "aten._assert_tensor_metadata"),
        *("aten.sym_constrain_range_for_size", "higher_order.wrap_with_autocast"),
        "higher_order.wrap_with_set_grad_enabled",
    )
    flags = (
        Flag(
            "example_input",
            "in Python, the arguments to export a torch.nn.Module with",
            lambda example: example,
            metavar="TENSORS",
            elsewhere="no model is traced",
        ),
    )

    @classmethod
    def claims(cls, options: Options) -> bool:
        model = options.input_model
        if isinstance(model, Path):
            return super().claims(options) or (model.suffix.lower() in _LOOKALIKES and model.is_file())
        return any(base.__module__.partition(".")[0] == "torch" for base in type(model).__mro__)

    def load(self) -> Graph:
        from .archive import Archive
        from .program import Program

        options, source = self.context.options, self.context.source
        if isinstance(model := options.input_model, Path):
            if options.example_input is not None:
                self.context.journal.warn("--example_input has no effect: an archive has been traced already.")
            source.files.append(model)
            self.exported, archive = None, Archive.at(model)
        else:
            from .objects import archived, exported

            self.exported = exported(self.context, model)
            archive = archived(self.exported)
        self.program = Program(self.context, archive)
        source.metadata["torch"] = self.program.document
        return self.program.read()

    def tensor_names(self, graph: Graph) -> dict[str, Value]:
        """A module's path stands for the last tensor that the module computes."""
        names = super().tensor_names(graph)
        return {path: names[name] for path, name in self.program.module_results.items() if name in names} | names

    def check_convertible(self, graph: Graph) -> None:
        if not graph.results:
            raise Error("The program returns no tensor. Name one with --output.")
        self.program.warn_of_other_sizes(graph)

    def runner(self, inputs: Mapping[str, TensorType], outputs: Sequence[str]) -> Runner:
        from .running import archive_runner, program_runner

        source, places = self.context.source, self.program.output_places
        if self.exported is not None:  # an object cannot leave this process
            return program_runner(self.exported, places, outputs)
        path = source.folder / source.files[0]
        return isolated(self.context.options, archive_runner, path, self.program.result_tree(), places, outputs)
