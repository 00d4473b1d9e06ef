"""Building an ONNX graph operator by operator, with no torch. A file is run and checked before it takes its name.

graph = Graph()
x = graph.input("x", np.float64, ["rows", 2])
graph.output("y", graph.op("Sigmoid", x @ weights + 1), np.float64, ["rows"])
save_checked(path, graph.model(), {}, lambda session: np.allclose(session(example)[0], expected))
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hornbook.errors import HornbookError, require
from hornbook.files import replacing
from hornbook.i18n import tr

OPSET = 20  # the first that can split text and match regular expressions
ML = "ai.onnx.ml"
"""The domain of the operators of classical machine learning."""

_VERSIONS = {"": OPSET, ML: 3, "com.microsoft": 1}
_IR_VERSION = 9  # that of the opset, so that an older runtime reads the file
_MOST_BYTES = 2**31 - 2**24  # a protocol buffer holds 2 GB

Session = Callable[..., list[NDArray[Any]]]
"""Runs the written file in onnxruntime: its inputs, in order, to its outputs."""

Shape = Sequence[int | str]
"""Each axis has a size, or a name if it may have any size."""


@dataclass(frozen=True)
class Value:
    """A tensor of a graph. In arithmetic, a plain number or an array on the right takes its type."""

    graph: "Graph"
    name: str

    def _with(self, operator: str, other: Any) -> "Value":
        return self.graph.op(operator, self, other if isinstance(other, Value) else self.like(other))

    def __add__(self, other: Any) -> "Value":
        return self._with("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self._with("Sub", other)

    def __mul__(self, other: Any) -> "Value":
        return self._with("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self._with("Div", other)

    def __matmul__(self, other: Any) -> "Value":
        return self._with("MatMul", other)

    def __lt__(self, other: Any) -> "Value":
        return self._with("Less", other)

    def __gt__(self, other: Any) -> "Value":
        return self._with("Greater", other)

    def __ge__(self, other: Any) -> "Value":
        return self._with("GreaterOrEqual", other)

    def __and__(self, other: Any) -> "Value":
        return self._with("And", other)

    def __or__(self, other: Any) -> "Value":
        return self._with("Or", other)

    def __invert__(self) -> "Value":
        return self.graph.op("Not", self)

    @property
    def shape(self) -> "Value":
        """The size of each axis."""
        return self.graph.op("Shape", self)

    def size(self, axis: int) -> "Value":
        """The size of one axis."""
        return self.shape.take(axis, 0)

    def clip_below(self, least: Any) -> "Value":
        """As `np.maximum`."""
        return self._with("Max", least)

    def equals(self, other: Any) -> "Value":
        """Whether each element equals the other's."""
        return self.graph.op("Equal", self, other) if isinstance(other, str) else self._with("Equal", other)

    def like(self, array: Any) -> "Value":
        """A constant of this tensor's type."""
        return self.graph.op("CastLike", array, self)

    def astype(self, dtype: DTypeLike) -> "Value":
        """The same elements in another type."""
        return self.graph.op("Cast", self, to=self.graph.element_type(dtype))

    def unsqueeze(self, axis: int) -> "Value":
        """With a new axis of size 1."""
        return self.graph.op("Unsqueeze", self, [axis])

    def take(self, indices: Any, axis: int) -> "Value":
        """As `np.take`."""
        return self.graph.op("Gather", self, indices, axis=axis)

    def sum(self, axis: int, keepdims: bool = False) -> "Value":
        """The sum along an axis."""
        return self.graph.op("ReduceSum", self, [axis], keepdims=int(keepdims))

    def max(self, axis: int, keepdims: bool = False) -> "Value":
        """The greatest element along an axis."""
        return self.graph.op("ReduceMax", self, [axis], keepdims=int(keepdims))

    def argmax(self, axis: int) -> "Value":
        """The place of the first greatest element along an axis."""
        return self.graph.op("ArgMax", self, axis=axis, keepdims=0)


