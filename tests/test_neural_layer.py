"""The field as a torch module."""

import re
from pathlib import Path

import numpy as np
import pytest

import scf_editor as scf

torch = pytest.importorskip("torch")

from scf_editor.neural import FieldLayer  # noqa: E402

SHAPE, SOURCES, SINKS = (30, 41), [(8.4, 16, 30), (10, 5, 350)], [(30, 14.5, 152)]


def noise(*shape):
    return torch.rand(shape, generator=torch.Generator().manual_seed(sum(shape)), dtype=torch.float64)


@pytest.mark.parametrize(("sigma", "bins"), [(0.03, 36), (0.158, 36), (0.5, 36), (10, 72), (0.2, 7), (1, 2)])
def test_it_matches_the_paper_scheme(sigma, bins):
    field = scf.completion_field(SOURCES, SHAPE, sinks=SINKS, sigma=sigma, tau=20, scheme="paper", bins=bins)
    layer = FieldLayer(sigma, 20, bins=bins, learn=False)
    inputs = layer.place(SOURCES, SHAPE), layer.place(SINKS, SHAPE)
    for ours, theirs in zip((*layer.fields(*inputs), layer(*inputs)), ("source", "sink", "completion"), strict=True):
        wanted = getattr(field, theirs)
        np.testing.assert_allclose(ours.permute(1, 2, 0), wanted, atol=1e-4 * wanted.max())


@pytest.mark.parametrize("bins", [6, 5])
def test_first_and_second_gradients_are_right_in_inputs_sigma_and_tau(bins):
    layer = FieldLayer(bins=bins, steps=3)
    sigmas = torch.tensor([0.3, 1.7], dtype=torch.float64)  # a whole step, and one in parts
    inputs = [x.requires_grad_() for x in (noise(2, bins, 2, 3), 1 - noise(2, bins, 2, 3), sigmas, 5 * noise(1))]

    def completion(sources, sinks, sigma, tau):
        return layer(sources, sinks, sigma=sigma, tau=tau)

    assert torch.autograd.gradcheck(completion, inputs, fast_mode=True)
    assert torch.autograd.gradgradcheck(completion, inputs, fast_mode=True)


def test_each_item_of_a_batch_is_on_its_own():
    layer, batch = FieldLayer(bins=8), noise(3, 8, 9, 7) * torch.tensor([1e-20, 0, 1e6]).view(3, 1, 1, 1)
    together = layer(batch, sigma=torch.tensor([0.25, 0.5, 1]))
    for item, sigma, result in zip(batch, (0.25, 0.5, 1), together, strict=True):
        torch.testing.assert_close(result, layer(item, item.clone(), sigma=sigma), rtol=1e-9, atol=0)


def test_nothing_is_stored_for_each_step():
    def saved(steps):
        sizes = []
        with torch.autograd.graph.saved_tensors_hooks(lambda x: sizes.append(x.numel()) or x, lambda x: x):
            FieldLayer(bins=8, steps=steps)(noise(1, 8, 6, 6).requires_grad_()).sum().backward()
        return sum(sizes)

    assert saved(2) == saved(40) > 0


def test_no_value_leaves_the_device_and_no_double_reaches_it():
    class Watch(torch.utils._python_dispatch.TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), options=None):
            result = function(*arguments, **(options or {}))
            assert not (isinstance(result, torch.Tensor) and result.dtype == torch.float64 and result.is_meta), function
            return result

    layer = FieldLayer(bins=4, steps=2).to("meta")  # which holds no values, so that reading one fails
    with Watch():
        layer(layer.place(SOURCES, SHAPE).requires_grad_(), tau=9).sum().backward()
    assert layer.log_sigma.grad.is_meta


def test_mixed_precision_does_not_reach_the_steps():
    layer, start = FieldLayer(bins=8), noise(1, 8, 12, 12).bfloat16()
    with torch.autocast("cpu"):
        mixed = layer(start)
    assert torch.equal(mixed, layer(start.float()))


def test_training_recovers_sigma_and_tau():
    teacher, student = FieldLayer(0.25, 12, bins=12, learn=False), FieldLayer(0.1, 30, bins=12)
    start = teacher.place([(2, 6, 0)], (13, 13))
    wanted, optimiser = teacher.fields(start)[0], torch.optim.LBFGS(student.parameters(), line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        value = (student.fields(start)[0] - wanted).square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    assert (student.sigma.item(), student.tau.item()) == pytest.approx((0.25, 12), rel=0.01)


def test_the_model_in_the_docs_learns():
    page = (Path(__file__).parents[1] / "docs/networks.md").read_text(encoding="utf-8")
    (example,) = [code for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "class " in code]
    exec(example, names := {})
    assert names["losses"][-1] < 0.5 * names["losses"][0]
    assert names["model"].field.sigma.item() != pytest.approx(0.2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FieldLayer(sigma=0), "sigma must be"),
        (lambda: FieldLayer(steps=0), "steps must be"),
        (lambda: FieldLayer()(torch.zeros(8, 8, 36)), "must be B x 36 x H x W"),
        (lambda: FieldLayer()(np.zeros((36, 8, 8))), "must be tensors"),
        (lambda: FieldLayer()(torch.zeros(36, 8, 8), torch.zeros(36, 8, 9)), "the sinks' shape"),
        (lambda: FieldLayer()(torch.zeros(3, 36, 8, 8), tau=torch.ones(2)), "one for each"),
        (lambda: FieldLayer()(torch.zeros(36, 8, 8), tau=-1), "tau must be"),
        (lambda: FieldLayer().place([(9, 2, 0)], (8, 8)), "off the 8 x 8 image"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(scf.InputError, match=message):
        call()
