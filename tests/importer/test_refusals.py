"""What the importer says about a model that it cannot convert."""

from onnx import helper

from .support import ImportTest, dense_model, model_of


class Refusals(ImportTest):
    def test_one_message_lists_everything(self):
        model = model_of(
            """(float[2, 2, 2] x, int64[2] shape, bool flag) => (float[2, 2] y, float z) {
                [first] a = Det(x)
                [second] b = Softmax<colour = 1>(a)
                [third] c = local.Unheard(b)
                [fourth] d = Pad<mode = "sideways">(c, shape)
                [fifth] y = Gemm<alpha = 2>(d, d)
                [sixth] e = Det(x)
                [seventh] f = Reshape(e, shape)
                [eighth] z = If(flag) <
                    then_branch = yes () => (float t) { [inner] t = Unique(f) },
                    else_branch = no () => (float u) { u = Identity(f) }>
            }"""
        )
        self.assertEqual(
            self.refusal(model).splitlines()[1:],
            [
                '  Det node "first" and 1 more: the operator is not supported',
                '  Softmax node "second": the attribute "colour" is not supported',
                '  local.Unheard node "third": the operator is not supported',
                '  Pad node "fourth": the attribute "mode" is not supported with the value '
                "'sideways'",
                '  Gemm node "fifth": the attribute "alpha" must be of type FLOAT',
                '  Reshape node "seventh": the input "shape" must be a constant, '
                "or follow from shapes",
                '  Unique node "inner": the operator is not supported',
            ],
        )

    def test_an_attribute_of_the_schema_is_not_ignored(self):
        text = "(float[2, 1, 3] x) => (float[2, 1, 1, 2] y) { y = LSTM<clip = 1.0>(x, w, r) }"
        self.assertIn(
            '"clip" is not supported', self.refusal(model_of(text, w=(1, 8, 3), r=(1, 8, 2)))
        )

    def test_opsets_out_of_range(self):
        text = "(float[2] x) => (float[2] y) { y = Add(x, x) }"
        self.assertIn("its form in opset 6", self.refusal(model_of(text, opset=6)))
        self.assertIn("not 99", self.refusal(model_of(text, opset=99)))

    def test_graphs_that_make_no_sense(self):
        for nodes, cause in [
            ("y = Add(x, absent)", 'nothing computes its input "absent"'),
            ("a = Relu(y) y = Relu(a)", "nothing computes its input"),
            ("z = Relu(x)", 'output "y": nothing computes it'),
            ("y = Add(x, three)", "[2] and [3] do not broadcast"),
            ("y = Add(x, five)", "its types differ: float32, int64"),
            ("y = Gather(x, five)", "outside an axis of 2"),
            ("y = Cast<to = 7>(x)", "declared as float"),
        ]:
            model = model_of(f"(float[2] x) => (float[2] y) {{ {nodes} }}", three=(3,), five=[5])
            self.assertIn(cause, self.refusal(model))

    def test_a_function_that_calls_itself(self):
        model = model_of(
            """(float[2] x) => (float[2] y) { y = local.Again(x) }
            <domain: "local", opset_import: ["local": 1]> Again (a) => (b) { b = local.Again(a) }"""
        )
        self.assertIn("calls itself", self.refusal(model))

    def test_a_node_that_no_output_needs_is_no_obstacle(self):
        model = dense_model()
        model.graph.node.append(helper.make_node("Det", ["w"], ["unused"]))
        self.assertIn("weft::matmul", self.imported(model))

    def test_an_operator_has_one_short_line(self):
        nodes = " ".join(f"y{n} = Add(x, w{n})" for n in range(3, 40))
        text = (
            f"(float[2] x) => ({', '.join(f'float[2] y{n}' for n in range(3, 40))}) {{ {nodes} }}"
        )
        _, line = self.refusal(model_of(text, **{f"w{n}": (n,) for n in range(3, 40)})).splitlines()
        self.assertIn('"y3" and 36 more: [2] and [3] do not broadcast; ', line)
        self.assertTrue(line.endswith("[2] and [5] do not broadcast; and more"))

    def test_symbolic_sizes(self):
        model = model_of("(float[time, batch_size, ?] x) => (float[?, ?, ?] y) { y = Relu(x) }")
        self.assertIn("sizes: time, batch_size, x:2", self.refusal(model, "--dim", "tim=3"))
        self.assertIn('weft::dim<"time">, weft::dynamic, weft::dim<"x_2">>', self.imported(model))
        header = self.imported(model, "--dim", "time=3", "--dim", "x:2=4")
        self.assertIn('"x", float, 3, weft::dynamic, 4>', header)
        header = self.imported(model, "--batch", "time", "--dim", "batch_size=1", "--dim", "x:2=4")
        self.assertIn('"x", float, weft::dynamic, 1, 4>', header)

    def test_a_rank_that_depends_on_a_size(self):
        model = model_of("(float[N, 2] x) => (float[?] y) { y = Squeeze(x) }")
        self.assertIn("depends on a symbolic size; fix that with --dim", self.refusal(model))
        self.assertIn("weft::reshape<2>(x)", self.imported(model, "--dim", "N=1"))

    def test_a_size_that_no_needed_input_gives(self):
        text = "(float[N] x) => (float[?] y) { s = Shape(x)  y = ConstantOfShape(s) }"
        self.assertIn("depend on the size batch", self.refusal(model_of(text)))

    def test_a_length_that_depends_on_values_is_not_summed_along(self):
        for use in ("ReduceMax(at)", "Concat<axis = 1>(at, at)", "Reshape(at, flat)"):
            text = f"(float[2, 3] x) => (int64[] y) {{ [find] at = NonZero(x)  y = {use} }}"
            message = self.refusal(model_of(text, flat=[-1]))
            self.assertIn(
                'NonZero node "find": the length of its result depends on values', message
            )

    def test_a_loop_whose_outputs_have_no_bound(self):
        model = model_of(
            """(float x) => (float last, float[?] all) {
                last, all = Loop("", yes, x) <body = b (int64 i, bool c, float v)
                    => (bool more, float half, float out) {
                        half = Mul(v, v)  more = Greater(half, x)  out = Identity(v) }>
            }""",
            yes=True,
        )
        self.assertIn("no count that follows from shapes", self.refusal(model))
