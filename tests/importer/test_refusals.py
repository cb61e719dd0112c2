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
                '  Det node "first": the operator is not supported',
                '  Softmax node "second": the attribute "colour" is not supported',
                '  local.Unheard node "third": the operator is not supported',
                '  Pad node "fourth": the attribute "mode" is not supported with the value '
                "'sideways'",
                '  Gemm node "fifth": the attribute "alpha" must be of type FLOAT',
                '  Det node "sixth": the operator is not supported',
                '  Reshape node "seventh": the input "shape" must be a constant, '
                "or follow from shapes",
                '  Unique node "inner": the operator is not supported',
                '  If node "eighth": the input "cond" must be a constant, or follow from shapes',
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

    def test_symbolic_sizes(self):
        model = model_of("(float[time, batch_size, ?] x) => (float[?, ?, ?] y) { y = Relu(x) }")
        self.assertIn("--dim time=SIZE --dim x:2=SIZE", self.refusal(model))
        self.assertIn("sizes: time, batch_size, x:2", self.refusal(model, "--dim", "tim=3"))
        header = self.imported(model, "--dim", "time=3", "--dim", "x:2=4")
        self.assertIn('"x", float, 3, weft::dynamic, 4>', header)
        header = self.imported(model, "--batch", "time", "--dim", "batch_size=1", "--dim", "x:2=4")
        self.assertIn('"x", float, weft::dynamic, 1, 4>', header)

    def test_what_depends_on_the_size_of_the_batch(self):
        text = "(float[N, 2] x) => (float[?, 2] y) { y = Slice(x, zero, three) }"
        model = model_of(text, zero=[0], three=[3])
        self.assertIn("depends on the size of the batch", self.refusal(model))
        squeezed = model_of("(float[N, 2] x) => (float[2] y) { y = Squeeze(x, zero) }", zero=[0])
        self.assertIn("fix that with --dim", self.refusal(squeezed))
        self.assertIn("weft::slice<0, 0, 3>(x)", self.imported(model, "--dim", "N=5"))
