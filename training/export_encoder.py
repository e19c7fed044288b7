#!/usr/bin/env python3
"""Writes one language's ONNX graph into models/, from its trained adapters.

The graph has the small trained weights in it. The large ones belong to the base model, so it only
says where they stand in weights.data, which src/model/encoder/convert.rs writes in the same order.
"""

import argparse
import math

import numpy
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from safetensors.torch import load_file
from torch import nn

import examples
from encoder import BASES, EPSILON, HEADS, MAX_TOKENS, Adapted, Encoder, Layer, predict

# A token's numbers, rounded to bytes: the bytes, their zero, and what to multiply a product by.
Rounded = tuple[str, str, str]


class Graph:
    def __init__(self, width: int) -> None:
        self.width = width
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.external_bytes = 0

    def add(self, operator: str, *inputs: str, output: str = "", **attributes: float | list[int]) -> str:
        output = output or f"value{len(self.nodes)}"
        node = helper.make_node(operator, inputs, [output])
        node.attribute.extend(helper.make_attribute(name, value) for name, value in attributes.items())
        self.nodes.append(node)
        return output

    def constant(self, value: torch.Tensor) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value.detach().numpy(), name))
        return name

    def external(self, data_type: int, *shape: int) -> str:
        length = math.prod(shape) * numpy.dtype(helper.tensor_dtype_to_np_dtype(data_type)).itemsize
        tensor = TensorProto(name=f"constant{len(self.constants)}", data_type=data_type, dims=shape)
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in (("location", "weights.data"), ("offset", self.external_bytes), ("length", length)):
            tensor.external_data.add(key=key, value=str(value))
        self.external_bytes += length
        self.constants.append(tensor)
        return tensor.name

    def norm(self, x: str, norm: nn.LayerNorm) -> str:
        return self.add(
            "LayerNormalization", x, self.constant(norm.weight), self.constant(norm.bias), epsilon=EPSILON
        )

    def round(self, x: str) -> Rounded:
        """Each token is scaled by itself first, since a few have far larger numbers than the rest."""
        largest = self.add("ReduceMax", self.add("Abs", x), self.constant(torch.tensor([1])))
        rounded, scale, zero = (f"{part}{len(self.nodes)}" for part in ("rounded", "scale", "zero"))
        scaled = self.add("Div", x, largest)
        self.nodes.append(helper.make_node("DynamicQuantizeLinear", [scaled], [rounded, scale, zero]))
        return rounded, zero, self.add("Mul", largest, scale)

    def linear(self, x: Rounded, layer: Adapted) -> str:
        rounded, zero, scale = x
        outputs, inputs = layer.frozen.shape
        matrix = self.external(TensorProto.INT8, inputs, outputs)
        scales = self.external(TensorProto.FLOAT, outputs)
        product = self.add("Cast", self.add("MatMulInteger", rounded, matrix, zero), to=TensorProto.FLOAT)
        return self.add(
            "Add", self.add("Mul", self.add("Mul", product, scales), scale), self.constant(layer.bias)
        )

    def layer(self, x: str, layer: Layer) -> str:
        rounded = self.round(x)
        by_head = self.constant(torch.tensor([-1, HEADS, self.width // HEADS]))
        query, key, value = (
            self.add("Transpose", self.add("Reshape", self.linear(rounded, part), by_head), perm=order)
            for part, order in ((layer.query, [1, 0, 2]), (layer.key, [1, 2, 0]), (layer.value, [1, 0, 2]))
        )
        scale = self.constant(torch.tensor((self.width // HEADS) ** -0.5))
        attention = self.add("Softmax", self.add("Mul", self.add("MatMul", query, key), scale), axis=-1)
        attended = self.add("Transpose", self.add("MatMul", attention, value), perm=[1, 0, 2])
        attended = self.add("Reshape", attended, self.constant(torch.tensor([-1, self.width])))
        x = self.norm(self.add("Add", x, self.linear(self.round(attended), layer.mix)), layer.mix_norm)
        wide = self.add("Gelu", self.linear(self.round(x), layer.widen))
        return self.norm(self.add("Add", x, self.linear(self.round(wide), layer.narrow)), layer.narrow_norm)


def to_onnx(encoder: Encoder) -> onnx.ModelProto:
    graph = Graph(encoder.width)
    words = graph.add("Gather", graph.external(TensorProto.INT8, len(encoder.words), encoder.width), "ids")
    scales = graph.add("Gather", graph.external(TensorProto.FLOAT, len(encoder.words), 1), "ids")
    positions = graph.add("Gather", graph.external(TensorProto.FLOAT, MAX_TOKENS, encoder.width), "positions")
    words = graph.add("Mul", graph.add("Cast", words, to=TensorProto.FLOAT), scales)
    x = graph.norm(graph.add("Add", words, positions), encoder.norm)
    for layer in encoder.layers:
        assert isinstance(layer, Layer)
        x = graph.layer(x, layer)
    embedding = graph.add("ReduceMean", x, graph.constant(torch.tensor([0])))
    scores = graph.add("MatMul", embedding, graph.constant(encoder.head.weight.T.contiguous()))
    graph.add("Add", scores, graph.constant(encoder.head.bias), output="scores")

    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT32, ["tokens"]) for name in ("ids", "positions")
    ]
    outputs = [helper.make_tensor_value_info("scores", TensorProto.FLOAT, [1, examples.CLASSES])]
    whole = helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants)
    return helper.make_model(whole, opset_imports=[helper.make_opsetid("", 20)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=BASES)
    base = BASES[parser.parse_args().language]
    encoder = Encoder(base.weights())
    encoder.load_state_dict(load_file(base.adapters))
    (examples.MODELS / f"{base.language}.onnx").write_bytes(to_onnx(encoder).SerializeToString())
    development = [one for one in examples.read(examples.DEVELOPMENT) if base.reads(one.text)]
    scores = predict(encoder, base.tokenizer(), [example.text for example in development])
    print("development set:", examples.accuracy_by_kind(scores, development))
    examples.write_reference(base.language, scores, development)


if __name__ == "__main__":
    main()