class Graph:
    """An ONNX graph that is being built. Wherever it takes a `Value`, an array or a number becomes a constant."""

    def __init__(self) -> None:
        self._onnx = require("onnx", "onnx")
        self._proto = self._onnx.GraphProto(name="hornbook")
        self._count = 0
        self._domains = {""}

    def input(self, name: str, dtype: DTypeLike, shape: Shape | None) -> Value:
        """Declare the next input. The dtype of text is `str`."""
        self._proto.input.append(self._declared(name, dtype, shape))
        return Value(self, name)

    def output(self, name: str, value: Value, dtype: DTypeLike, shape: Shape) -> None:
        """Declare the next output. If an input has its name, `_output` is added to it."""
        while any(name == given.name for given in self._proto.input):
            name += "_output"
        self._proto.node.append(self._onnx.helper.make_node("Identity", [value.name], [name]))
        self._proto.output.append(self._declared(name, dtype, shape))

    def constant(self, array: Any) -> Value:
        """Python's floats become float64, and its whole numbers int64."""
        name = self._new_name()
        self._proto.initializer.append(self._tensor(np.asarray(array), name))
        return Value(self, name)

    def op(self, operator: str, *inputs: Any, domain: str = "", **attributes: Any) -> Value:
        """Apply an operator, and give its first output. None leaves out an optional input."""
        return self.ops(operator, 1, *inputs, domain=domain, **attributes)[0]

    def ops(self, operator: str, count: int, *inputs: Any, domain: str = "", **attributes: Any) -> list[Value]:
        """Apply an operator that has `count` outputs. An array among the attributes becomes a tensor."""
        names = ["" if each is None else self._value(each).name for each in inputs]
        self._domains.add(domain)
        outputs = [self._new_name() for _ in range(count)]
        given = {key: self._tensor(each) if isinstance(each, np.ndarray) else each for key, each in attributes.items()}
        self._proto.node.append(self._onnx.helper.make_node(operator, names, outputs, domain=domain, **given))
        return [Value(self, name) for name in outputs]

    def where(self, condition: Value, if_true: Any, otherwise: Value) -> Value:
        """As `np.where`. A constant takes the type of `otherwise`."""
        return self.op(
            "Where", condition, if_true if isinstance(if_true, Value) else otherwise.like(if_true), otherwise
        )

    def look_up(self, texts: Value, indices: Mapping[str, int], default: int = -1) -> Value:
        """The index (int64) of each text, or `default` for one that is not among the keys."""
        return self.op(
            "LabelEncoder",
            texts,
            domain=ML,
            keys_strings=list(indices),
            values_int64s=list(indices.values()),
            default_int64=default,
        )

    def map_rows(self, function: Callable[[Value], Value], x: Value, dtype: DTypeLike) -> Value:
        """Apply a function to each row of x in turn, where all rows at once would take too much memory.

        It may use any value of the graph. Its results have the `dtype`, and are stacked.
        """
        with self._subgraph() as body:
            row = Value(self, self._new_name())
            body.input.add(name=row.name)
            body.output.append(self._declared(function(row).name, dtype, None))
        return self.op("Scan", x, body=body, num_scan_inputs=1)

    def repeat(self, function: Callable[[Value], tuple[Value, Value]], x: Value, dtype: DTypeLike) -> Value:
        """Apply a function to x, and then to its own result, for as long as its second result is true."""
        with self._subgraph() as body:
            self.input(self._new_name(), np.int64, [])  # the number of the round, and whether to go on
            self.input(self._new_name(), bool, [])
            current = self.input(self._new_name(), dtype, None)
            result, goes_on = function(current)
            body.output.extend([self._declared(goes_on.name, bool, []), self._declared(result.name, dtype, None)])
        return self.op("Loop", None, True, x, body=body)

    @contextmanager
    def _subgraph(self) -> Iterator[Any]:
        """Inside this, operators go into the body of a loop."""
        outer = self._proto
        self._proto = self._onnx.GraphProto(name=self._new_name())
        yield self._proto
        self._proto = outer

    def _declared(self, name: str, dtype: DTypeLike, shape: Shape | None) -> Any:
        return self._onnx.helper.make_tensor_value_info(name, self.element_type(dtype), shape)

    def include(self, model: Any, *inputs: Value) -> list[Value]:
        """Apply a whole ONNX model of the opset `OPSET`, such as a traced network, and give its outputs."""
        inner = self._onnx.compose.add_prefix_graph(model.graph, f"{self._new_name()}/")
        for declared, value in zip(inner.input, inputs, strict=True):
            self._proto.node.append(self._onnx.helper.make_node("Identity", [value.name], [declared.name]))
        self._proto.node.extend(inner.node)
        self._proto.initializer.extend(inner.initializer)
        return [Value(self, output.name) for output in inner.output]

    def model(self) -> Any:
        """The finished `onnx.ModelProto`."""
        domains = sorted({*self._domains, *(node.domain for node in self._proto.node)})
        opsets = [self._onnx.helper.make_opsetid(domain, _VERSIONS[domain]) for domain in domains]
        return self._onnx.helper.make_model(
            self._proto, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="hornbook"
        )

    def element_type(self, dtype: DTypeLike) -> int:
        """ONNX's number for a NumPy type."""
        dtype = np.dtype(dtype)
        return int(self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(object) if dtype.kind == "U" else dtype))

    def _value(self, given: Any) -> Value:
        return given if isinstance(given, Value) else self.constant(given)

    def _tensor(self, array: NDArray[Any], name: str | None = None) -> Any:
        if array.nbytes > _MOST_BYTES:
            raise HornbookError(tr("This model is too large for an ONNX file, which holds at most 2 GB."))
        return self._onnx.numpy_helper.from_array(array.astype(object) if array.dtype.kind == "U" else array, name)

    def _new_name(self) -> str:
        self._count += 1
        return f"hornbook/{self._count}"


def save_checked(path: Path, model: Any, metadata: Mapping[str, object], agrees: Callable[[Session], bool]) -> None:
    """Write an `onnx.ModelProto`. Each value of `metadata` is stored as JSON. Nothing is left unless it `agrees`."""
    onnx, runtime = (require(name, "onnx") for name in ("onnx", "onnxruntime"))
    if path.is_dir():
        raise HornbookError(
            tr("{path} is a folder. Name a file, such as {other_path}.", path=path, other_path=path / "model.onnx")
        )
    onnx.helper.set_model_props(model, {key: json.dumps(value, ensure_ascii=False) for key, value in metadata.items()})
    for node in model.graph.node:
        node.ClearField("metadata_props")  # stack traces, with the paths of this computer
    with replacing(path) as partial:
        content = model.SerializeToString()
        partial.write_bytes(content)
        session = runtime.InferenceSession(content, providers=["CPUExecutionProvider"])
        names = [given.name for given in model.graph.input]
        if not agrees(lambda *arrays: session.run(None, dict(zip(names, arrays, strict=True)))):
            raise HornbookError(tr("The exported model does not give this run's predictions, so it was not written."))
