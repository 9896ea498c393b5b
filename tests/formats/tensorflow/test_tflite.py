import numpy as np
import pytest
import tamis
from flatbuffers import flexbuffers
from odd.tflite import TfliteFile, made
from tensorflow_support import (
    CASES,
    KERAS_MODELS,
    Oracle,
    assert_as_litert,
    assert_close,
    cases_in,
    run,
    turns_of,
)

RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.normal(size=shape).astype("f4")


@pytest.mark.parametrize(("name", "form"), cases_in("float", "f16"))
def test_operators_agree_with_litert(name, form):
    content = CASES[name][form].tobytes()
    for inputs, _ in turns_of(name):
        assert_close(run(tamis.load(content), inputs), Oracle(content).run(inputs))


@pytest.mark.parametrize(("name", "form"), cases_in("int8", "uint8_ports"))
def test_bytes_agree_with_litert(name, form):
    assert_as_litert(CASES[name][form].tobytes(), 20, steps=int(name == "rounded_bytes"))


@pytest.mark.parametrize(("name", "form"), cases_in("weights", "int16", "int8_inside"))
def test_floats_around_codes_agree_with_litert(name, form):
    """Unlike Tamis, LiteRT rounds what meets quantised weights, and interpolates in 16 bits."""
    content, (inputs, _) = CASES[name][form].tobytes(), turns_of(name)[0]
    tolerance = {"weights": 0.02, "int16": 5e-3, "int8_inside": 1 / 127}[form]
    assert_close(run(tamis.load(content), inputs), Oracle(content).run(inputs), tolerance)


@pytest.mark.parametrize(
    "name",
    [
        "dtln_1",
        "kws_ref_model",
        "pretrainedResnet",
        "pretrainedResnet_quant",
        "vww_96_float",
        "vww_96_int8",
    ],
)
def test_real_models_agree_with_litert(data, name):
    assert_as_litert((data / f"models/{name}.tflite").read_bytes(), 5, steps=1)


@pytest.mark.parametrize("ending", ["", "_int8"])
@pytest.mark.parametrize("path", KERAS_MODELS, ids=lambda path: path.stem)
def test_keras_networks_agree_with_litert(path, ending):
    assert_as_litert(path.with_name(f"{path.stem}{ending}.tflite").read_bytes(), 2, tolerance=1e-3)


def test_a_path_a_batch_and_a_cut(data):
    path = data / "models/pretrainedResnet_quant.tflite"
    images = RANDOM.integers(-128, 128, (3, 32, 32, 3), np.int8)
    oracle = Oracle(path.read_bytes())
    assert_close(run(tamis.load(path), [images]), oracle.run([images]), steps=1)
    middle = oracle.interpreter.get_tensor_details()[25]["name"]
    features = run(tamis.load(path, output_nodes=middle), [images])
    rest = tamis.load(path, input_nodes=middle)
    assert_close(run(rest, features), run(tamis.load(path), [images]))


def test_ties_are_quantised_away_from_zero():
    file, values = TfliteFile(), np.arange(-300, 300, dtype="f4") / 4
    values = np.stack([values, np.nextafter(values, 0)])
    file.add("QUANTIZE", [file.input(values.shape)], [file.tensor(values.shape, "i1", 0.5, 3)])
    assert_close(run(tamis.load(bytes(file)), [values]), Oracle(bytes(file)).run([values]))


def test_unsigned_bytes_agree_with_litert():
    file = TfliteFile()
    image, bias = file.input([1, 6, 6, 8], "u1", 0.02, 120), RANDOM.integers(-999, 999, 8, "i4")
    strides = {"strideW": 1, "strideH": 1}

    def result(scale=0.07, zero=90):
        return [file.tensor([1, 6, 6, 8], "u1", scale, zero)]

    def factors(*shape):
        codes = file.constant(RANDOM.integers(0, 256, shape, "u1"), 0.004, 131)
        return [image, codes, file.constant(bias, 0.02 * 0.004)]

    file.add("CONV_2D", factors(8, 3, 3, 8), result(), "Conv2D", **strides)
    file.add("DEPTHWISE_CONV_2D", factors(1, 3, 3, 8), result(), "DepthwiseConv2D", **strides)
    file.add("FULLY_CONNECTED", factors(8, 8), result(), "FullyConnected")
    file.add("ADD", [image, file.graph.outputs[0]], result(), "Add", fusedActivationFunction=3)
    for kind in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
        window = {"filterWidth": 2, "filterHeight": 3, "fusedActivationFunction": 2}
        file.add(kind, [image], result(0.02, 120), "Pool2D", **strides, **window)
    file.add("CONCATENATION", [image, file.graph.outputs[0]], result(), "Concatenation", axis=3)
    file.add("QUANTIZE", [image], [file.tensor([1, 6, 6, 8], "i1", 0.03, -7)])
    assert_as_litert(bytes(file), 20)


@pytest.mark.parametrize(("time_major", "peepholes"), [(False, False), (True, True)])
def test_sequence_lstm_agrees_with_litert(time_major, peepholes):
    file, batch = TfliteFile(), 5 if time_major else 7

    def gates(*shape, count=4):
        return [file.constant(floats(*shape)) for _ in range(count)]

    inputs = [file.input([7, 5, 3]), *gates(4, 3), *gates(4, 4)]
    inputs += [*(gates(4, count=3) if peepholes else [-1] * 3), *gates(4), -1, -1]
    inputs += [file.tensor([batch, 4], isVariable=True) for _ in range(2)] + [-1] * 4
    options = {"fusedActivationFunction": 4, "cellClip": 0.8, "timeMajor": time_major}
    outputs = [file.tensor([7, 5, 4])]
    file.add(
        "UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, outputs, "UnidirectionalSequenceLSTM", **options
    )
    assert_as_litert(bytes(file))


@pytest.mark.parametrize("by_class", [False, True])
@pytest.mark.parametrize("threshold", [0.0, 1.9])
def test_detections_agree_with_litert(by_class, threshold):
    file = TfliteFile()
    options = {"max_detections": 9, "max_classes_per_detection": 1, "num_classes": 3}
    options |= {"use_regular_nms": by_class, "detections_per_class": 4, "nms_iou_threshold": 0.3}
    options |= {"y_scale": 10.0, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 4.0}
    anchors = file.constant(RANDOM.uniform(0.2, 0.8, (40, 4)).astype("f4"))
    file.add(
        "TFLite_Detection_PostProcess",
        [file.input([1, 40, 4]), file.input([1, 40, 4]), anchors],
        [file.tensor([]) for _ in range(4)],
        custom=list(flexbuffers.Dumps(options | {"nms_score_threshold": threshold})),
    )
    oracle = Oracle(bytes(file))
    inputs = oracle.random_inputs(0)
    expected = oracle.run(inputs)
    for values in expected[:3]:
        values[:, int(expected[3][0]) :] = 0  # LiteRT leaves those as it finds them.
    assert_close(run(tamis.load(bytes(file)), inputs), expected)


def test_rare_operators_agree_with_litert():
    file = TfliteFile()
    values, places = file.input([4, 5, 3]), file.constant(np.array([3, 1, 0], "i4"))
    file.add(
        "DYNAMIC_UPDATE_SLICE", [values, file.input([2, 2, 3]), places], [file.tensor([4, 5, 3])]
    )
    file.add("EMBEDDING_LOOKUP", [places, values], [file.tensor([3, 5, 3])])
    file.add("RESHAPE", [values], [file.tensor([6, 10])], "Reshape", newShape=[-1, 10])
    file.add("SOFTMAX", [values], [file.tensor([4, 5, 3])], "Softmax", beta=0.3)
    assert_as_litert(bytes(file))


def test_response_norm_agrees_with_the_usual_kernel():
    """The reference kernel leaves out the last channel of the window, unlike TensorFlow."""
    file, options = TfliteFile(), {"radius": 2, "bias": 1.5, "alpha": 0.3, "beta": 0.7}
    wires = [file.input([1, 2, 3, 8])], [file.tensor([1, 2, 3, 8])]
    file.add("LOCAL_RESPONSE_NORMALIZATION", *wires, "LocalResponseNormalization", **options)
    assert_as_litert(bytes(file), kernels="BUILTIN_WITHOUT_DEFAULT_DELEGATES")


def test_all_unsupported_operators_are_named():
    file = TfliteFile()
    value = file.input([2])
    for kind in ("SVDF", "Abs", "ABS", "HASHTABLE"):
        file.add(kind, [value], [file.tensor([2])])
    file.add("ABS", [file.tensor([2], sparsity=made("SparsityParameters"))], [file.tensor([2])])
    with pytest.raises(tamis.Error, match=r": Abs \(custom\), HASHTABLE, SVDF, sparse tensors$"):
        tamis.load(bytes(file))


@pytest.mark.parametrize(
    ("table", "fields", "message"),
    [
        ("model", {"version": 4}, "version 4"),
        ("model", {"subgraphs": []}, "no graph"),
        ("operator", {"opcodeIndex": 5}, "no operator code 5"),
        ("operator", {"inputs": [0, 9]}, "no tensor 9"),
        ("operator", {"inputs": [0, 2]}, "read before it is written"),
        ("operator", {"inputs": [0]}, "input 1 is missing"),
        ("constant", {"buffer": 7}, "no buffer 7"),
        ("constant", {"shape": [1 << 30, 1 << 20]}, "but 2 are stored"),
        ("constant", {"type": 8}, "complex64"),
        ("buffer", {"offset": 100, "size": 1 << 40}, "truncated"),
        ("codes", {"scale": [float("nan")]}, "out of range"),
        ("codes", {"zeroPoint": [300]}, "out of range"),
        ("codes", {"zeroPoint": [0, 0]}, "differ in number"),
    ],
)
def test_a_bad_file_is_refused(table, fields, message):
    file = TfliteFile()
    inputs = [file.input([2], "i1", 1.0), file.constant(np.ones(2, "i1"), 1.0)]
    file.add("ADD", inputs, [file.tensor([2], "i1", 1.0)])
    tables = {"model": file.model, "operator": file.graph.operators[0]}
    tables |= {"constant": file.graph.tensors[1], "buffer": file.model.buffers[1]}
    tables["codes"] = file.graph.tensors[1].quantization
    vars(tables[table]).update(fields)
    with pytest.raises(tamis.Error, match=message):
        tamis.load(bytes(file))
